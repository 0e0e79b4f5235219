#include "binding/families.h"
#include "io/svmlight.h"

// (function, path, groups?, regroup)
// -> labels, row_offsets, indices, values, qids, offsets, has_qids, has_offsets
static pp_status read_rows(pp_call *call) {
  lua_State *L = call->L;
  const char *path = pp_text_argument(call, 2, "path");
  const char *groups = lua_isnil(L, 3) ? NULL : pp_text_argument(call, 3, "groups");
  pp_rank_data data;
  data.labels = pp_new_array(call);
  data.row_offsets = pp_new_array(call);
  data.indices = pp_new_array(call);
  data.values = pp_new_array(call);
  data.qids = pp_new_array(call);
  data.offsets = pp_new_array(call);
  PP_TRY(pp_rank_read(path, groups, lua_toboolean(L, 4), &data, &call->context));
  pp_release_scratch(&call->context, 0);
  lua_pushboolean(L, data.qids->ownership != PP_BLANK);
  lua_pushboolean(L, data.offsets->ownership != PP_BLANK);
  return PP_OK;
}

const pp_binding pp_rank_reader_bindings[] = {{"rank_read", read_rows}, {0}};
