// A list of strings as ranges of bytes, and as int64 codes that tell which are equal. Those that
// also sort as the strings do come from lua/string_order.h.
#ifndef PP_LUA_STRINGS_H
#define PP_LUA_STRINGS_H

#include "lua/items.h"

// Lua 5.1 and LuaJIT compare all strings by address, so there the address is a ready-made code.
// Later Luas may hold several copies of a string, even of a short one.
enum { PP_IS_ADDRESS_A_CODE = LUA_VERSION_NUM == 501 };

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

// The compiled loop of those two, for LuaJIT. False if an item is no string.
bool pp_copy_ranges(pp_call *c, pp_argument list, int64_t count, pp_byte_string *ranges);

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
