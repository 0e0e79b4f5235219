#include "binding/families.h"
#include "sort/ops.h"
#include "sort/ops_group.h"

// From (function, a, offsets?, descending)
static pp_sort_request request_with(pp_call *call, int base) {
  return (pp_sort_request){.a = pp_array_argument(call, 2, "a"),
                           .segments.offsets = pp_optional_array(call, 3, "offsets"),
                           .descending = lua_toboolean(call->L, 4),
                           .base = base};
}

// (function, a, offsets?, descending, out?)
static pp_status sort(pp_call *call) {
  pp_push_result(call, 5);
  pp_sort_request request = request_with(call, 0);
  return pp_sort(&request, pp_result(call, 1), &call->context);
}

// (function, a, offsets?, descending, base?, out?)
static pp_status argsort(pp_call *call) {
  int base = pp_optional_base(call, 5);
  pp_push_result(call, 6);
  pp_sort_request request = request_with(call, base);
  return pp_argsort(&request, pp_result(call, 1), &call->context);
}

// (function, a, offsets?, descending, base?, k, out?, out_positions?, out_offsets?)
// -> values, positions, and their offsets if there are segments
static pp_status topk(pp_call *call) {
  int base = pp_optional_base(call, 5);
  int64_t k = pp_integer_argument(call, 6, "k", 0, INT64_MAX);
  bool has_segments = !lua_isnil(call->L, 3);
  pp_push_result(call, 7);
  pp_push_result(call, 8);
  if (has_segments)
    pp_push_result(call, 9);
  pp_sort_request request = request_with(call, base);
  return pp_topk(&request, k, pp_result(call, 1), pp_result(call, 2),
                 has_segments ? pp_result(call, 3) : NULL, &call->context);
}

// (function, a, out?, out_counts?) -> values, counts, and how many are filled
static pp_status unique(pp_call *call) {
  pp_push_result(call, 3);
  pp_push_result(call, 4);
  int64_t length;
  PP_TRY(pp_unique(pp_array_argument(call, 2, "a"), pp_result(call, 1), pp_result(call, 2), &length,
                   &call->context));
  pp_push_integer(call, length);
  return PP_OK;
}

// (function, keys, base?, out?, out_offsets?, out_distinct?) -> order, offsets, distinct
static pp_status group(pp_call *call) {
  int base = pp_optional_base(call, 3);
  for (int index = 4; index <= 6; index++)
    pp_push_result(call, index);
  return pp_group(pp_array_argument(call, 2, "keys"), base, pp_result(call, 1), pp_result(call, 2),
                  pp_result(call, 3), &call->context);
}

const pp_binding pp_sort_bindings[] = {{"sort", sort},     {"argsort", argsort}, {"topk", topk},
                                       {"unique", unique}, {"group", group},     {0}};
