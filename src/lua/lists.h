// What a Lua list is, and how it becomes an array in scratch memory on the CPU.
#ifndef PP_LUA_LISTS_H
#define PP_LUA_LISTS_H

#include "lua/arguments.h"

enum {
  PP_LONGEST_LIST = 1 << 27,     // LuaJIT's limit, which stands for every Lua
  PP_SHORTEST_COMPILED_LIST = 32 // below this, C is as quick as LuaJIT's compiled loops
};

// In place of a dtype: whichever the list's items call for.
#define PP_OWN_DTYPE ((pp_dtype)PP_DTYPE_COUNT)

// What a list holds.
typedef struct {
  int64_t length, numbers, booleans, lua_integers;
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

// Item `index`, from 0, as pp_integer reads it.
int64_t pp_integer_item(pp_call *c, pp_argument list, int index, int64_t min, int64_t max);

// Raises an error for item `index`, from 0, which is on top of the stack.
_Noreturn void pp_refuse_item(pp_call *c, pp_argument list, int64_t index, const char *cause);

// The length of a list that is worth a compiled loop, and has no key that such a loop would miss.
// The loop has yet to find that there is no hole. For anything else it is 0.
int pp_compilable_length(pp_call *c, pp_argument list);

// Calls a hook of lua/parprim/ffi/lists.lua that fills the array. False if an item stopped it.
bool pp_copy_with_hook(pp_call *c, const char *hook, pp_argument list, const pp_array *array);

// The quick way for a long list on LuaJIT. Null if it does not apply, or an item is at fault.
pp_array *pp_read_compiled(pp_call *c, pp_argument list, pp_dtype dtype);

// Each item is checked as a store is.
pp_call_operand pp_read_list(pp_call *c, pp_argument list, pp_dtype dtype);

// A list's number that the array cannot hold, and has 0 in place of.
typedef struct {
  int64_t index;
  pp_scalar value;
} pp_outlier;

typedef struct {
  pp_outlier *items;
  int64_t count;
} pp_outliers;

// Numbers that are to be compared exactly with those of `dtype`. If no one dtype holds them all,
// the outliers are those that equal nothing in `dtype`.
pp_call_operand pp_read_comparable(pp_call *c, pp_argument list, pp_dtype dtype,
                                   pp_outliers *outliers);

#endif
