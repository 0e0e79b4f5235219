#include "binding/families.h"
#include "scan/ops.h"

static pp_fold fold_argument(pp_call *call, int index) {
  return (pp_fold)pp_choice_argument(call, index, "op", pp_fold_names);
}

// (function, a, op, empty?, offsets?, out?, as_integer?) -> a value or nil, or an array
static pp_status reduce(pp_call *call) {
  pp_fold op = fold_argument(call, 3);
  pp_dtype dtype = pp_reduced_dtype(op, pp_array_argument(call, 2, "a")->dtype);
  pp_scalar room, value;
  const pp_scalar *empty = pp_optional_element(call, 4, "empty", dtype, &room);
  if (!lua_isnil(call->L, 5)) {
    pp_push_result(call, 6);
    return pp_reduce_segments(op, empty, pp_array_argument(call, 2, "a"),
                              (pp_segments){.offsets = pp_array_argument(call, 5, "offsets")},
                              pp_result(call, 1), &call->context);
  }
  bool found;
  PP_TRY(
      pp_reduce_whole(op, empty, pp_array_argument(call, 2, "a"), &value, &found, &call->context));
  if (found)
    pp_push_element(call, lua_toboolean(call->L, 7) ? pp_integer_if_whole(value) : value, dtype);
  else
    lua_pushnil(call->L);
  return PP_OK;
}

// (function, a, op, base?, offsets?, out?) -> a position or nil, or an array
static pp_status locate(pp_call *call) {
  pp_fold op = fold_argument(call, 3) == PP_FOLD_MIN ? PP_FOLD_MIN : PP_FOLD_MAX;
  int base = pp_optional_base(call, 4);
  if (!lua_isnil(call->L, 5)) {
    pp_push_result(call, 6);
    return pp_argminmax_segments(op, pp_array_argument(call, 2, "a"),
                                 (pp_segments){.offsets = pp_array_argument(call, 5, "offsets")},
                                 base, pp_result(call, 1), &call->context);
  }
  int64_t index;
  PP_TRY(pp_argminmax_whole(op, pp_array_argument(call, 2, "a"), &index, &call->context));
  if (index >= 0)
    pp_push_integer(call, index + base);
  else
    lua_pushnil(call->L);
  return PP_OK;
}

// (function, a, op, exclusive, init?, dtype?, offsets?, out?)
static pp_status scan(pp_call *call) {
  pp_scan_request request = {.op = fold_argument(call, 3),
                             .is_exclusive = lua_toboolean(call->L, 4)};
  pp_dtype usual = pp_reduced_dtype(request.op, pp_array_argument(call, 2, "a")->dtype);
  request.dtype = pp_optional_dtype(call, 6, usual);
  pp_scalar room;
  request.init = pp_optional_element(call, 5, "init", request.dtype, &room);
  pp_push_result(call, 8);
  return pp_scan(&request, pp_array_argument(call, 2, "a"),
                 (pp_segments){.offsets = pp_optional_array(call, 7, "offsets")},
                 pp_result(call, 1), &call->context);
}

// (function, lengths, out?)
static pp_status offsets(pp_call *call) {
  pp_push_result(call, 3);
  return pp_offsets(pp_array_argument(call, 2, "lengths"), pp_result(call, 1), &call->context);
}

const pp_binding pp_reduce_bindings[] = {
    {"reduce", reduce}, {"locate", locate}, {"scan", scan}, {"offsets", offsets}, {0}};
