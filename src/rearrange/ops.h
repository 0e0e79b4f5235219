// concat, reverse, transpose and permutation.
#ifndef PP_REARRANGE_OPS_H
#define PP_REARRANGE_OPS_H

#include "device/operands.h"

// A concatenation, as its parts are added. It starts with the dtype and device that all must have,
// and with tables that are long enough and have no parts yet.
typedef struct {
  pp_parts parts;
  pp_dtype dtype;
  int device;
  int64_t model; // the index of the part that gave the dtype and device
} pp_concatenation;

// How an error speaks of the part with that index, from 0.
pp_text pp_part_name(int64_t index);

pp_status pp_add_part(pp_concatenation *all, const pp_array *part, const pp_array *out,
                      pp_context *context);

pp_status pp_concat(const pp_concatenation *all, pp_array *out, pp_context *context);

pp_status pp_reverse(const pp_array *a, pp_array *out, pp_context *context);

pp_status pp_transpose_rows(const pp_array *a, int64_t width, pp_array *out, pp_context *context);

pp_status pp_permutation(int64_t length, uint64_t seed, int base, int device, pp_array *out,
                         pp_context *context);

#endif
