#include "binding/families.h"
#include "select/ops.h"

// (function, mask, length)
static pp_status check_mask(pp_call *call) {
  int64_t length = pp_length_argument(call, 3);
  return pp_check_selection_mask(pp_array_argument(call, 2, "mask"), length, &call->context);
}

// (function, a, mask, out?) -> values, and how many are filled
static pp_status select_masked(pp_call *call) {
  pp_push_result(call, 4);
  int64_t length;
  PP_TRY(pp_select(pp_array_argument(call, 2, "a"), pp_array_argument(call, 3, "mask"),
                   pp_result(call, 1), &length, &call->context));
  pp_push_integer(call, length);
  return PP_OK;
}

// (function, a, base?, out?) -> positions, and how many are filled
static pp_status nonzero(pp_call *call) {
  int base = pp_optional_base(call, 3);
  pp_push_result(call, 4);
  int64_t length;
  PP_TRY(pp_nonzero(pp_array_argument(call, 2, "a"), base, pp_result(call, 1), &length,
                    &call->context));
  pp_push_integer(call, length);
  return PP_OK;
}

// (function, a, out?, out_lengths?) -> values, lengths, and how many are filled
static pp_status run_lengths(pp_call *call) {
  pp_push_result(call, 3);
  pp_push_result(call, 4);
  int64_t length;
  PP_TRY(pp_run_lengths(pp_array_argument(call, 2, "a"), pp_result(call, 1), pp_result(call, 2),
                        &length, &call->context));
  pp_push_integer(call, length);
  return PP_OK;
}

const pp_binding pp_select_bindings[] = {{"check_selection_mask", check_mask},
                                         {"select", select_masked},
                                         {"nonzero", nonzero},
                                         {"run_lengths", run_lengths},
                                         {0}};
