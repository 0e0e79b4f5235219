// An array's methods, and the constructors that start from memory.
#include "array/ops.h"
#include "binding/families.h"

// (function, a, dtype?, device?)
static pp_status duplicate(pp_call *call) {
  pp_array *result = pp_new_array(call);
  const pp_array *from = pp_array_argument(call, 2, "the array");
  return pp_duplicate(from, pp_optional_dtype(call, 3, from->dtype),
                      pp_optional_device(call, 4, from->device), result, &call->context);
}

// (function, a, device) -> `a` if it is there already
static pp_status move_to(pp_call *call) {
  const pp_array *from = pp_array_argument(call, 2, "the array");
  pp_text_argument(call, 3, "device");
  int device = pp_optional_device(call, 3, PP_CPU);
  if (device == from->device) {
    lua_pushvalue(call->L, 2);
    return PP_OK;
  }
  pp_array *result = pp_new_array(call);
  from = pp_array_argument(call, 2, "the array");
  return pp_duplicate(from, from->dtype, device, result, &call->context);
}

// (function, a, dtype, out?)
static pp_status astype(pp_call *call) {
  pp_array_argument(call, 2, "the array");
  pp_dtype dtype = pp_dtype_argument(call, 3);
  pp_push_result(call, 4);
  return pp_convert(pp_array_argument(call, 2, "the array"), "a", dtype, PP_TRUNCATE,
                    pp_result(call, 1), &call->context);
}

// (function, a, value) -> a
static pp_status fill(pp_call *call) {
  pp_dtype dtype = pp_array_argument(call, 2, "the array")->dtype;
  pp_scalar value = pp_element_argument(call, 3, "value", dtype);
  lua_pushvalue(call->L, 2);
  return pp_fill(pp_array_argument(call, 2, "the array"), value, &call->context);
}

// (function, a, first, last?)
static pp_status slice(pp_call *call) {
  lua_State *L = call->L;
  int64_t first = pp_integer_argument(call, 3, "first", INT64_MIN, INT64_MAX);
  int64_t last = pp_optional_integer(call, 4, "last", INT64_MIN, INT64_MAX, -1);
  pp_box *view = (pp_box *)pp_new_array(call);
  const pp_box *parent = pp_box_argument(call, 2, "the array");
  // A view of a view holds on to the root, so that a chain of them keeps nothing else alive.
  if (parent->root_ownership == &parent->array.ownership) {
    lua_createtable(L, 1, 0);
    lua_pushvalue(L, 2);
    lua_rawseti(L, -2, 1);
  } else {
    lua_getuservalue(L, 2);
  }
  lua_setuservalue(L, -2);
  int64_t length = pp_array_argument(call, 2, "the array")->length;
  first = pp_min(pp_max(first < 0 ? first + length + 1 : first, 1), length + 1);
  last = pp_max(pp_min(last < 0 ? last + length + 1 : last, length), first - 1);
  view->array = pp_array_view(&parent->array, first - 1, last - first + 1);
  view->root_ownership = parent->root_ownership;
  return PP_OK;
}

static pp_box *live_or_freed(pp_call *call, int index) {
  pp_box *box = pp_to_userdata(call->L, index, PP_ARRAY_METATABLE);
  return box ? box : pp_box_argument(call, index, "the array");
}

// (function, a)
static pp_status free_now(pp_call *call) {
  lua_State *L = call->L;
  pp_box *box = live_or_freed(call, 2);
  pp_ownership ownership = box->array.ownership;
  if (ownership >= PP_OWNED)
    pp_add_collector_debt(pp_collector_of(L), -(int64_t)pp_array_bytes(&box->array));
  pp_free_box(box);
  if (ownership == PP_BORROWED) {  // lets go of the root, or of what was wrapped
    lua_pushvalue(L, PP_SETTINGS); // any table will do, and a new one might fail
    lua_setuservalue(L, 2);
  }
  return PP_OK;
}

// (function, name, a) -> dtype, device
static pp_status inspect(pp_call *call) {
  const pp_array *array = pp_array_argument(call, 3, luaL_checkstring(call->L, 2));
  lua_pushstring(call->L, pp_dtype_name(array->dtype));
  lua_pushstring(call->L, pp_device_name(array->device).text);
  return PP_OK;
}

// (function, a) -> the device that it is on, or was on before it was freed
static pp_status device_of(pp_call *call) {
  lua_pushstring(call->L, pp_device_name(live_or_freed(call, 2)->array.device).text);
  return PP_OK;
}

// (function, a)
static pp_status pointer(pp_call *call) {
  lua_pushlightuserdata(call->L, pp_array_argument(call, 2, "the array")->data);
  return PP_OK;
}

// (function, string, dtype)
static pp_status from_bytes(pp_call *call) {
  if (lua_type(call->L, 2) != LUA_TSTRING)
    pp_raise(call, "the bytes must be a string, got %s", pp_describe(call->L, 2).text);
  size_t size;
  const char *bytes = lua_tolstring(call->L, 2, &size);
  pp_dtype dtype = pp_dtype_argument(call, 3);
  size_t width = (size_t)pp_width(dtype);
  if (size % width != 0)
    pp_raise(call, "the string's length, %zu, is not a multiple of the %zu bytes of one %s", size,
             width, pp_dtype_name(dtype));
  // A string may be misaligned, which a copy within one dtype does not mind.
  pp_array from = pp_borrow((void *)bytes, (int64_t)(size / width), dtype, PP_CPU);
  return pp_duplicate(&from, dtype, PP_CPU, pp_new_array(call), &call->context);
}

// (function, a) -> string. By way of a copy that no finaliser can free while Lua reads it.
static pp_status to_bytes(pp_call *call) {
  pp_array *copy = pp_new_array(call);
  const pp_array *array = pp_array_argument(call, 2, "the array");
  PP_TRY(pp_array_allocate(copy, array->dtype, array->length, PP_CPU, &call->context.error));
  PP_TRY(pp_transfer(array, copy, &call->context));
  lua_pushlstring(call->L, copy->data, pp_array_bytes(copy));
  pp_drop_scratch(call);
  return PP_OK;
}

// The owner is the second anchor. A write to a mapped file's pages would crash the host.
static bool is_in_read_only_owner(lua_State *L, int anchors, const void *address) {
  lua_rawgeti(L, anchors, 2);
  const pp_box *owner = pp_to_userdata(L, -1, PP_ARRAY_METATABLE);
  lua_pop(L, 1);
  return owner && owner->array.read_only &&
         (uintptr_t)address - (uintptr_t)owner->array.data < pp_array_bytes(&owner->array);
}

// (function, address, n, dtype, device?, anchors, size?, read_only?)
// The address is a light userdata, or a pointer's bytes in a string.
static pp_status wrap(pp_call *call) {
  lua_State *L = call->L;
  int64_t length = pp_length_argument(call, 3);
  pp_dtype dtype = pp_dtype_argument(call, 4);
  pp_array wrapped =
      pp_borrow(lua_touserdata(L, 2), length, dtype, pp_optional_device(call, 5, PP_CPU));
  if (lua_type(L, 2) == LUA_TSTRING && lua_rawlen(L, 2) == sizeof wrapped.data)
    memcpy(&wrapped.data, lua_tostring(L, 2), sizeof wrapped.data);
  wrapped.read_only = lua_toboolean(L, 8);
  PP_TRY(pp_check_wrapped(&wrapped, pp_optional_integer(call, 7, "size", 0, INT64_MAX, INT64_MAX),
                          &call->context));
  luaL_checktype(L, 6, LUA_TTABLE);
  wrapped.read_only |= is_in_read_only_owner(L, 6, wrapped.data);
  *pp_new_array(call) = wrapped;
  lua_pushvalue(L, 6);
  lua_setuservalue(L, -2);
  return PP_OK;
}

const pp_binding pp_array_bindings[] = {{"duplicate", duplicate},
                                        {"to", move_to},
                                        {"astype", astype},
                                        {"fill", fill},
                                        {"slice", slice},
                                        {"free", free_now},
                                        {"inspect", inspect},
                                        {"pointer", pointer},
                                        {"frombytes", from_bytes},
                                        {"tobytes", to_bytes},
                                        {"wrap", wrap},
                                        {"device_of", device_of},
                                        {0}};
