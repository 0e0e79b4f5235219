// Lists of numbers that are only compared with an array's, and so need not fit its dtype.
#ifndef PP_LUA_COMPARABLE_H
#define PP_LUA_COMPARABLE_H

#include "lua/lists.h"

// Item `index`, from 0, which must be a number. For `is_ordered`, see pp_to_operand.
pp_scalar pp_number_item(pp_call *c, pp_argument list, int index, pp_dtype beside, bool is_ordered);

// Beside floats: each number as pp_compared_beside makes it. The array has that dtype if it holds
// them all, and is otherwise float64.
pp_call_operand pp_read_rounded(pp_call *c, pp_argument list, pp_dtype dtype);

// A list's number that the array cannot hold, and has 0 in place of.
typedef struct {
  int64_t index;
  pp_scalar value;
} pp_outlier;

typedef struct {
  pp_outlier *items;
  int64_t count;
} pp_outliers;

// Numbers that are to be compared exactly with those of `dtype`. If no one dtype holds them all,
// the outliers are those that equal nothing in `dtype`.
pp_call_operand pp_read_comparable(pp_call *c, pp_argument list, pp_dtype dtype, bool is_ordered,
                                   pp_outliers *outliers);

#endif
