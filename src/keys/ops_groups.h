// Finds which rows of a column are equal: by a table where the backend can, or else by a sort.
#ifndef PP_KEYS_OPS_GROUPS_H
#define PP_KEYS_OPS_GROUPS_H

#include "keys/ops_bins.h"

// The caller sets the first five, and gives blank arrays. A table fills the codes, and a sort the
// order and the offsets.
typedef struct {
  int base;            // of codes and positions
  bool has_wide_codes; // int64, although int32 would hold them
  bool has_first_rows; // `distinct` is to hold each group's first row, and not its key
  bool needs_no_codes; // so a sort leaves less to do than a table
  bool is_for_argsort; // as in pp_tabulation
  pp_array *codes, *order, *offsets, *distinct;
  int64_t count;
  int first_rows_base;
  bool was_ascending; // if so, no table was made
} pp_groups;

// With its arrays in the context's scratch.
pp_groups pp_blank_groups(int base, pp_context *context);

// Digits that are not measured yet.
static inline pp_digits pp_digits_of(const pp_array *values, bool descending) {
  return (pp_digits){values, pp_plan_ordering(values->dtype, descending), 0, 0, UINT64_MAX};
}

// Leaves the groups blank where there are more than about `most_distinct`, or a sort is quicker.
pp_status pp_tabulate(pp_digits column, int64_t most_distinct, pp_groups *groups,
                      pp_context *context);

pp_status pp_group_column(pp_digits column, pp_groups *groups, pp_context *context);

// For a column that holds every code from 0 to below `count`, and no other. The codes keep its
// dtype.
pp_status pp_group_dense_codes(const pp_array *column, int64_t count, pp_groups *groups,
                               pp_context *context);

// Makes them from the order, unless the groups have them already.
pp_status pp_ensure_codes(const pp_groups *groups, pp_context *context);

static inline pp_bin_codes pp_bins_of_groups(const pp_groups *groups) {
  return pp_bins_of(groups->codes, groups->base, groups->count);
}

// For groups that have first rows: a column's value in each of those.
pp_status pp_first_values(const pp_groups *groups, const pp_array *column, pp_array *out,
                          pp_context *context);

#endif
