#include "binding/families.h"
#include "gather/ops.h"

// From (function, _, _, base?, width?, default?)
static pp_gather_request gather_request(pp_call *call) {
  return (pp_gather_request){.base = pp_optional_base(call, 4),
                             .width = pp_optional_integer(call, 5, "width", 1, PP_MAX_LENGTH, 1),
                             .has_default = !lua_isnil(call->L, 6)};
}

// (function, length, positions, base?, width?, default?) -> base, width
static pp_status check_gather(pp_call *call) {
  int64_t length = pp_length_argument(call, 2);
  pp_gather_request request = gather_request(call);
  pp_push_integer(call, request.base);
  pp_push_integer(call, request.width);
  return pp_check_gather(length, pp_array_argument(call, 3, "positions"), &request, &call->context);
}

// (function, a, positions, base?, width?, default?, out?)
static pp_status gather(pp_call *call) {
  pp_gather_request request = gather_request(call);
  if (request.has_default)
    request.default_value =
        pp_element_argument(call, 6, "default", pp_array_argument(call, 2, "a")->dtype);
  pp_push_result(call, 7);
  return pp_gather(pp_array_argument(call, 2, "a"), pp_array_argument(call, 3, "positions"),
                   &request, pp_result(call, 1), &call->context);
}

// (function, a, j, width, base?, out?)
static pp_status column(pp_call *call) {
  int base = pp_optional_base(call, 5);
  int64_t width = pp_integer_argument(call, 4, "width", 1, PP_MAX_LENGTH);
  int64_t j = pp_integer_argument(call, 3, "j", base, width - 1 + base);
  pp_push_result(call, 6);
  return pp_column(pp_array_argument(call, 2, "a"), j - base, width, pp_result(call, 1),
                   &call->context);
}

// (function, values, offsets, out?)
static pp_status expand(pp_call *call) {
  pp_push_result(call, 4);
  return pp_expand(pp_array_argument(call, 2, "values"), pp_array_argument(call, 3, "offsets"),
                   pp_result(call, 1), &call->context);
}

const pp_binding pp_gather_bindings[] = {{"check_gather", check_gather},
                                         {"gather", gather},
                                         {"column", column},
                                         {"expand", expand},
                                         {0}};
