// Lists to arrays and back. LuaJIT takes a faster way for plain ones: lua/parprim/ffi/lists.lua.
#include "binding/lists.h"

#include <limits.h>

#include "array/ops.h"
#include "binding/families.h"
#include "set/set.h"

void pp_survey_value(lua_State *L, int index, pp_survey *survey) {
  survey->length++;
  pp_scalar value;
  if (!pp_to_number(L, index, &value)) {
    survey->booleans += lua_isboolean(L, index);
    return;
  }
  if (value.kind == PP_SCALAR_FLOAT) {
    survey->has_huge_value |= value.real >= 0x1p63;
    return;
  }
  survey->has_huge_value |= value.kind == PP_SCALAR_UINT;
  survey->lua_integers += PP_LUA_HAS_INTEGERS;
  survey->has_wide_integer |= !PP_LUA_HAS_INTEGERS || value.integer > PP_MAX_EXACT_INTEGER ||
                              value.integer < -PP_MAX_EXACT_INTEGER;
}

pp_dtype pp_surveyed_dtype(const pp_survey *survey) {
  if (2 * survey->booleans > survey->length)
    return PP_BOOL;
  if (survey->has_wide_integer)
    return survey->has_huge_value ? PP_UINT64 : PP_INT64;
  return PP_FLOAT64;
}

static _Noreturn void refuse_hole(pp_call *call, int index, const char *name) {
  int position = 0;
  do {
    lua_rawgeti(call->L, index, ++position);
    lua_replace(call->L, -2);
  } while (!lua_isnil(call->L, -1));
  pp_raise(call, "%s has a hole: %s[%d] is nil", name, name, position);
}

static bool is_pack_count(lua_State *L) {
  return lua_type(L, -2) == LUA_TSTRING && lua_rawlen(L, -2) == 1 && *lua_tostring(L, -2) == 'n' &&
         lua_type(L, -1) == LUA_TNUMBER;
}

static bool is_proxy(lua_State *L, int index, int64_t raw_length) {
  if (!luaL_callmeta(L, index, "__len"))
    return false;
  bool differs = lua_tonumber(L, -1) != (lua_Number)raw_length;
  lua_pop(L, 1);
  return differs;
}

pp_survey pp_survey_list(pp_call *call, int index, const char *name) {
  lua_State *L = call->L;
  if (!lua_istable(L, index))
    pp_raise(call, "%s must be an array or a list, got %s", name, pp_describe(L, index).text);
  pp_survey survey = {0};
  double highest_key = 0, pack_count = 0;
  bool is_packed = false;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    double key = lua_type(L, -2) == LUA_TNUMBER ? lua_tonumber(L, -2) : 0;
    if (key >= 1 && key <= INT_MAX && key == (int)key) {
      highest_key = key > highest_key ? key : highest_key;
      pp_survey_value(L, -1, &survey);
    } else if (is_pack_count(L)) {
      is_packed = true;
      pack_count = lua_tonumber(L, -1);
    } else {
      pp_raise(call, "%s must be a list, but has the stray key %s", name, pp_describe(L, -2).text);
    }
  }
  if (highest_key > (double)survey.length || pack_count > (double)survey.length) {
    lua_pushnil(L);
    refuse_hole(call, index, name);
  }
  if (is_packed && pack_count != (double)survey.length)
    pp_raise(call, "%s must be a list, but has the stray key \"n\"", name);
  if (is_proxy(L, index, survey.length))
    pp_raise(call, "%s must be a plain list, got a proxy whose __len is not its raw length", name);
  return survey;
}

void pp_refuse_item(pp_call *call, const char *name, int64_t index, const char *wanted) {
  pp_raise(call, "%s%s is %s, %s", name, pp_subscript(index).text, pp_describe(call->L, -1).text,
           wanted);
}

void pp_check_list_length(pp_call *call, int64_t length) {
  if (length > PP_LONGEST_LIST)
    pp_raise(call, "a length of %" PRId64 " is above the limit of 2^27 for a list", length);
}

// (function, length)
static pp_status check_list_length(pp_call *call) {
  pp_check_list_length(call, pp_integer_argument(call, 2, "the length", INT64_MIN, INT64_MAX));
  return PP_OK;
}

// (function, name, list) -> its length
static pp_status list_length(pp_call *call) {
  pp_push_integer(call, pp_survey_list(call, 3, luaL_checkstring(call->L, 2)).length);
  return PP_OK;
}

// (function, value) -> the dtype of the list {value}, and whether it is a Lua integer
static pp_status dtype_of_value(pp_call *call) {
  pp_survey survey = {0};
  pp_survey_value(call->L, 2, &survey);
  lua_pushstring(call->L, pp_dtype_name(pp_surveyed_dtype(&survey)));
  lua_pushboolean(call->L, survey.lua_integers > 0);
  return PP_OK;
}

// (function, name, list, dtype?) -> array, and whether all elements were Lua integers
static pp_status from_list(pp_call *call) {
  lua_State *L = call->L;
  const char *name = luaL_checkstring(L, 2);
  pp_survey survey = pp_survey_list(call, 3, name);
  bool is_inferred = lua_isnil(L, 4);
  pp_dtype dtype = pp_optional_dtype(call, 4, pp_surveyed_dtype(&survey));
  // Strings and bit patterns mean something only to a dtype that the caller chose.
  pp_dtype beside = is_inferred ? PP_FLOAT64 : dtype;
  pp_array *array = pp_new_array(call);
  PP_TRY(pp_array_allocate(array, dtype, survey.length, PP_CPU, &call->context.error));
  for (int index = 0; index < survey.length; index++) {
    lua_rawgeti(L, 3, index + 1);
    pp_scalar value;
    if (!pp_to_element(L, -1, beside, &value)) {
      char wanted[40] = "not a number or a boolean";
      if (!is_inferred)
        snprintf(wanted, sizeof wanted, "which %s cannot hold", pp_dtype_name(dtype));
      pp_refuse_item(call, name, index, wanted);
    }
    if (!pp_scalar_store(dtype, array->data, index, value, PP_EXACT))
      return pp_refuse_value(name, index, value, dtype, &call->context);
    lua_pop(L, 1);
  }
  lua_pushboolean(L, PP_LUA_HAS_INTEGERS && survey.lua_integers == survey.length);
  return PP_OK;
}

// (function, name, list, dtype) -> array, and a list of positions or nil
// Numbers that are to be compared exactly with those of `dtype`. Where no one dtype holds them all,
// those that could equal nothing are set to 0, and their positions returned.
static pp_status from_list_exactly(pp_call *call) {
  lua_State *L = call->L;
  const char *name = luaL_checkstring(L, 2);
  pp_survey survey = pp_survey_list(call, 3, name);
  pp_dtype beside = pp_dtype_argument(call, 4);
  bool needs_integers = survey.has_wide_integer || (beside == PP_UINT64 && survey.lua_integers > 0);
  pp_dtype dtype = needs_integers ? pp_key_domain(beside) : PP_FLOAT64;
  pp_array *array = pp_new_array(call);
  PP_TRY(pp_array_allocate(array, dtype, survey.length, PP_CPU, &call->context.error));
  lua_pushnil(L);
  uint64_t *words = array->data;
  for (int index = 0, misfits = 0; index < survey.length; index++) {
    lua_rawgeti(L, 3, index + 1);
    pp_scalar value;
    if (lua_type(L, -1) == LUA_TSTRING || !pp_to_element(L, -1, beside, &value) ||
        value.kind == PP_SCALAR_BOOL)
      pp_refuse_item(call, name, index, "not a number");
    lua_pop(L, 1);
    if (pp_key_word(value, dtype, words + index))
      continue;
    words[index] = 0;
    if (misfits == 0) {
      lua_pop(L, 1);
      lua_newtable(L);
    }
    lua_pushinteger(L, index + 1);
    lua_rawseti(L, -2, ++misfits);
  }
  return PP_OK;
}

typedef enum { AS_VALUES, AS_INTEGERS, AS_STRINGS } list_form;

static pp_status push_list(pp_call *call, list_form form) {
  lua_State *L = call->L;
  const pp_box *box = pp_box_argument(call, 2, "the array");
  const pp_array *array = &box->array;
  pp_check_list_length(call, array->length);
  if (array->device != PP_CPU) {
    pp_array *copy = pp_new_array(call);
    array = pp_array_argument(call, 2, "the array");
    PP_TRY(pp_duplicate(array, array->dtype, PP_CPU, copy, &call->context));
    array = copy;
  }
  lua_createtable(L, (int)array->length, 0);
  for (int index = 0; index < array->length; index++) {
    if (*box->root_ownership == PP_BLANK) // by a finaliser
      pp_box_argument(call, 2, "the array");
    pp_scalar value = pp_scalar_load(array->dtype, array->data, index);
    if (form == AS_INTEGERS)
      value = pp_integer_if_whole(value);
    if (form == AS_STRINGS)
      lua_pushstring(L, pp_decimal(value).text);
    else
      pp_push_element(call, value, array->dtype);
    lua_rawseti(L, -2, index + 1);
  }
  pp_drop_scratch(call);
  return PP_OK;
}

// (function, a, as_integers?) -> list
static pp_status to_list(pp_call *call) {
  return push_list(call, lua_toboolean(call->L, 3) ? AS_INTEGERS : AS_VALUES);
}

// (function, a) -> list
static pp_status to_strings(pp_call *call) {
  return push_list(call, AS_STRINGS);
}

const pp_binding pp_list_bindings[] = {{"check_list_length", check_list_length},
                                       {"list_length", list_length},
                                       {"dtype_of_value", dtype_of_value},
                                       {"from_list", from_list},
                                       {"from_list_exactly", from_list_exactly},
                                       {"to_list", to_list},
                                       {"to_strings", to_strings},
                                       {0}};
