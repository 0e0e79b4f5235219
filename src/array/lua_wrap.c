// pp.wrap: an array over memory that the program already has.
#include "array/ops.h"
#include "lua/signature.h"

// Sets the address and whether it is read-only, and gives the size in bytes if the type tells it.
static int64_t inspect_memory(pp_call *c, pp_argument memory, pp_array *wrapped) {
  lua_State *L = c->L;
  int type = memory.index ? lua_type(L, memory.index) : LUA_TNIL;
  if (type == LUA_TLIGHTUSERDATA) {
    wrapped->data = lua_touserdata(L, memory.index);
    return INT64_MAX;
  }
  if (type == PP_LUA_TCDATA && pp_push_hook(c, "inspect_memory")) {
    lua_pushvalue(L, memory.index);
    lua_call(L, 1, 3);
    if (lua_type(L, -3) == LUA_TSTRING) {
      memcpy(&wrapped->data, lua_tostring(L, -3), sizeof wrapped->data);
      wrapped->read_only = lua_toboolean(L, -1);
      return lua_isnil(L, -2) ? INT64_MAX : lua_tointeger(L, -2);
    }
  }
  pp_refuse_argument(c, memory, "an FFI pointer, array or struct, or a light userdata");
}

// A write to a mapped file's pages would crash the host.
static bool is_in_read_only_array(const pp_box *owner, const void *address) {
  return owner && owner->array.read_only &&
         (uintptr_t)address - (uintptr_t)owner->array.data < pp_array_bytes(&owner->array);
}

static pp_status wrap(pp_call *c) {
  lua_State *L = c->L;
  pp_options_after(c, 3);
  pp_argument memory = pp_positional(c, 1, "memory"), owner = pp_option(c, "owner");
  pp_array wrapped = pp_borrow(NULL, 0, PP_UINT8, PP_CPU);
  int64_t size = inspect_memory(c, memory, &wrapped);
  wrapped.length = pp_length_at(c, 2);
  wrapped.dtype = pp_named_dtype(c, pp_positional(c, 3, "dtype"));
  wrapped.device = pp_device_or(c, pp_option(c, "device"), PP_CPU);
  PP_RUN(c, pp_check_wrapped(&wrapped, size, pp_ready(c)));
  wrapped.read_only |= is_in_read_only_array(pp_to_box(c, owner), wrapped.data);
  pp_push_blank_array(c)->array = wrapped;
  lua_createtable(L, 2, 0);
  lua_pushvalue(L, memory.index);
  lua_rawseti(L, -2, 1);
  if (pp_is_given(owner)) {
    lua_pushvalue(L, owner.index);
    lua_rawseti(L, -2, 2);
  }
  lua_setuservalue(L, -2);
  return pp_return(c);
}

const pp_function pp_wrap_functions[] = {{"wrap", wrap, PP_FUNCTION}, {0}};
