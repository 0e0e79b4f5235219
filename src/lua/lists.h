// What a Lua list is, and how it becomes an array in scratch memory on the CPU.
#ifndef PP_LUA_LISTS_H
#define PP_LUA_LISTS_H

#include "lua/string_column.h"

enum {
  PP_LONGEST_LIST = 1 << 27,     // LuaJIT's limit, which stands for every Lua
  PP_SHORTEST_COMPILED_LIST = 32 // below this, C is as quick as LuaJIT's compiled loops
};

// In place of a dtype: whichever the list's items call for.
#define PP_OWN_DTYPE ((pp_dtype)PP_DTYPE_COUNT)

// What a list holds.
typedef struct {
  int64_t length, numbers, booleans;
  int kinds;             // PP_LUA_INTEGERS and its like
  bool has_wide_integer; // a boxed one, or a Lua integer beyond 2^53
  bool has_huge_value;   // from 2^63 up
} pp_survey;

// Counts one more item.
void pp_survey_item(pp_call *c, int index, pp_survey *survey);

// Raises an error for anything but a table whose keys are 1 to n.
pp_survey pp_survey_list(pp_call *c, pp_argument list);

pp_dtype pp_surveyed_dtype(const pp_survey *survey);

// The Lua type of a list's first item; LUA_TNONE if it is no table.
int pp_first_item_type(pp_call *c, pp_argument list);

// These two take the stack index of a list or of a string column. `index` counts from 0.
int64_t pp_item_count(pp_call *c, int list);
void pp_push_item(pp_call *c, int list, int64_t index);

// The length of a string column, or of a list, which this checks as pp_survey_list does.
int64_t pp_checked_item_count(pp_call *c, pp_argument data);

// Raises an error for a result that is too long for a list.
void pp_check_list_length(pp_call *c, int64_t length);

// Pushes an empty list with room for that many items.
void pp_push_list(pp_call *c, int length);

// For a string column, pushes a list of its pieces. Anything else is given back as it is.
pp_argument pp_as_list(pp_call *c, pp_argument data);

// Item `index`, from 0, as pp_integer reads it.
int64_t pp_integer_item(pp_call *c, pp_argument list, int index, int64_t min, int64_t max);

// Raises an error for item `index`, from 0, which is on top of the stack.
_Noreturn void pp_refuse_item(pp_call *c, pp_argument list, int64_t index, const char *cause);

// Raises an error for item `index`, from 0, which is below the one before it.
_Noreturn void pp_refuse_descent(pp_call *c, pp_argument list, int index);

// The length of a list that is worth a compiled loop, and has no key that such a loop would miss.
// The loop has yet to find that there is no hole. For anything else it is 0.
int pp_compilable_length(pp_call *c, pp_argument list);

// Calls a hook of lua/parprim/ffi/lists.lua that fills the array. False if an item stopped it.
bool pp_copy_with_hook(pp_call *c, const char *hook, pp_argument list, const pp_array *array);

// The quick way for a long list on LuaJIT. Null if it does not apply, or an item is at fault.
pp_array *pp_read_compiled(pp_call *c, pp_argument list, pp_dtype dtype);

typedef struct {
  pp_dtype dtype;  // of the array that is made; it may be PP_OWN_DTYPE
  pp_dtype beside; // that of the array that the items are used with
  pp_rounding rounding;
  bool is_ordered; // see pp_to_operand
} pp_reading;

pp_call_operand pp_read_list_as(pp_call *c, pp_argument list, pp_reading reading);

// Each item is checked as a store is.
static inline pp_call_operand pp_read_list(pp_call *c, pp_argument list, pp_dtype dtype) {
  return pp_read_list_as(c, list, (pp_reading){dtype, dtype, PP_EXACT, false});
}

#endif
