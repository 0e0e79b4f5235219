// Keys of several columns, which become one.
#ifndef PP_KEYS_OPS_COLUMNS_H
#define PP_KEYS_OPS_COLUMNS_H

#include "keys/ops_groups.h"

typedef struct {
  const pp_array *values;
  const char *name;
  bool descending;
  int64_t code_count; // not 0 if the values are dense codes from 0, as those of strings are
} pp_key_column;

// The first column counts most.
typedef struct {
  const pp_key_column *columns;
  int count; // at least 1
} pp_keys;

// Refuses columns of different lengths or devices, and an `out` that overlaps one. Null is none.
pp_status pp_check_keys(pp_keys keys, const pp_array *out, const pp_array *second_out,
                        pp_context *context);

// One column whose order is that of the keys. It is their first, or else it goes into `words`,
// which comes in blank, and ascends.
pp_status pp_merge_columns(pp_keys keys, pp_array *words, pp_digits *merged, pp_context *context);

// Several columns need groups that have first rows.
pp_status pp_find_groups(pp_keys keys, pp_groups *groups, pp_context *context);

#endif
