// The route from strings to int32 codes that sort as they do. The distinct strings
// are found first, and only those are compared.
#ifndef PP_LUA_STRING_ORDER_H
#define PP_LUA_STRING_ORDER_H

#include "lua/strings.h"
#include "strings/order.h"

// The operand's `strings` are the distinct ones, ascending, and each code is an index among them.
// They are a list or a column, whose pp_item_count is the number of codes. Strings that are not
// wanted may be left out: they then share one code beyond the others.
pp_call_operand pp_read_ordered_codes(pp_call *c, pp_argument list, pp_wanted_strings wanted);

// Such codes alone, which makes no garbage. It uses up the ranges.
pp_array *pp_rank_strings(pp_call *c, pp_strings strings, pp_wanted_strings wanted);

#endif
