// Reads keys: one column, or a list of any number of them.
#ifndef PP_KEYS_LUA_COLUMNS_H
#define PP_KEYS_LUA_COLUMNS_H

#include "keys/ops_columns.h"
#include "lua/results.h"

// Whether keys are a list of columns, and not one column.
static inline bool pp_is_column_list(pp_call *c, pp_argument keys) {
  int type = pp_first_item_type(c, keys);
  return type == LUA_TTABLE || type == LUA_TUSERDATA;
}

typedef struct {
  pp_keys keys;
  pp_key_column only;          // unless they came as a list of columns
  struct pp_held_column *held; // null unless they did
  int holder;                  // the stack index of a table that keeps those alive
} pp_columns;

// One column, as pp_sortable_input has read it.
pp_key_column pp_key_column_of(pp_call *c, const pp_array *input, const char *name);

// A list that is the only column is read as `list_dtype`. `descending` may be nil. Read `out`
// first.
void pp_read_columns(pp_call *c, pp_argument keys, pp_dtype list_dtype, pp_argument descending,
                     pp_columns *columns);

// Keys beside the option `bins`.
pp_bin_codes pp_read_bins_input(pp_call *c, pp_argument keys, pp_argument count, int base);

// Takes the place of pp_ready.
pp_context *pp_columns_ready(pp_call *c, const pp_columns *columns);

// Blank groups for these columns, which last until the call ends.
pp_groups pp_groups_for(pp_call *c, const pp_columns *columns, int base);

// For a list of columns: pushes a list of each one's values in the groups' first rows.
pp_status pp_push_distinct_columns(pp_call *c, const pp_columns *columns, const pp_groups *groups);

// Frees the call's own copies now, as they would otherwise wait for the collector.
void pp_release_columns(pp_call *c, const pp_columns *columns);

// Pushes scratch as the call gives its results: as an array, which takes over the memory, or as a
// list. It holds elements of `like`, unless that is null.
void pp_push_found(pp_call *c, pp_array *found, const pp_call_operand *like);

#endif
