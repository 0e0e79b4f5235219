#ifndef PP_SORT_CPU_STRINGS_H
#define PP_SORT_CPU_STRINGS_H

#include "core/status.h"

// Gives each string the count of those that are below it in the order of bytes, so that sorting
// those numbers sorts the strings. There are fewer than 2^31.
pp_status pp_string_sort_keys(const pp_byte_string *strings, int64_t count, int64_t *ordinals,
                              pp_error *error);

#endif
