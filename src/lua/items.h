// Makes Lua lists: of an array's elements, or of another list's items, which may be anything.
#ifndef PP_LUA_ITEMS_H
#define PP_LUA_ITEMS_H

#include "lua/lists.h"

// The array itself if it is on the CPU, or else a copy in scratch memory.
const pp_array *pp_on_cpu(pp_call *c, const pp_call_operand *operand);

typedef enum { PP_AS_VALUES, PP_AS_INTEGERS_IF_WHOLE, PP_AS_DECIMALS } pp_list_form;

void pp_push_elements(pp_call *c, const pp_call_operand *operand, pp_list_form form);

// Pushes a copy of a list, so that nothing which happens to the list matters any more.
pp_argument pp_push_snapshot(pp_call *c, pp_argument list);

// Likewise, but writes over the list at the stack index `spare`, unless that is 0 or it is longer.
pp_argument pp_push_snapshot_over(pp_call *c, pp_argument list, int spare);

// Copies the items of one list over those of another.
void pp_overwrite_list(pp_call *c, int from, int to);

// Pushes a list of the items at `indices`, which count from 0, of a list or a string column. A
// negative one gives `otherwise`, which is a stack index, or 0 for nil.
void pp_push_items(pp_call *c, int list, const int32_t *indices, int64_t count, int otherwise);

// Likewise, but writes them over the items of the list at `to`, and has no `otherwise`.
void pp_write_items(pp_call *c, int list, const int32_t *indices, int64_t count, int to);

// As pp_push_items for checked positions, of any dtype on any device, of rows of `width` items.
void pp_push_rows(pp_call *c, int list, const pp_call_operand *positions, int base, int64_t width,
                  int otherwise);

#endif
