// A join takes its keys a column at a time, so that it holds no more than one of them.
#ifndef PP_JOIN_OPS_H
#define PP_JOIN_OPS_H

#include "device/operands.h"

// One column of each side.
typedef struct {
  const pp_array *values[2];
  const char *names[2];
  bool is_alone; // no other column of equal keys comes before it or after
} pp_join_column;

// The caller gives two blank arrays, which must outlast the scratch of each step, and zeros.
typedef struct {
  pp_array *codes[2];  // of the columns so far
  int64_t highest;     // no code is above it
  bool are_right_rows; // the right keys are distinct, and their codes are their positions
  bool is_asof;        // which the caller sets
} pp_join_codes;

// These two only check the results, `i` and `j`.
pp_status pp_check_join_column(const pp_join_codes *keys, const pp_join_column *column,
                               const pp_array *i, const pp_array *j, pp_context *context);
pp_status pp_add_join_column(pp_join_codes *keys, const pp_join_column *column, const pp_array *i,
                             const pp_array *j, pp_context *context);

// For an as-of join: leaves the highest code low enough for a table with an entry for each.
pp_status pp_narrow_join_codes(pp_join_codes *keys, pp_context *context);

// A join whose pairs are counted, and not yet made. It lasts as long as the scratch.
typedef struct {
  pp_joining joining;
  const pp_array *starts; // of each tile's pairs
  int64_t pairs, right_rows;
} pp_join_plan;

// After at least one column.
pp_status pp_plan_join(pp_join_codes *keys, bool keeps_unmatched, int base, pp_join_plan *plan,
                       pp_context *context);

// An `out` may be longer than the pairs.
pp_status pp_join(const pp_join_plan *plan, pp_array *i, pp_array *j, pp_context *context);

#endif
