#include "lua/strings.h"

#include "strings/dictionary.h"

pp_strings pp_read_strings(pp_call *c, pp_argument list) {
  return pp_read_own_strings(c, pp_push_snapshot(c, list));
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

pp_strings pp_read_own_strings(pp_call *c, pp_argument list) {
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
  return (pp_strings){list, count, ranges};
}

static pp_call_operand new_codes(pp_call *c, pp_strings strings) {
  return (pp_call_operand){.array = pp_allocate_scratch(c, PP_INT64, strings.count, PP_CPU),
                           .name = strings.list.name,
                           .strings = strings.list.index};
}

// A set's finaliser may have released the memory, which leaves no keys.
static pp_dictionary dictionary_of(pp_string_keys keys) {
  if (!keys.slots || !keys.slots->data)
    return (pp_dictionary){0};
  int64_t count = keys.ranges->length / (int64_t)sizeof(pp_byte_string);
  return (pp_dictionary){keys.ranges->data, count, keys.slots->data};
}

static pp_string_keys index_keys(pp_call *c, pp_array *ranges, const pp_array *codes) {
  int64_t bytes = pp_dictionary_slots(codes->length) * (int64_t)sizeof(pp_dictionary_slot);
  pp_string_keys keys = {ranges, pp_allocate_scratch(c, PP_UINT8, bytes, PP_CPU)};
  pp_index_keys(dictionary_of(keys), codes->data);
  return keys;
}

pp_call_operand pp_distinct_codes(pp_call *c, pp_argument list, pp_string_keys *keys) {
  pp_strings strings = pp_read_strings(c, list);
  pp_call_operand codes = new_codes(c, strings);
  *keys = index_keys(c, strings.ranges, codes.array);
  return codes;
}

// Makes the dictionary anew with only the first of each string, and numbers the codes to match.
static void drop_repeats(pp_call *c, const pp_array *key_codes, pp_string_keys *keys) {
  int64_t *codes = key_codes->data, distinct = 0;
  pp_byte_string *strings = keys->ranges->data;
  for (int64_t index = 0; index < key_codes->length; index++) {
    bool is_first = codes[index] == index;
    if (is_first)
      strings[distinct] = strings[index];
    codes[index] = is_first ? distinct++ : codes[codes[index]];
  }
  if (distinct == key_codes->length)
    return;
  pp_array_release(keys->slots);
  pp_array *ranges = pp_allocate_scratch(c, PP_UINT8, distinct * (int64_t)sizeof *strings, PP_CPU);
  memcpy(ranges->data, strings, pp_array_bytes(ranges));
  pp_array_release(keys->ranges);
  pp_array *own_codes = pp_allocate_scratch(c, PP_INT64, distinct, PP_CPU);
  *keys = index_keys(c, ranges, own_codes);
  pp_array_release(own_codes);
}

static pp_call_operand address_codes(pp_call *c, pp_argument list) {
  int count = pp_compilable_length(c, list);
  if (count > 0) {
    pp_call_operand codes = new_codes(c, (pp_strings){list, count, NULL});
    if (pp_copy_with_hook(c, "copy_addresses", list, codes.array))
      return codes;
  }
  pp_survey_list(c, list);
  pp_strings strings = pp_read_own_strings(c, list); // its bytes are never read
  pp_call_operand codes = new_codes(c, strings);
  const pp_byte_string *ranges = strings.ranges->data;
  for (int64_t index = 0; index < strings.count; index++)
    ((int64_t *)codes.array->data)[index] = (intptr_t)ranges[index].bytes;
  pp_array_release(strings.ranges);
  return codes;
}

pp_call_operand pp_key_codes(pp_call *c, pp_argument list, bool are_kept, pp_string_keys *keys) {
  if (PP_IS_ADDRESS_A_CODE)
    return address_codes(c, are_kept ? pp_push_snapshot(c, list) : list);
  pp_call_operand codes = pp_distinct_codes(c, list, keys);
  if (are_kept)
    drop_repeats(c, codes.array, keys);
  return codes;
}

pp_call_operand pp_codes_among_keys(pp_call *c, pp_argument list, pp_string_keys keys) {
  if (PP_IS_ADDRESS_A_CODE)
    return address_codes(c, list);
  pp_strings strings = pp_read_strings(c, list);
  pp_call_operand codes = new_codes(c, strings);
  pp_look_up_strings(dictionary_of(keys), strings.ranges->data, strings.count, codes.array->data);
  pp_array_release(strings.ranges);
  return codes;
}

int64_t pp_code_among_keys(pp_call *c, pp_argument string, pp_string_keys keys) {
  pp_byte_string range;
  range.bytes = lua_tolstring(c->L, string.index, &range.length);
  int64_t code = (intptr_t)range.bytes;
  if (!PP_IS_ADDRESS_A_CODE)
    pp_look_up_strings(dictionary_of(keys), &range, 1, &code);
  return code;
}
