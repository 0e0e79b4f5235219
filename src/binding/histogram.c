#include "binding/families.h"
#include "histogram/ops.h"

// NaN for nil.
static double optional_bound(pp_call *call, int index, const char *name) {
  if (lua_isnil(call->L, index))
    return NAN;
  pp_scalar bound;
  if (!pp_to_number(call->L, index, &bound) || !isfinite(pp_scalar_to_double(bound)))
    pp_raise(call, "%s must be a finite number, got %s", name, pp_describe(call->L, index).text);
  return pp_scalar_to_double(bound);
}

// (function, a, bins, min?, max?, out?, out_edges?) -> counts, edges
static pp_status histogram(pp_call *call) {
  int64_t bins = pp_integer_argument(call, 3, "bins", 1, PP_MAX_LENGTH - 1);
  pp_interval range = {optional_bound(call, 4, "min"), optional_bound(call, 5, "max")};
  pp_push_result(call, 6);
  pp_push_result(call, 7);
  return pp_histogram(pp_array_argument(call, 2, "a"), bins, range, pp_result(call, 1),
                      pp_result(call, 2), &call->context);
}

const pp_binding pp_histogram_bindings[] = {{"histogram", histogram}, {0}};
