// Spreads the groups of a ranking over threads, by the pairs that they hold.
#ifndef PP_RANK_CPU_GROUPS_H
#define PP_RANK_CPU_GROUPS_H

#include "sort/cpu_short_segments.h"

// A group's scratch is that of this many more rows than it has.
enum { PP_SPARE_ROWS = 16 };

typedef struct {
  int64_t index;
  int64_t begin, rows;
  int threads; // that the group may use
  void *scratch;
} pp_rank_group;

typedef struct {
  const pp_array *offsets;
  int64_t height; // of each group's trapezoid; 0 for work that goes by rows alone
  int words;      // of scratch, for each row
  void (*task)(void *context, const pp_rank_group *group);
  void *context;
  // Unless it is null, this gets the groups of up to `longest_short` rows instead.
  void (*batch_task)(void *context, const pp_short_segments *batch);
  int64_t longest_short;
} pp_group_walk;

// Covers every group, empty ones too. Light groups are shared out among the threads, and heavy ones
// get them all in turn.
pp_status pp_for_groups(const pp_group_walk *walk, pp_error *error);

// At least the rows of the longest group, or `limit` if that is less.
int64_t pp_longest_group(const pp_array *offsets, int64_t limit);

// The pairs that take about 100 microseconds.
enum { PP_PAIR_GRAIN = 65536 };

#endif
