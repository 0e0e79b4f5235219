// Stable orderings.
#ifndef PP_SORT_OPS_H
#define PP_SORT_OPS_H

#include "device/operands.h"
#include "device/positions.h"

typedef struct {
  const pp_array *a;
  pp_segments segments;
  bool descending;
  int base;
} pp_sort_request;

pp_status pp_sort(const pp_sort_request *request, pp_array *out, pp_context *context);

pp_status pp_argsort(const pp_sort_request *request, pp_array *out, pp_context *context);

// `out_offsets` is null just for a whole array.
pp_status pp_topk(const pp_sort_request *request, int64_t k, pp_array *out, pp_array *out_positions,
                  pp_array *out_offsets, pp_context *context);

// Refuses an array that is not in the order that pp_sort gives, and names the first place at fault.
pp_status pp_check_ascending(const pp_array *array, const char *name, pp_context *context);

// Prepares a result that holds `length` positions of the request's array.
pp_status pp_prepare_order(const pp_sort_request *request, int64_t length, pp_positions *positions,
                           pp_context *context);

#endif
