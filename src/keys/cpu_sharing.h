// How threads share out the rows, and the tables that those go to.
#ifndef PP_KEYS_CPU_SHARING_H
#define PP_KEYS_CPU_SHARING_H

#include "cpu/dealing.h"
#include "keys/cpu.h"

// Where `*slices` would leave most threads idle, it becomes 1, and the plan is to deal the rows.
pp_dealing_plan pp_plan_instead_of_slices(int64_t rows, int64_t entries, int entry_bytes,
                                          int *slices);

typedef struct {
  const pp_bin_codes *bins;
  const pp_array *values; // or null, and then `take` gets the rows' indices if it wants them
  bool wants_rows;
  void (*take)(void *context, pp_code_batch codes, const void *values);
  void *context;
} pp_code_dealing;

// As pp_deal.
bool pp_deal_codes(const pp_dealing_plan *plan, pp_code_dealing dealing);

// Two passes over a table, in ranges: the first counts something in each, and the second is told
// how many came before its range.
enum { PP_MOST_COUNTED_RANGES = 256 };

typedef struct {
  int64_t (*count)(void *context, int64_t begin, int64_t end);
  void (*finish)(void *context, int64_t begin, int64_t end, int64_t before, int64_t counted);
  void *context;
  int64_t entries;
  int threads, ranges;
  int64_t before[PP_MOST_COUNTED_RANGES + 1];
} pp_counted_ranges;

// The caller sets the first four fields. An entry takes `steps` simple steps. Gives the total.
int64_t pp_count_ranges(pp_counted_ranges *job, int64_t steps);

void pp_finish_ranges(pp_counted_ranges *job);

#endif
