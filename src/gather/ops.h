// Results that are an array's elements in another order: by positions, by stride or by segments.
#ifndef PP_GATHER_OPS_H
#define PP_GATHER_OPS_H

#include "device/operands.h"

typedef struct {
  int base;
  int64_t width;
  bool has_default;
  pp_scalar default_value;
} pp_gather_request;

// How an error speaks of positions and of what they point at.
typedef struct {
  const char *name;
  const char *place;     // follows the element's subscript
  const char *option;    // that would allow none, or null
  const char *targets;   // "... go from 1 to 9"
  const char *no_target; // where there are none
} pp_position_words;

// Says what is wrong with element `at`.
pp_status pp_refuse_position(const pp_array *positions, int64_t at, const pp_addressing *addressing,
                             const pp_position_words *words, pp_context *context);

// Likewise for element `invalid`, if there is one. `option` is the one that would allow none.
pp_status pp_refuse_invalid_position(const pp_array *positions, const pp_addressing *addressing,
                                     int64_t invalid, const char *option, pp_context *context);

// Checks a gather from a list of `length` items, which are then moved as they are.
pp_status pp_check_gather(int64_t length, const pp_array *positions,
                          const pp_gather_request *request, pp_context *context);

pp_status pp_gather(const pp_array *a, const pp_array *positions, const pp_gather_request *request,
                    pp_array *out, pp_context *context);

// `column` counts from 0, and is below `width`.
pp_status pp_column(const pp_array *a, int64_t column, int64_t width, pp_array *out,
                    pp_context *context);

pp_status pp_expand(const pp_array *values, const pp_array *offsets, pp_array *out,
                    pp_context *context);

#endif
