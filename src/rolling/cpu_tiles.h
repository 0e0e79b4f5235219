// The data is cut into strips of columns, and each strip into tiles of rows. A tile holds its own
// rows and a halo: the other rows that their windows reach. Where windows are longer than a halo
// may be, the rows that they all share are replaced by one row of totals, which comes from a tree.
// So neither time nor memory follows the windows' length.
#ifndef PP_ROLLING_CPU_TILES_H
#define PP_ROLLING_CPU_TILES_H

#include "array/cpu_convert.h"
#include "rolling/cpu.h"

// A node of the tree totals this many rows of the level below. Level 0 is the data.
enum { PP_TREE_BRANCHES = 256, PP_TREE_LEVELS = 6 };
// A thread works in this many buffers, each with all the planes of the monoid.
enum { PP_TILE_BUFFERS = 3 };

typedef struct {
  pp_windows windows; // with `firsts`, `before` is the most of any window
  const pp_array *a, *out;
  pp_bounds bounds;
  pp_lifting lifting;
  pp_cast_kernel cast; // what comes before lifting, or null
  pp_monoid monoid;
  const pp_monoid_kernels *kernels; // of every monoid
  int64_t width;                    // of a plane's elements
  int64_t rows, task_rows, tile_rows, halo_rows, strip_columns, strips;
  int64_t plane;  // bytes, in a buffer
  bool is_series; // whether the series kernel takes the windows that no edge cuts
  pp_states tree[PP_TREE_LEVELS];
  _Atomic bool may_have_overflowed;
} pp_rolling_job;

static inline int64_t pp_longest_window(const pp_rolling_job *job) {
  return job->windows.before + 1 + job->windows.after;
}

static inline int64_t pp_buffer_bytes(const pp_rolling_job *job) {
  return job->plane * pp_planes_of(job->monoid);
}

// Does the tasks from `first` to before `end`, which count along the strips and then down. A task
// makes one row of nodes at this level of the tree, or at level 0 the results of `task_rows` rows.
void pp_do_rolling_tasks(pp_rolling_job *job, int level, int64_t first, int64_t end, char *buffers);

#endif
