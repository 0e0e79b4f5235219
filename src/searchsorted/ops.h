#ifndef PP_SEARCHSORTED_OPS_H
#define PP_SEARCHSORTED_OPS_H

#include "device/operands.h"

pp_status pp_searchsorted(const pp_array *sorted, const pp_array *values, pp_insertion_rule rule,
                          pp_array *out, pp_context *context);

pp_status pp_searchsorted_one(const pp_array *sorted, pp_scalar value, pp_insertion_rule rule,
                              int64_t *position, pp_context *context);

// The index of the first string that is below the one before it, or -1.
int64_t pp_first_descent_of_strings(const pp_byte_string *strings, int64_t count);

// Each value is searched for once, and each code, which is an index among them, gets its position.
typedef struct {
  const pp_byte_string *sorted, *values;
  const int32_t *codes;
  int64_t sorted_count, value_count, code_count;
  bool do_values_ascend;
} pp_string_search;

// Strings are searched on the CPU. An `out` elsewhere gets a copy of the positions.
pp_status pp_searchsorted_strings(const pp_string_search *search, pp_insertion_rule rule,
                                  pp_array *out, pp_context *context);

#endif
