// argsort, unique, factorize and group.
#ifndef PP_KEYS_OPS_H
#define PP_KEYS_OPS_H

#include "keys/ops_columns.h"

pp_status pp_argsort_keys(pp_keys keys, pp_segments segments, int base, pp_array *out,
                          pp_context *context);

// `length` gets the results' length, as an `out` may be longer.
pp_status pp_unique(const pp_key_column *a, pp_array *values, pp_array *counts, int64_t *length,
                    pp_context *context);

// Each of these has two steps, and only the second writes to the results. `groups` is as
// pp_find_groups takes it, and `distinct` is null if that has first rows. An `out` may be longer,
// but for the first result.
pp_status pp_factorize(pp_keys keys, pp_groups *groups, const pp_array *codes,
                       const pp_array *distinct, pp_context *context);
pp_status pp_deliver_codes(const pp_groups *groups, pp_array *codes, pp_array *distinct,
                           pp_context *context);

pp_status pp_group(pp_keys keys, pp_groups *groups, const pp_array *order, const pp_array *offsets,
                   const pp_array *distinct, pp_context *context);
pp_status pp_deliver_groups(const pp_groups *groups, pp_array *order, pp_array *offsets,
                            pp_array *distinct, pp_context *context);

#endif
