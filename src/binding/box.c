#include "binding/box.h"

#include "binding/values.h"

void *pp_to_userdata(lua_State *L, int index, int metatable) {
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index))
    return NULL;
  bool matches = lua_rawequal(L, -1, metatable);
  lua_pop(L, 1);
  return matches ? lua_touserdata(L, index) : NULL;
}

pp_array *pp_new_array(pp_call *call) {
  pp_pay_collector_debt(call->L, pp_collector_of(call->L));
  pp_box *box = lua_newuserdata(call->L, sizeof *box);
  *box = (pp_box){.root_ownership = &box->array.ownership};
  lua_pushvalue(call->L, PP_ARRAY_METATABLE);
  lua_setmetatable(call->L, -2);
  return call->fresh[call->fresh_count++] = &box->array;
}

void pp_push_result(pp_call *call, int index) {
  if (lua_isnil(call->L, index))
    pp_new_array(call);
  else
    lua_pushvalue(call->L, index);
}

pp_array *pp_result(pp_call *call, int nth) {
  static const char *const names[] = {"out", "out[2]", "out[3]"};
  void *pushed = lua_touserdata(call->L, PP_MOST_ARGUMENTS + nth);
  for (int i = 0; i < call->fresh_count; i++)
    if (pushed == call->fresh[i])
      return pushed;
  return pp_array_argument(call, PP_MOST_ARGUMENTS + nth, names[nth - 1]);
}

void pp_drop_scratch(pp_call *call) {
  pp_release_fresh(call);
  lua_insert(call->L, PP_MOST_ARGUMENTS + 1);
  lua_settop(call->L, PP_MOST_ARGUMENTS + 1);
}

pp_box *pp_box_argument(pp_call *call, int index, const char *name) {
  pp_box *box = pp_to_userdata(call->L, index, PP_ARRAY_METATABLE);
  if (!box)
    pp_raise(call, "%s must be an array, got %s", name, pp_describe(call->L, index).text);
  if (*box->root_ownership == PP_BLANK)
    pp_raise(call, "%s was freed", name);
  return box;
}

pp_array *pp_array_argument(pp_call *call, int index, const char *name) {
  return &pp_box_argument(call, index, name)->array;
}

pp_array *pp_optional_array(pp_call *call, int index, const char *name) {
  return lua_isnil(call->L, index) ? NULL : pp_array_argument(call, index, name);
}

void pp_free_box(pp_box *box) {
  pp_array_release(&box->array);
  box->root_ownership = &box->array.ownership;
}
