#include "lua/lists.h"

#include <limits.h>

#include "device/elements.h"

void pp_survey_item(pp_call *c, int index, pp_survey *survey) {
  survey->length++;
  pp_scalar value;
  if (!pp_to_number(c, index, &value)) {
    survey->booleans += lua_isboolean(c->L, index);
    survey->kinds |= PP_LUA_HAS_INTEGERS ? PP_OTHER_ITEMS : 0;
    return;
  }
  survey->numbers++;
  if (value.kind == PP_SCALAR_FLOAT) {
    survey->has_huge_value |= value.real >= 0x1p63;
    if (PP_LUA_HAS_INTEGERS)
      survey->kinds |= pp_scalar_make_integer(&value, PP_EXACT) ? PP_WHOLE_FLOATS : PP_OTHER_ITEMS;
    return;
  }
  survey->has_huge_value |= value.kind == PP_SCALAR_UINT;
  survey->kinds |= PP_LUA_HAS_INTEGERS ? PP_LUA_INTEGERS : 0;
  survey->has_wide_integer |= !PP_LUA_HAS_INTEGERS || pp_is_wide_integer(value);
}

pp_dtype pp_surveyed_dtype(const pp_survey *survey) {
  if (2 * survey->booleans > survey->length)
    return PP_BOOL;
  if (survey->has_wide_integer)
    return survey->has_huge_value ? PP_UINT64 : PP_INT64;
  return PP_FLOAT64;
}

static int item_type(lua_State *L, int list, int position) {
  lua_rawgeti(L, list, position);
  int type = lua_type(L, -1);
  lua_pop(L, 1);
  return type;
}

int pp_first_item_type(pp_call *c, pp_argument list) {
  return list.type == LUA_TTABLE ? item_type(c->L, list.index, 1) : LUA_TNONE;
}

static _Noreturn void refuse_hole(pp_call *c, pp_argument list) {
  int position = 1;
  while (item_type(c->L, list.index, position) != LUA_TNIL)
    position++;
  pp_raise(c, "%s has a hole: %s[%d] is nil", list.name, list.name, position);
}

// Whether the key and the value on top of the stack are the `n` of table.pack.
static bool is_pack_count(lua_State *L) {
  return lua_type(L, -2) == LUA_TSTRING && lua_rawlen(L, -2) == 1 && *lua_tostring(L, -2) == 'n' &&
         lua_type(L, -1) == LUA_TNUMBER;
}

static void refuse_proxy(pp_call *c, pp_argument list, int64_t raw_length) {
  if (!luaL_callmeta(c->L, list.index, "__len"))
    return;
  if (lua_tonumber(c->L, -1) != (lua_Number)raw_length)
    pp_raise(c, "%s must be a plain list, got a proxy whose __len is not its raw length",
             list.name);
  lua_pop(c->L, 1);
}

pp_survey pp_survey_list(pp_call *c, pp_argument list) {
  lua_State *L = c->L;
  if (list.type != LUA_TTABLE)
    pp_refuse_argument(c, list, "an array or a list");
  pp_survey survey = {0};
  double highest_key = 0, pack_count = 0;
  bool is_packed = false;
  for (lua_pushnil(L); lua_next(L, list.index); lua_pop(L, 1)) {
    double key = lua_type(L, -2) == LUA_TNUMBER ? lua_tonumber(L, -2) : 0;
    if (key >= 1 && key <= INT_MAX && key == (int)key) {
      highest_key = key > highest_key ? key : highest_key;
      pp_survey_item(c, -1, &survey);
    } else if (is_pack_count(L)) {
      is_packed = true;
      pack_count = lua_tonumber(L, -1);
    } else {
      pp_raise(c, "%s must be a list, but has the stray key %s", list.name,
               pp_describe(c, -2).text);
    }
  }
  if (highest_key > (double)survey.length || pack_count > (double)survey.length)
    refuse_hole(c, list);
  if (is_packed && pack_count != (double)survey.length)
    pp_raise(c, "%s must be a list, but has the stray key \"n\"", list.name);
  refuse_proxy(c, list, survey.length);
  return survey;
}

int64_t pp_item_count(pp_call *c, int list) {
  const pp_string_column *column = pp_string_column_at(c, list);
  return column ? column->pieces.count : (int64_t)lua_rawlen(c->L, list);
}

int64_t pp_checked_item_count(pp_call *c, pp_argument data) {
  const pp_string_column *column = pp_to_string_column(c, data);
  return column ? column->pieces.count : pp_survey_list(c, data).length;
}

void pp_push_item(pp_call *c, int list, int64_t index) {
  const pp_string_column *column = pp_string_column_at(c, list);
  if (column)
    pp_push_piece(c, column, index);
  else
    lua_rawgeti(c->L, list, (int)index + 1);
}

void pp_check_list_length(pp_call *c, int64_t length) {
  if (length > PP_LONGEST_LIST)
    pp_raise(c, "a length of %" PRId64 " is above the limit of 2^27 for a list", length);
}

void pp_push_list(pp_call *c, int length) {
  enum { ITEM_BYTES = 16 }; // at most
  pp_expect_object(c, (int64_t)length * ITEM_BYTES);
  lua_createtable(c->L, length, 0);
}

pp_argument pp_as_list(pp_call *c, pp_argument data) {
  const pp_string_column *column = pp_to_string_column(c, data);
  if (!column)
    return data;
  c->gives_arrays = true;
  pp_check_list_length(c, column->pieces.count);
  pp_push_list(c, (int)column->pieces.count);
  for (int index = 0; index < column->pieces.count; index++) {
    pp_push_piece(c, column, index);
    lua_rawseti(c->L, -2, index + 1);
  }
  return pp_argument_at(c, lua_gettop(c->L), data.name);
}

int64_t pp_integer_item(pp_call *c, pp_argument list, int index, int64_t min, int64_t max) {
  char name[64];
  snprintf(name, sizeof name, "%s[%d]", list.name, index + 1);
  lua_rawgeti(c->L, list.index, index + 1);
  int64_t integer = pp_integer(c, pp_argument_at(c, lua_gettop(c->L), name), min, max);
  lua_pop(c->L, 1);
  return integer;
}

void pp_refuse_item(pp_call *c, pp_argument list, int64_t index, const char *cause) {
  pp_raise(c, "%s%s is %s, %s", list.name, pp_subscript(index).text, pp_describe(c, -1).text,
           cause);
}

void pp_refuse_descent(pp_call *c, pp_argument list, int index) {
  pp_push_item(c, list.index, index - 1);
  pp_push_item(c, list.index, index);
  pp_raise(c, "%s must be ascending, but %s[%d] is %s after %s", list.name, list.name, index + 1,
           pp_describe(c, -1).text, pp_describe(c, -2).text);
}

// LuaJIT walks a table's array part, from 0, before its hashed keys. So if the last positions come
// in order, and only table.pack's `n` follows them, the table has no other hashed key.
static bool has_no_stray_key(lua_State *L, int list, int length) {
  enum { KEYS_WALKED = 24 }; // too many for hashed keys to come in order by chance
  int top = lua_gettop(L), position = length - KEYS_WALKED;
  if (item_type(L, list, 0) != LUA_TNIL || item_type(L, list, position) == LUA_TNIL)
    return false;
  bool is_right = true;
  for (lua_pushinteger(L, position); is_right && lua_next(L, list); lua_pop(L, 1))
    is_right = position < length
                   ? lua_type(L, -2) == LUA_TNUMBER && lua_tonumber(L, -2) == ++position
                   : is_pack_count(L) && lua_tonumber(L, -1) == length;
  lua_settop(L, top);
  return is_right && position == length;
}

int pp_compilable_length(pp_call *c, pp_argument list) {
  size_t length = list.type == LUA_TTABLE ? lua_rawlen(c->L, list.index) : 0;
  if (length < PP_SHORTEST_COMPILED_LIST || length > PP_LONGEST_LIST || !pp_is_compiling(c) ||
      !has_no_stray_key(c->L, list.index, (int)length))
    return 0;
  refuse_proxy(c, list, (int64_t)length);
  return (int)length;
}

// Leaves the hook's result on the stack.
static void call_copy_hook(pp_call *c, const char *hook, pp_argument list, const pp_array *array) {
  lua_State *L = c->L;
  pp_push_hook(c, hook);
  lua_pushvalue(L, list.index);
  lua_pushinteger(L, array->length);
  lua_pushlightuserdata(L, array->data);
  lua_call(L, 3, 1);
}

bool pp_copy_with_hook(pp_call *c, const char *hook, pp_argument list, const pp_array *array) {
  call_copy_hook(c, hook, list, array);
  bool is_whole = lua_toboolean(c->L, -1);
  lua_pop(c->L, 1);
  return is_whole;
}

// Boxed integers, perhaps among whole numbers. The hook gives the dtype that holds them all.
static bool copy_integers(pp_call *c, pp_argument list, pp_array *array) {
  call_copy_hook(c, "copy_integers", list, array);
  const char *dtype = lua_tostring(c->L, -1);
  array->dtype = dtype && strcmp(dtype, "uint64") == 0 ? PP_UINT64 : PP_INT64;
  lua_pop(c->L, 1);
  return dtype != NULL;
}

// Converts a batch at a time, so that a long list needs no copy in float64.
static bool convert_numbers(pp_call *c, pp_argument list, const pp_array *array) {
  enum { BATCH = 1024 };
  lua_State *L = c->L;
  double numbers[BATCH];
  bool all_fit = true;
  for (int64_t first = 0; first < array->length && all_fit; first += BATCH) {
    const pp_array batch =
        pp_borrow(numbers, pp_min(BATCH, array->length - first), PP_FLOAT64, PP_CPU);
    pp_array part = pp_array_view(array, first, batch.length);
    pp_push_hook(c, "copy_numbers");
    lua_pushvalue(L, list.index);
    lua_pushinteger(L, batch.length);
    lua_pushlightuserdata(L, numbers);
    lua_pushinteger(L, first);
    lua_call(L, 4, 1);
    all_fit = lua_toboolean(L, -1) &&
              pp_convert(&batch, "", part.dtype, PP_EXACT, &part, c->context) == PP_OK;
    lua_pop(L, 1);
  }
  return all_fit;
}

pp_array *pp_read_compiled(pp_call *c, pp_argument list, pp_dtype dtype) {
  int length = pp_compilable_length(c, list);
  int type = length > 0 ? item_type(c->L, list.index, 1) : LUA_TNONE;
  if (type != LUA_TBOOLEAN && type != LUA_TNUMBER && type != PP_LUA_TCDATA)
    return NULL;
  if (type == LUA_TNUMBER && dtype != PP_OWN_DTYPE && dtype != PP_FLOAT64) {
    pp_array *converted = pp_allocate_scratch(c, dtype, length, PP_CPU);
    if (convert_numbers(c, list, converted))
      return converted;
    pp_release_scratch(c->context, c->context->scratch_count - 1);
  }
  pp_array *own =
      pp_allocate_scratch(c, type == LUA_TBOOLEAN ? PP_BOOL : PP_FLOAT64, length, PP_CPU);
  // Read as an integer, -0 would lose the sign that a float dtype keeps.
  bool may_be_integers = dtype == PP_OWN_DTYPE || pp_is_integer(dtype);
  bool is_copied = type == LUA_TBOOLEAN ? pp_copy_with_hook(c, "copy_booleans", list, own)
                                        : pp_copy_with_hook(c, "copy_numbers", list, own) ||
                                              (may_be_integers && copy_integers(c, list, own));
  if (is_copied && (dtype == PP_OWN_DTYPE || dtype == own->dtype))
    return own;
  pp_array converted = {0};
  if (is_copied && pp_convert(own, "", dtype, PP_EXACT, &converted, c->context) != PP_OK)
    pp_array_release(&converted);
  pp_array_release(own);
  *own = converted;
  return own->ownership == PP_BLANK ? NULL : own;
}

pp_call_operand pp_read_list_as(pp_call *c, pp_argument list, pp_reading reading) {
  list = pp_as_list(c, list);
  pp_array *array = pp_read_compiled(c, list, reading.dtype);
  if (array)
    return (pp_call_operand){.array = array, .name = list.name};
  pp_survey survey = pp_survey_list(c, list);
  bool is_own = reading.dtype == PP_OWN_DTYPE;
  // Strings and bit patterns mean something only to a dtype that the caller chose.
  pp_dtype beside = is_own ? PP_FLOAT64 : reading.beside;
  pp_dtype dtype = is_own ? pp_surveyed_dtype(&survey) : reading.dtype;
  array = pp_allocate_scratch(c, dtype, survey.length, PP_CPU);
  for (int index = 0; index < survey.length; index++) {
    lua_rawgeti(c->L, list.index, index + 1);
    pp_scalar value;
    if (!pp_to_operand(c, -1, beside, reading.is_ordered, &value)) {
      char cause[40] = "not a number or a boolean";
      if (!is_own)
        snprintf(cause, sizeof cause, "which %s cannot hold", pp_dtype_name(dtype));
      pp_refuse_item(c, list, index, cause);
    }
    if (!pp_scalar_store(dtype, array->data, index, value, reading.rounding))
      pp_check(c, pp_refuse_value(list.name, index, value, dtype, c->context));
    lua_pop(c->L, 1);
  }
  int kinds = PP_LUA_HAS_INTEGERS && survey.length == 0 ? PP_LUA_INTEGERS : survey.kinds;
  return (pp_call_operand){.array = array, .name = list.name, .kinds = kinds};
}
