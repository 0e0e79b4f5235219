// Strings, in a list or a string column, as ranges of bytes and as codes that tell which are equal.
// Codes that also sort as the strings do come from lua/string_order.h.
#ifndef PP_LUA_STRINGS_H
#define PP_LUA_STRINGS_H

#include "lua/items.h"
#include "strings/dictionary.h"

// Lua 5.1 and LuaJIT compare all strings by address, so there the address is a ready-made code.
// Later Luas may hold several copies of a string, even of a short one.
enum { PP_IS_ADDRESS_A_CODE = LUA_VERSION_NUM == 501 };

// Whether some data is a list of strings or a string column, if it is anything valid.
static inline bool pp_holds_strings(pp_call *c, pp_argument data) {
  return data.type == LUA_TTABLE ? pp_first_item_type(c, data) == LUA_TSTRING
                                 : pp_to_string_column(c, data) != NULL;
}

typedef struct {
  pp_argument list; // a column, or a list that nobody else can change: it keeps the bytes alive
  int64_t count;
  pp_array *ranges;               // scratch that holds a pp_byte_string for each item of a list
  const pp_string_column *column; // null for a list
} pp_strings;

// Of a column, or of a snapshot of a list.
pp_strings pp_read_strings(pp_call *c, pp_argument data);

// Of a column, or of a list that is already the call's own.
pp_strings pp_read_own_strings(pp_call *c, pp_argument data);

// The compiled loop of those two, for LuaJIT. False if an item is no string.
bool pp_copy_ranges(pp_call *c, pp_argument list, int64_t count, pp_byte_string *ranges);

// Gives a column ranges too: of its pieces at `indices`, or for null of all.
void pp_make_ranges(pp_call *c, pp_strings *strings, const int32_t *indices, int64_t count);

// As pp_read_own_strings, and a column has all its ranges too.
static inline pp_strings pp_read_ranges(pp_call *c, pp_argument data) {
  pp_strings strings = pp_read_own_strings(c, data);
  pp_make_ranges(c, &strings, NULL, strings.count);
  return strings;
}

// Comes between the last allocation from Lua and the reading of their bytes.
static inline void pp_check_strings_alive(pp_call *c, pp_strings strings) {
  if (strings.column)
    pp_live_pieces(c, strings.column);
}

// Fills a new dictionary, and gives each string's number in int32 `codes`.
void pp_number_by_bytes(pp_call *c, pp_strings strings, pp_dictionary *dictionary,
                        const pp_array *codes);

// How some keys got their codes. All zeros stand for no keys.
typedef struct {
  bool is_by_address;
  pp_dictionary dictionary;       // if not
  const pp_string_column *column; // whose bytes that borrows, or null
} pp_string_keys;

// Codes that only tell which strings are equal, and that no result turns back into strings.
// `values` are those that will be looked up among them.
pp_call_operand pp_key_codes(pp_call *c, pp_argument data, pp_argument values,
                             pp_string_keys *keys);

// Likewise for a set. They hold for as long as the dictionary's memory lives, and the first of each
// string in the operand's `strings`, which is a list: of all the keys, or of the distinct ones.
pp_call_operand pp_lasting_key_codes(pp_call *c, pp_argument data, pp_string_keys *keys);

// A string gets the code of the key that it equals, or else one that no key has.
pp_call_operand pp_codes_among_keys(pp_call *c, pp_argument data, const pp_string_keys *keys);
int64_t pp_code_among_keys(pp_call *c, pp_argument string, const pp_string_keys *keys);

#endif
