// The route from a list of strings to int64 codes, which every primitive can work on.
#ifndef PP_LUA_STRINGS_H
#define PP_LUA_STRINGS_H

#include "lua/items.h"
#include "strings/order.h"

// Whether some data is a list of strings, if it is anything valid.
static inline bool pp_is_string_list(pp_call *c, pp_argument data) {
  return data.type == LUA_TTABLE && pp_first_item_type(c, data) == LUA_TSTRING;
}

typedef struct {
  pp_argument list; // a list that nobody else can change, and so keeps the bytes alive
  int64_t count;
  pp_array *ranges; // scratch that holds a pp_byte_string for each
} pp_strings;

// Of a snapshot of the list.
pp_strings pp_read_strings(pp_call *c, pp_argument list);

// Of a list that is already the call's own.
pp_strings pp_read_own_strings(pp_call *c, pp_argument list);

// Appends the second list to the first, so that both get their codes from one numbering.
pp_strings pp_join_strings(pp_call *c, pp_strings first, pp_strings second);

// The operand's `strings` are the distinct ones, ascending, and each code is an index among them.
// So codes sort as the strings do, and that list's length is the number of codes.
pp_call_operand pp_ordered_codes(pp_call *c, pp_strings strings);

// Likewise from the caller's list, which is quicker. Strings that are not wanted may be left out:
// they then share one code beyond the others.
pp_call_operand pp_read_ordered_codes(pp_call *c, pp_argument list, pp_wanted_strings wanted);

// Such codes alone, which makes no garbage.
pp_array *pp_rank_strings(pp_call *c, pp_strings strings, pp_wanted_strings wanted);

// The memory of a pp_dictionary. Null pointers stand for no keys.
typedef struct {
  pp_array *ranges, *slots;
} pp_string_keys;

// Each code is the index of the first string that equals its own.
pp_call_operand pp_distinct_codes(pp_call *c, pp_argument list, pp_string_keys *keys);

// Codes that only tell which strings are equal, and that no result turns back into strings. With
// `are_kept`, they hold for as long as the memory in `keys` lives, and the first of each string in
// the operand's `strings`.
pp_call_operand pp_key_codes(pp_call *c, pp_argument list, bool are_kept, pp_string_keys *keys);

// A string gets the code of the key that it equals, or else one that no key has.
pp_call_operand pp_codes_among_keys(pp_call *c, pp_argument list, pp_string_keys keys);
int64_t pp_code_among_keys(pp_call *c, pp_argument string, pp_string_keys keys);

#endif
