// Chooses the monoid and the tiles' shape, finds room for them, and shares the tiles among threads.
#include "rolling/cpu.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "rolling/cpu_tiles.h"

PP_KERNELS_BY_WIDTH(pp_rolling_kernels, rolling, avx2)

// In bytes of one plane.
enum { LEAST_TILE = 8192, MOST_HALO = 65536 };
// In rows, for windows by time. This also bounds a sum's error.
enum { MOST_SWEPT_HALO = 2048 };
// The series kernel takes several tiles at a time.
enum { SERIES_TILES = 8 };
enum { STACK_ROOM = 16384, ROLLING_GRAIN = 200000 };

static int64_t thread_bytes(const pp_rolling_job *job) {
  return PP_TILE_BUFFERS * pp_buffer_bytes(job);
}

typedef struct {
  pp_rolling_job *job;
  int level;
  char *room; // each thread's buffers
  int64_t tasks, at_once;
} level_tasks;

static void do_tasks(void *context, int64_t nth, int seat) {
  const level_tasks *all = context;
  const int64_t first = nth * all->at_once;
  pp_do_rolling_tasks(all->job, all->level, first, pp_min(first + all->at_once, all->tasks),
                      all->room + seat * thread_bytes(all->job));
}

static void run_level(pp_rolling_job *job, int level, int64_t strip_tasks, int threads,
                      char *room) {
  const int64_t tasks = strip_tasks * job->strips;
  if (threads <= 1 || tasks <= 1) {
    pp_do_rolling_tasks(job, level, 0, tasks, room);
    return;
  }
  level_tasks all = {job, level, room, tasks, pp_divide_up(tasks, (int64_t)threads * 16)};
  pp_pool_run_seated(threads, pp_divide_up(tasks, all.at_once), do_tasks, &all);
}

// The rows of a level of the tree; 0 where no window needs it.
static int64_t nodes_in(const pp_rolling_job *job, int level) {
  const int shift = level * __builtin_ctz(PP_TREE_BRANCHES);
  const int64_t longest = pp_longest_window(job);
  return longest > job->halo_rows && longest >> shift ? job->rows >> shift : 0;
}

static void roll(pp_rolling_job *job, int threads, char *room) {
  for (int level = 1; nodes_in(job, level) > 0; level++)
    run_level(job, level, nodes_in(job, level), threads, room);
  run_level(job, 0, pp_divide_up(job->rows, job->task_rows), threads, room);
}

static void choose_monoid(pp_rolling_job *job) {
  const pp_fold op = job->windows.op;
  const pp_dtype own = job->a->dtype, result = job->out->dtype;
  pp_dtype lifted = PP_FLOAT64;
  if (pp_fold_is_extreme(op) || !pp_is_float(result)) {
    job->monoid = op == PP_FOLD_SUM ? PP_INTEGER_SUM : PP_GREATEST;
    lifted = result == PP_BOOL ? PP_UINT8 : result;
  } else {
    job->monoid = op == PP_FOLD_SUM ? PP_REAL_SUM : op == PP_FOLD_MEAN ? PP_COUNTED_SUM : PP_SPREAD;
    if (op == PP_FOLD_VARIANCE && pp_width(own) == 8)
      lifted = own;
  }
  job->lifting =
      (pp_lifting){op, lifted, result, job->windows.skips_nans, false, (double)job->windows.ddof};
  job->cast = lifted == own ? NULL : pp_caster(own, lifted);
  job->width = pp_width(lifted);
  job->kernels = rolling_kernels((int)job->width)->of;
}

static int64_t whole_lines(int64_t bytes) {
  return pp_divide_up(bytes, PP_CACHE_LINE) * PP_CACHE_LINE;
}

// Strips are as wide as the halo allows, and no narrower than a cache line.
static void shape_tiles(pp_rolling_job *job) {
  const int64_t row = job->windows.columns * job->width;
  const int64_t most_halo = job->monoid == PP_SPREAD ? MOST_HALO / 2 : MOST_HALO;
  const bool has_firsts = job->windows.firsts != NULL;
  int64_t strip = row, halo = pp_longest_window(job);
  if (has_firsts)
    halo = pp_min(halo, MOST_SWEPT_HALO);
  if (halo > most_halo || halo * row > most_halo) {
    halo = pp_min(halo, most_halo / pp_min(row, PP_CACHE_LINE));
    strip = pp_min(row, pp_max(most_halo / halo / PP_CACHE_LINE, 1) * PP_CACHE_LINE);
  }
  job->halo_rows = halo;
  job->strip_columns = strip == row ? job->windows.columns : strip / job->width;
  job->strips = strip == row ? 1 : pp_divide_up(row, strip);
  job->tile_rows = job->rows * strip <= LEAST_TILE
                       ? job->rows
                       : pp_min(job->rows, pp_max(4 * halo, LEAST_TILE / strip));
  // A slide works in steps of one row, or of less than four times the least step.
  enum { SLACK = PP_STATES_SLACK + 4 * PP_LEAST_STEP };
  job->plane = whole_lines((job->tile_rows + halo) * strip + SLACK);
}

static bool suits_series_kernel(const pp_rolling_job *job) {
  const int64_t length = pp_longest_window(job);
  if (job->windows.columns > 1 || job->windows.firsts || length < 8 || length > job->halo_rows)
    return false;
  return job->monoid == PP_GREATEST      ? job->a->dtype == PP_FLOAT64
         : job->monoid == PP_COUNTED_SUM ? !job->lifting.skips_nans
                                         : job->monoid == PP_REAL_SUM;
}

static int64_t level_plane(const pp_rolling_job *job, int level) {
  return nodes_in(job, level) * job->windows.columns * job->width;
}

static int64_t first_invalid(const pp_windows *windows, int64_t rows) {
  int64_t row = 0;
  while (row < rows - 1 && pp_is_valid_first(windows->firsts, row, windows->base))
    row++;
  return row;
}

pp_status pp_cpu_rolling(const pp_windows *windows, const pp_array *a, pp_segments segments,
                         const pp_array *out, int64_t *invalid, pp_error *error) {
  pp_rolling_job job = {
      .windows = *windows, .a = a, .out = out, .rows = a->length / windows->columns};
  *invalid = PP_ALL_VALID;
  if (windows->firsts) {
    job.windows.before =
        rolling_kernels(8)->measure_firsts(windows->firsts, job.rows, windows->base);
    if (job.windows.before < 0) {
      *invalid = first_invalid(windows, job.rows);
      return PP_OK;
    }
  }
  job.bounds = pp_bounds_of(segments, job.rows);
  choose_monoid(&job);
  shape_tiles(&job);
  job.is_series = suits_series_kernel(&job);
  job.task_rows = job.tile_rows * (job.is_series ? SERIES_TILES : 1);
  const int threads = a->length > PP_CHUNK ? pp_threads_for(a->length, ROLLING_GRAIN) : 1;
  const int planes = pp_planes_of(job.monoid);
  int64_t bytes = threads * thread_bytes(&job);
  for (int level = 1; nodes_in(&job, level) > 0; level++)
    bytes += planes * level_plane(&job, level);
  _Alignas(PP_CACHE_LINE) char stack_room[STACK_ROOM];
  void *block = NULL;
  if (bytes > STACK_ROOM)
    PP_TRY(pp_allocate((size_t)bytes, &block, error));
  char *room = block ? block : stack_room;
  char *nodes = room + threads * thread_bytes(&job);
  for (int level = 1; nodes_in(&job, level) > 0; level++) {
    job.tree[level] = (pp_states){nodes, level_plane(&job, level)};
    nodes += planes * level_plane(&job, level);
  }
  roll(&job, threads, room);
  // Results that overflowed on the way are worked out again, from elements that are scaled down.
  if (job.may_have_overflowed && a->dtype == PP_FLOAT64 &&
      rolling_kernels(8)->has_huge(a->data, a->length)) {
    job.lifting.is_mending = true;
    job.is_series = false;
    roll(&job, threads, room);
  }
  pp_release(block);
  return PP_OK;
}
