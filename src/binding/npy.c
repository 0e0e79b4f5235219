#include "io/npy.h"
#include "array/ops.h"
#include "binding/families.h"
#include "binding/lists.h"

// (function, path, mapped) -> array, shape
static pp_status load(pp_call *call) {
  lua_State *L = call->L;
  const char *path = pp_text_argument(call, 2, "path");
  pp_shape shape;
  PP_TRY(pp_npy_load(path, lua_toboolean(L, 3), pp_new_array(call), &shape, &call->context));
  pp_release_scratch(&call->context, 0);
  lua_createtable(L, shape.axes, 0);
  for (int axis = 0; axis < shape.axes; axis++) {
    pp_push_integer(call, shape.sizes[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  return PP_OK;
}

static pp_shape shape_argument(pp_call *call, int index) {
  lua_State *L = call->L;
  if (!lua_istable(L, index))
    pp_raise(call, "shape must be a list, got %s", pp_describe(L, index).text);
  int64_t axes = pp_survey_list(call, index, "shape").length;
  if (axes > PP_MAX_AXES)
    pp_raise(call, "shape must have at most %d axes, got %" PRId64, PP_MAX_AXES, axes);
  pp_shape shape = {.axes = (int)axes};
  for (int axis = 0; axis < shape.axes; axis++) {
    char name[sizeof "shape" + sizeof(pp_text)];
    snprintf(name, sizeof name, "shape%s", pp_subscript(axis).text);
    lua_rawgeti(L, index, axis + 1);
    shape.sizes[axis] = pp_integer_argument(call, -1, name, 0, PP_MAX_LENGTH);
    lua_pop(L, 1);
  }
  return shape;
}

// (function, path, a, shape?) -> true
static pp_status save(pp_call *call) {
  const char *path = pp_text_argument(call, 2, "path");
  pp_shape shape = lua_isnil(call->L, 4) ? (pp_shape){1, {pp_array_argument(call, 3, "a")->length}}
                                         : shape_argument(call, 4);
  lua_pushboolean(call->L, true);
  return pp_npy_save(path, pp_array_argument(call, 3, "a"), &shape, &call->context);
}

const pp_binding pp_npy_bindings[] = {{"load", load}, {"save", save}, {0}};
