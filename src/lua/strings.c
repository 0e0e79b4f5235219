#include "lua/strings.h"

pp_strings pp_read_strings(pp_call *c, pp_argument data) {
  return pp_read_own_strings(c, pp_to_string_column(c, data) ? data : pp_push_snapshot(c, data));
}

static _Noreturn void refuse_item(pp_call *c, pp_argument list, int index) {
  char cause[128] = "not a string";
  pp_scalar number;
  if (index > 0 && pp_to_number(c, -1, &number))
    snprintf(cause, sizeof cause, "not a string as %s[1] is: numbers and strings cannot be mixed",
             list.name);
  pp_refuse_item(c, list, index, cause);
}

bool pp_copy_ranges(pp_call *c, pp_argument list, int64_t count, pp_byte_string *ranges) {
  pp_array items = pp_borrow(ranges, count, PP_UINT8, PP_CPU); // the hook counts in items
  return pp_copy_with_hook(c, "copy_ranges", list, &items);
}

static pp_strings read_list(pp_call *c, pp_argument list) {
  lua_State *L = c->L;
  int count = (int)lua_rawlen(L, list.index);
  pp_array *ranges =
      pp_allocate_scratch(c, PP_UINT8, count * (int64_t)sizeof(pp_byte_string), PP_CPU);
  pp_byte_string *strings = ranges->data;
  bool is_copied = count >= PP_SHORTEST_COMPILED_LIST && pp_is_compiling(c) &&
                   pp_copy_ranges(c, list, count, strings);
  for (int index = 0; index < count && !is_copied; index++) {
    lua_rawgeti(L, list.index, index + 1);
    if (lua_type(L, -1) != LUA_TSTRING)
      refuse_item(c, list, index);
    strings[index].bytes = lua_tolstring(L, -1, &strings[index].length);
    lua_pop(L, 1);
  }
  return (pp_strings){list, count, ranges, NULL};
}

pp_strings pp_read_own_strings(pp_call *c, pp_argument data) {
  const pp_string_column *column = pp_to_string_column(c, data);
  if (!column)
    return read_list(c, data);
  if (column->pieces.count > INT32_MAX)
    pp_raise(c, "%s has %" PRId64 " pieces, and only fewer than 2^31 can be compared", data.name,
             column->pieces.count);
  c->gives_arrays = true;
  return (pp_strings){data, column->pieces.count, NULL, column};
}

void pp_make_ranges(pp_call *c, pp_strings *strings, const int32_t *indices, int64_t count) {
  if (!strings->column)
    return;
  strings->ranges =
      pp_allocate_scratch(c, PP_UINT8, count * (int64_t)sizeof(pp_byte_string), PP_CPU);
  const pp_pieces pieces = pp_live_pieces(c, strings->column);
  for (int64_t at = 0; at < count; at++)
    ((pp_byte_string *)strings->ranges->data)[at] = pp_piece(&pieces, indices ? indices[at] : at);
}

static pp_string_source source_of(pp_call *c, pp_strings strings) {
  if (strings.column)
    return (pp_string_source){.pieces = pp_live_pieces(c, strings.column), .count = strings.count};
  return (pp_string_source){.ranges = strings.ranges->data, .count = strings.count};
}

static pp_status number_anew(pp_call *c, pp_strings strings, pp_dictionary *dictionary,
                             const pp_array *codes) {
  const pp_string_source source = source_of(c, strings);
  *dictionary = (pp_dictionary){.memory = dictionary->memory};
  return pp_number_strings(dictionary, &source, codes->data, &c->context->error);
}

void pp_number_by_bytes(pp_call *c, pp_strings strings, pp_dictionary *dictionary,
                        const pp_array *codes) {
  if (number_anew(c, strings, dictionary, codes) == PP_OK)
    return;
  pp_array_release(dictionary->memory);
  pp_collect_garbage(c);
  pp_check(c, number_anew(c, strings, dictionary, codes));
}

static pp_call_operand new_codes(pp_call *c, pp_strings strings, pp_dtype dtype) {
  return (pp_call_operand){.array = pp_allocate_scratch(c, dtype, strings.count, PP_CPU),
                           .name = strings.list.name,
                           .strings = strings.list.index};
}

static pp_call_operand dictionary_codes(pp_call *c, pp_strings strings, pp_string_keys *keys) {
  const pp_call_operand codes = new_codes(c, strings, PP_INT32);
  *keys = (pp_string_keys){.dictionary.memory = pp_call_scratch(c), .column = strings.column};
  pp_number_by_bytes(c, strings, &keys->dictionary, codes.array);
  if (strings.ranges)
    pp_array_release(strings.ranges);
  return codes;
}

// Codes of a column, whose `strings` are a list of its distinct pieces.
static pp_call_operand codes_of_distinct(pp_call *c, pp_argument column) {
  pp_string_keys keys;
  pp_call_operand codes = dictionary_codes(c, pp_read_strings(c, column), &keys);
  pp_check_list_length(c, keys.dictionary.distinct);
  pp_push_items(c, column.index, pp_first_strings(&keys.dictionary), keys.dictionary.distinct, 0);
  pp_array_release(keys.dictionary.memory);
  codes.strings = lua_gettop(c->L);
  return codes;
}

static pp_call_operand address_codes(pp_call *c, pp_argument list) {
  int count = pp_compilable_length(c, list);
  if (count > 0) {
    pp_call_operand codes = new_codes(c, (pp_strings){.list = list, .count = count}, PP_INT64);
    if (pp_copy_with_hook(c, "copy_addresses", list, codes.array))
      return codes;
  }
  pp_survey_list(c, list);
  pp_strings strings = read_list(c, list); // its bytes are never read
  pp_call_operand codes = new_codes(c, strings, PP_INT64);
  const pp_byte_string *ranges = strings.ranges->data;
  for (int64_t index = 0; index < strings.count; index++)
    ((int64_t *)codes.array->data)[index] = (intptr_t)ranges[index].bytes;
  pp_array_release(strings.ranges);
  return codes;
}

// Only Lua can tell a string's address, so this makes one for each distinct piece.
static pp_call_operand addresses_of_pieces(pp_call *c, pp_argument column) {
  pp_call_operand codes = codes_of_distinct(c, column);
  const int64_t *addresses = address_codes(c, pp_argument_at(c, codes.strings, "")).array->data;
  pp_array *all = pp_allocate_scratch(c, PP_INT64, codes.array->length, PP_CPU);
  for (int64_t at = 0; at < all->length; at++)
    ((int64_t *)all->data)[at] = addresses[((const int32_t *)codes.array->data)[at]];
  pp_array_replace(codes.array, all);
  return codes;
}

pp_call_operand pp_key_codes(pp_call *c, pp_argument data, pp_argument values,
                             pp_string_keys *keys) {
  if (!PP_IS_ADDRESS_A_CODE || pp_to_string_column(c, data) || pp_to_string_column(c, values))
    return dictionary_codes(c, pp_read_strings(c, data), keys);
  *keys = (pp_string_keys){.is_by_address = true};
  return address_codes(c, data);
}

// A set of a column has strings of its own, as an array's bytes may change.
pp_call_operand pp_lasting_key_codes(pp_call *c, pp_argument data, pp_string_keys *keys) {
  if (pp_to_string_column(c, data)) {
    const pp_call_operand codes = codes_of_distinct(c, data);
    dictionary_codes(c, read_list(c, pp_argument_at(c, codes.strings, data.name)), keys);
    return codes;
  }
  if (PP_IS_ADDRESS_A_CODE)
    return pp_key_codes(c, pp_push_snapshot(c, data), pp_left_out(""), keys);
  const pp_call_operand codes = dictionary_codes(c, pp_read_strings(c, data), keys);
  pp_trim_dictionary(&keys->dictionary);
  return codes;
}

static void look_up(pp_call *c, const pp_string_keys *keys, pp_string_source strings,
                    int32_t *codes) {
  if (keys->column)
    pp_live_pieces(c, keys->column);
  pp_look_up_strings(&keys->dictionary, &strings, codes);
}

pp_call_operand pp_codes_among_keys(pp_call *c, pp_argument data, const pp_string_keys *keys) {
  if (keys->is_by_address)
    return pp_to_string_column(c, data) ? addresses_of_pieces(c, data) : address_codes(c, data);
  const pp_strings strings = pp_read_strings(c, data);
  const pp_call_operand codes = new_codes(c, strings, PP_INT32);
  look_up(c, keys, source_of(c, strings), codes.array->data);
  if (strings.ranges)
    pp_array_release(strings.ranges);
  return codes;
}

int64_t pp_code_among_keys(pp_call *c, pp_argument string, const pp_string_keys *keys) {
  pp_byte_string range;
  range.bytes = lua_tolstring(c->L, string.index, &range.length);
  if (keys->is_by_address)
    return (intptr_t)range.bytes;
  int32_t code;
  look_up(c, keys, (pp_string_source){.ranges = &range, .count = 1}, &code);
  return code;
}
