#include "lua/items.h"

#include "device/elements.h"
#include "lua/box.h"

enum { BATCH = 1024, PREFETCH_DISTANCE = 8 };

static void check_alive(pp_call *c, const pp_call_operand *operand) {
  if (operand->box)
    pp_check_alive(c, operand->box, operand->name);
}

const pp_array *pp_on_cpu(pp_call *c, const pp_call_operand *operand) {
  const pp_array *array = operand->array;
  if (array->device == PP_CPU)
    return array;
  pp_array *copy = pp_allocate_scratch(c, array->dtype, array->length, PP_CPU);
  check_alive(c, operand);
  pp_check(c, pp_transfer(array, copy, c->context));
  return copy;
}

static bool is_worth_compiling(pp_call *c, int64_t length) {
  return length >= PP_SHORTEST_COMPILED_LIST && pp_is_compiling(c);
}

// LuaJIT keeps a value's type in the bits of a NaN, so any NaN but its own may pass for a pointer.
static void make_nans_canonical(double *reals, int64_t length) {
  double *at = reals, *end = reals + length;
  while (end - at >= 4 && !isunordered(at[0], at[1]) && !isunordered(at[2], at[3]))
    at += 4; // skips to the first NaN; one comparison tests two values
  for (; at < end; at++)
    if (isnan(*at))
      *at = NAN;
}

// Fills the list on top of the stack from `first` on, through a hook of lua/parprim/ffi/lists.lua.
// The hook reads a copy of the batch, which no finaliser can free.
static void fill_with_hook(pp_call *c, const pp_array *batch, int first) {
  lua_State *L = c->L;
  union {
    double reals[BATCH];
    int32_t true_indices[BATCH];
  } copy;
  const char *hook = "fill_with_numbers";
  int detail = 0;
  if (batch->dtype == PP_BOOL) {
    hook = "fill_with_booleans";
    for (int index = 0; index < batch->length; index++) {
      copy.true_indices[detail] = index;
      detail += ((const uint8_t *)batch->data)[index] != 0;
    }
  } else if (batch->dtype == PP_INT64 || batch->dtype == PP_UINT64) {
    hook = "fill_with_integers";
    detail = batch->dtype == PP_UINT64;
    memcpy(&copy, batch->data, pp_array_bytes(batch));
  } else {
    pp_array reals = pp_borrow(copy.reals, batch->length, PP_FLOAT64, PP_CPU);
    pp_check(c, pp_convert(batch, "", PP_FLOAT64, PP_EXACT, &reals, c->context));
    if (pp_is_float(batch->dtype))
      make_nans_canonical(copy.reals, batch->length);
  }
  pp_push_hook(c, hook);
  lua_pushvalue(L, -2);
  lua_pushinteger(L, first + 1);
  lua_pushinteger(L, batch->length);
  lua_pushlightuserdata(L, &copy);
  lua_pushinteger(L, detail);
  lua_call(L, 5, 0);
}

void pp_push_elements(pp_call *c, const pp_call_operand *operand, pp_list_form form) {
  lua_State *L = c->L;
  pp_check_list_length(c, operand->array->length);
  const pp_array *array = pp_on_cpu(c, operand);
  int length = (int)array->length;
  bool uses_hook = form == PP_AS_VALUES && is_worth_compiling(c, length);
  pp_push_list(c, length);
  for (int index = 0; index < length; index += uses_hook ? BATCH : 1) {
    check_alive(c, operand);
    if (uses_hook) {
      pp_array batch = pp_array_view(array, index, pp_min(BATCH, length - index));
      fill_with_hook(c, &batch, index);
      continue;
    }
    pp_scalar value = pp_scalar_load(array->dtype, array->data, index);
    if (form == PP_AS_DECIMALS)
      lua_pushstring(L, pp_decimal(value).text);
    else
      pp_push_element(c, form == PP_AS_VALUES ? value : pp_integer_if_whole(value), array->dtype);
    lua_rawseti(L, -2, index + 1);
  }
}

// False if it met a hole.
static bool copy_with_hook(pp_call *c, int from, int to, int length) {
  lua_State *L = c->L;
  pp_push_hook(c, "copy_items");
  lua_pushvalue(L, from);
  lua_pushinteger(L, length);
  lua_pushvalue(L, to);
  lua_call(L, 3, 1);
  bool is_whole = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return is_whole;
}

static void copy_one_by_one(lua_State *L, int from, int to, int length) {
  for (int index = 0; index < length; index++) {
    lua_rawgeti(L, from, index + 1);
    lua_rawseti(L, to, index + 1);
  }
}

static void push_spare_or_list(pp_call *c, int spare, int length) {
  if (spare && lua_rawlen(c->L, spare) <= (size_t)length)
    lua_pushvalue(c->L, spare);
  else
    pp_push_list(c, length);
}

pp_argument pp_push_snapshot_over(pp_call *c, pp_argument list, int spare) {
  lua_State *L = c->L;
  pp_argument copy = {lua_gettop(L) + 1, LUA_TTABLE, list.name, NULL};
  int length = pp_compilable_length(c, list);
  if (length > 0) {
    push_spare_or_list(c, spare, length);
    if (copy_with_hook(c, list.index, copy.index, length))
      return copy;
    lua_pop(L, 1);
  }
  length = (int)pp_survey_list(c, list).length;
  push_spare_or_list(c, spare, length);
  copy_one_by_one(L, list.index, copy.index, length);
  return copy;
}

pp_argument pp_push_snapshot(pp_call *c, pp_argument list) {
  return pp_push_snapshot_over(c, list, 0);
}

void pp_overwrite_list(pp_call *c, int from, int to) {
  int length = (int)lua_rawlen(c->L, from);
  if (is_worth_compiling(c, length))
    copy_with_hook(c, from, to, length);
  else
    copy_one_by_one(c->L, from, to, length);
}

static void take_items(pp_call *c, int list, const int32_t *indices, int64_t count, int otherwise,
                       int to) {
  lua_State *L = c->L;
  const pp_string_column *column = pp_string_column_at(c, list);
  if (!otherwise && !column && is_worth_compiling(c, count)) {
    pp_push_hook(c, "take_items");
    lua_pushvalue(L, to);
    lua_pushinteger(L, count);
    lua_pushlightuserdata(L, (void *)indices);
    lua_pushvalue(L, list);
    lua_call(L, 4, 0);
    return;
  }
  for (int at = 0; at < count; at++) {
    if (column && at + PREFETCH_DISTANCE < count)
      pp_prefetch_piece(column, indices[at + PREFETCH_DISTANCE]);
    if (indices[at] < 0 && otherwise)
      lua_pushvalue(L, otherwise);
    else if (column)
      pp_push_piece(c, column, indices[at]);
    else
      lua_rawgeti(L, list, indices[at] + 1);
    lua_rawseti(L, to, at + 1);
  }
}

void pp_push_items(pp_call *c, int list, const int32_t *indices, int64_t count, int otherwise) {
  pp_check_list_length(c, count);
  const bool has_repeats = pp_string_column_at(c, list) && count > pp_item_count(c, list);
  if (has_repeats) // each string is then made once
    list = pp_as_list(c, pp_argument_at(c, list, "")).index;
  pp_push_list(c, (int)count);
  take_items(c, list, indices, count, otherwise, lua_gettop(c->L));
  if (has_repeats)
    lua_remove(c->L, list);
}

void pp_write_items(pp_call *c, int list, const int32_t *indices, int64_t count, int to) {
  take_items(c, list, indices, count, 0, to);
}

void pp_push_rows(pp_call *c, int list, const pp_call_operand *positions, int base, int64_t width,
                  int otherwise) {
  int64_t count = positions->array->length * width;
  pp_check_list_length(c, count);
  const pp_string_column *source = pp_string_column_at(c, list);
  if (source && source->pieces.count > INT32_MAX)
    pp_raise(c, "a list can only be taken from a string column of fewer than 2^31 pieces");
  int32_t *indices = PP_SCRATCH_STRUCTS(c, int32_t, count);
  const pp_array *rows = pp_on_cpu(c, positions);
  check_alive(c, positions);
  if (rows->dtype == PP_INT64 && width == 1) { // as sorts and selections give them
    const int64_t *values = rows->data;
    for (int64_t at = 0; at < count; at++)
      indices[at] = (int32_t)(values[at] - base);
  } else {
    for (int64_t at = 0; at < rows->length; at++) {
      int64_t row = pp_position_of(pp_scalar_load(rows->dtype, rows->data, at)) - base;
      for (int64_t column = 0; column < width; column++)
        indices[at * width + column] = row >= 0 ? (int32_t)(row * width + column) : -1;
    }
  }
  pp_push_items(c, list, indices, count, otherwise);
}
