// reduce, argmin and argmax, scan and offsets. `offsets` may be null, for the whole array.
#ifndef PP_REDUCE_OPS_H
#define PP_REDUCE_OPS_H

#include "device/operands.h"

// The operators' names, in the order of pp_fold and ending with null.
extern const char *const pp_fold_names[];

// The dtype of a reduction, and by default of a scan. Bit operations take floats as int64.
pp_dtype pp_reduced_dtype(pp_fold op, pp_dtype dtype);

// `empty` is null, or the min or max of nothing. Without it that has no value: `found` is false.
pp_status pp_reduce_whole(pp_fold op, const pp_scalar *empty, const pp_array *a, pp_scalar *value,
                          bool *found, pp_error *error);

pp_status pp_reduce_segments(pp_fold op, const pp_scalar *empty, const pp_array *a,
                             const pp_array *offsets, pp_array *out, pp_error *error);

// The index, from 0, of the first minimum or maximum; -1 if there are no elements.
pp_status pp_locate_whole(pp_fold op, const pp_array *a, int64_t *index, pp_error *error);

pp_status pp_locate_segments(pp_fold op, const pp_array *a, const pp_array *offsets, int base,
                             pp_array *out, pp_error *error);

typedef struct {
  pp_fold op;
  bool is_exclusive;
  pp_dtype dtype;        // of the result
  const pp_scalar *init; // null for the identity
} pp_scan_request;

pp_status pp_scan(const pp_scan_request *request, const pp_array *a, const pp_array *offsets,
                  pp_array *out, pp_error *error);

pp_status pp_offsets_of_lengths(const pp_array *lengths, pp_array *out, pp_error *error);

#endif
