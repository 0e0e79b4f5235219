// Membership among numbers. Strings get here as codes.
#ifndef PP_SET_OPS_H
#define PP_SET_OPS_H

#include "device/operands.h"

typedef enum { PP_SEARCH_AUTO, PP_SEARCH_HASH, PP_SEARCH_LINEAR } pp_search_method;

// The same for the whole process, and secret, so that nobody can choose keys that collide.
uint64_t pp_hash_seed(void);

// `set` comes in zeroed, and owns nothing after a failure.
pp_status pp_set_build(pp_set *set, const pp_array *keys, pp_context *context);
void pp_set_release(pp_set *set);
size_t pp_set_bytes(const pp_set *set);

// A set for this call alone, whose memory is scratch. Its keys may be bools.
pp_status pp_build_scratch_set(pp_set *set, const pp_array *keys, pp_context *context);

pp_status pp_set_contains(const pp_set *set, const pp_array *values, pp_array *found,
                          pp_context *context);
pp_status pp_set_find(const pp_set *set, const pp_array *values, int base, pp_array *positions,
                      pp_context *context);

// The first position of one number, from 0, or -1.
pp_status pp_set_find_one(const pp_set *set, pp_scalar value, int64_t *position,
                          pp_context *context);

// Replaces PP_SEARCH_AUTO by the method used. `counts` may be null.
pp_status pp_isin(const pp_array *values, const pp_array *keys, pp_search_method *method,
                  pp_search_counts *counts, pp_array *found, pp_context *context);

#endif
