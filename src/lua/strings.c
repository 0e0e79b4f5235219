#include "lua/strings.h"

#include "strings/addresses.h"
#include "strings/dictionary.h"

// Lua 5.1 and LuaJIT compare all strings by address, so there the address is a ready-made code.
// Later Luas may hold several copies of a string, even of a short one.
enum { IS_ADDRESS_A_CODE = LUA_VERSION_NUM == 501 };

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

pp_strings pp_read_own_strings(pp_call *c, pp_argument list) {
  lua_State *L = c->L;
  int count = (int)lua_rawlen(L, list.index);
  pp_array *ranges =
      pp_allocate_scratch(c, PP_UINT8, count * (int64_t)sizeof(pp_byte_string), PP_CPU);
  pp_byte_string *strings = ranges->data;
  pp_array items = pp_borrow(strings, count, PP_UINT8, PP_CPU);
  bool is_copied = count >= PP_SHORTEST_COMPILED_LIST && pp_is_compiling(c) &&
                   pp_copy_with_hook(c, "copy_ranges", list, &items);
  for (int index = 0; index < count && !is_copied; index++) {
    lua_rawgeti(L, list.index, index + 1);
    if (lua_type(L, -1) != LUA_TSTRING)
      refuse_item(c, list, index);
    strings[index].bytes = lua_tolstring(L, -1, &strings[index].length);
    lua_pop(L, 1);
  }
  return (pp_strings){list, count, ranges};
}

pp_strings pp_join_strings(pp_call *c, pp_strings first, pp_strings second) {
  pp_check_list_length(c, first.count + second.count);
  for (int index = 0; index < second.count; index++) {
    lua_rawgeti(c->L, second.list.index, index + 1);
    lua_rawseti(c->L, first.list.index, (int)first.count + index + 1);
  }
  pp_array_release(first.ranges);
  pp_array_release(second.ranges);
  return pp_read_own_strings(c, first.list);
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

// From a dictionary's codes to numbers from 0. The first of each string moves to its number's
// place, and its index goes into `firsts`, which may be null.
static int64_t keep_firsts(pp_byte_string *strings, const pp_array *key_codes, int32_t *firsts) {
  int64_t *codes = key_codes->data, distinct = 0;
  for (int32_t index = 0; index < key_codes->length; index++) {
    bool is_first = codes[index] == index;
    if (is_first)
      strings[distinct] = strings[index];
    if (is_first && firsts)
      firsts[distinct] = index;
    codes[index] = is_first ? distinct++ : codes[codes[index]];
  }
  return distinct;
}

// Makes the dictionary anew with only the first of each string, and numbers the codes to match.
static void drop_repeats(pp_call *c, const pp_array *key_codes, pp_string_keys *keys) {
  pp_byte_string *strings = keys->ranges->data;
  int64_t distinct = keep_firsts(strings, key_codes, NULL);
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
  if (IS_ADDRESS_A_CODE)
    return address_codes(c, are_kept ? pp_push_snapshot(c, list) : list);
  pp_call_operand codes = pp_distinct_codes(c, list, keys);
  if (are_kept)
    drop_repeats(c, codes.array, keys);
  return codes;
}

pp_call_operand pp_codes_among_keys(pp_call *c, pp_argument list, pp_string_keys keys) {
  if (IS_ADDRESS_A_CODE)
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
  if (!IS_ADDRESS_A_CODE)
    pp_look_up_strings(dictionary_of(keys), &range, 1, &code);
  return code;
}

// Strings on their way to ordered codes. At first the codes number the distinct ones in any order.
typedef struct {
  pp_array *codes;
  int64_t distinct;
  int32_t *firsts; // an index of each in a list
  int64_t *work;
  int kept_scratch; // all that the call had before, and the codes
} numbering;

static numbering start_numbering(pp_call *c, int64_t count) {
  _Static_assert(PP_STRING_ORDER_WORDS == 2 && PP_ADDRESS_WORDS == 2, "one work space serves all");
  numbering job = {.codes = pp_allocate_scratch(c, PP_INT64, count, PP_CPU)};
  job.kept_scratch = c->context->scratch_count;
  job.firsts = PP_SCRATCH_STRUCTS(c, int32_t, count);
  job.work = PP_SCRATCH_STRUCTS(c, int64_t, pp_dictionary_slots(count));
  return job;
}

// Moves the distinct strings to the front of their ranges.
static numbering number_strings(pp_call *c, pp_strings strings) {
  numbering job = start_numbering(c, strings.count);
  pp_byte_string *ranges = strings.ranges->data;
  int64_t *codes = job.codes->data;
  if (!IS_ADDRESS_A_CODE) {
    pp_index_keys((pp_dictionary){ranges, strings.count, (pp_dictionary_slot *)job.work}, codes);
    job.distinct = keep_firsts(ranges, job.codes, job.firsts);
    return job;
  }
  for (int64_t index = 0; index < strings.count; index++)
    codes[index] = (intptr_t)ranges[index].bytes;
  job.distinct = pp_number_addresses(codes, strings.count, job.firsts, job.work);
  for (int64_t number = 0; number < job.distinct; number++)
    ranges[number] = ranges[job.firsts[number]];
  return job;
}

// Renumbers the codes in the order of the distinct strings, whose ranges it releases. Unless `list`
// is 0, it pushes that list's strings in that order.
static void finish_numbering(pp_call *c, numbering job, pp_array *ranges, pp_wanted_strings wanted,
                             int list) {
  int64_t ordered = pp_order_strings(ranges->data, job.distinct, wanted, job.work);
  pp_array_release(ranges);
  int32_t *ranks = (int32_t *)(job.work + job.distinct), *indices = ranks + job.distinct;
  for (int64_t number = 0; ordered < job.distinct && number < job.distinct; number++)
    ranks[number] = wanted.are_largest ? -1 : (int32_t)ordered;
  for (int32_t rank = 0; rank < ordered; rank++) {
    ranks[job.work[rank]] = rank;
    indices[rank] = job.firsts ? job.firsts[job.work[rank]] : (int32_t)job.work[rank];
  }
  int64_t *codes = job.codes->data;
  for (int64_t *code = codes, *end = codes + job.codes->length; code < end; code++)
    *code = ranks[*code];
  if (list)
    pp_push_items(c, list, indices, ordered, 0);
  pp_release_scratch(c->context, job.kept_scratch);
}

pp_array *pp_rank_strings(pp_call *c, pp_strings strings, pp_wanted_strings wanted) {
  numbering job = number_strings(c, strings);
  finish_numbering(c, job, strings.ranges, wanted, 0);
  return job.codes;
}

static pp_call_operand order_own(pp_call *c, pp_strings strings, pp_wanted_strings wanted) {
  numbering job = number_strings(c, strings);
  finish_numbering(c, job, strings.ranges, wanted, strings.list.index);
  return (pp_call_operand){
      .array = job.codes, .name = strings.list.name, .strings = lua_gettop(c->L)};
}

pp_call_operand pp_ordered_codes(pp_call *c, pp_strings strings) {
  return order_own(c, strings, PP_ALL_STRINGS);
}

// Pushes the first of each string. False if a finaliser has changed one since its address was read.
static bool take_distinct(pp_call *c, pp_argument list, numbering job, pp_array *ranges) {
  pp_push_items(c, list.index, job.firsts, job.distinct, 0);
  pp_array items = pp_borrow(ranges->data, job.distinct, PP_UINT8, PP_CPU);
  if (!pp_copy_with_hook(c, "copy_ranges", pp_argument_at(c, lua_gettop(c->L), ""), &items))
    return false;
  const pp_byte_string *strings = ranges->data;
  for (int64_t number = 0; number < job.distinct; number++)
    if ((intptr_t)strings[number].bytes != job.work[number])
      return false;
  return true;
}

// The quick way for a long list on LuaJIT, which takes no snapshot. Null if it does not apply, or
// an item is at fault. It pushes a list or two.
static pp_array *order_compiled(pp_call *c, pp_argument list, pp_wanted_strings wanted) {
  int count = pp_compilable_length(c, list);
  if (count == 0)
    return NULL;
  numbering job = start_numbering(c, count);
  if (pp_copy_with_hook(c, "copy_addresses", list, job.codes)) {
    job.distinct = pp_number_addresses(job.codes->data, count, job.firsts, job.work);
    pp_array *ranges =
        pp_allocate_scratch(c, PP_UINT8, job.distinct * (int64_t)sizeof(pp_byte_string), PP_CPU);
    if (take_distinct(c, list, job, ranges)) {
      job.firsts = NULL;
      finish_numbering(c, job, ranges, wanted, lua_gettop(c->L));
      return job.codes;
    }
  }
  pp_release_scratch(c->context, job.kept_scratch - 1);
  return NULL;
}

pp_call_operand pp_read_ordered_codes(pp_call *c, pp_argument list, pp_wanted_strings wanted) {
  pp_array *codes = order_compiled(c, list, wanted);
  if (!codes)
    codes = order_own(c, pp_read_strings(c, list), wanted).array;
  return (pp_call_operand){.array = codes, .name = list.name, .strings = lua_gettop(c->L)};
}
