#include "binding/families.h"
#include "block/ops.h"

// (function, a, wraps, distance, threads?, items?, observer?, out?, with_edges, out_edges?)
static pp_status shuffle(pp_call *call) {
  lua_State *L = call->L;
  int64_t threads = pp_optional_integer(call, 5, "shape", 1, PP_MAX_BLOCK_THREADS, 0);
  int64_t items = pp_optional_integer(call, 6, "items", 1, PP_MAX_LENGTH, 1);
  if (threads == 0 && !(lua_isnil(L, 6) && lua_isnil(L, 7)))
    pp_raise(call, "%s needs a shape", lua_isnil(L, 6) ? "observer" : "items");
  // Every thread sees the same suffix or prefix, so the observer has only to exist.
  pp_optional_integer(call, 7, "observer", 0, threads - 1, 0);
  pp_shuffle_request request = {.wraps = lua_toboolean(L, 3),
                                .distance = pp_whole_argument(call, 4, "distance"),
                                .tile = threads * items};
  bool with_edges = lua_toboolean(L, 9);
  pp_push_result(call, 8);
  if (with_edges)
    pp_push_result(call, 10);
  return pp_shuffle_tiles(&request, pp_array_argument(call, 2, "a"), pp_result(call, 1),
                          with_edges ? pp_result(call, 2) : NULL, &call->context);
}

const pp_binding pp_block_bindings[] = {{"shuffle", shuffle}, {0}};
