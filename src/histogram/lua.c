#include "histogram/ops.h"
#include "lua/signature.h"

// NaN for nil.
static double optional_bound(pp_call *c, pp_argument given) {
  if (!pp_is_given(given))
    return NAN;
  pp_scalar bound;
  if (!pp_to_number(c, given.index, &bound) || !isfinite(pp_scalar_to_double(bound)))
    pp_refuse_argument(c, given, "a finite number");
  return pp_scalar_to_double(bound);
}

static pp_status histogram(pp_call *c) {
  pp_options_after(c, 2);
  const pp_array *a = pp_input(c, pp_positional(c, 1, "a"), PP_OWN_DTYPE);
  pp_interval range;
  range.low = optional_bound(c, pp_option(c, "min"));
  range.high = optional_bound(c, pp_option(c, "max"));
  pp_out_option(c);
  int64_t most_bins = c->gives_arrays ? PP_MAX_LENGTH - 1 : INT64_MAX;
  int64_t bins = pp_integer(c, pp_positional(c, 2, "bins"), 1, most_bins);
  if (!c->gives_arrays)
    pp_check_list_length(c, pp_min(bins, INT64_MAX - 1) + 1);
  pp_array *counts = pp_result(c), *edges = pp_result(c);
  pp_last_result(c)->keeps_integers =
      a->dtype == PP_FLOAT64 && pp_operand_of(c, a)->kinds == PP_LUA_INTEGERS;
  return pp_histogram(a, bins, range, counts, edges, pp_ready(c));
}

const pp_function pp_histogram_functions[] = {{"histogram", histogram, PP_FUNCTION_AND_METHOD},
                                              {0}};
