// Rows counted and collected by their bins.
#ifndef PP_KEYS_OPS_BINS_H
#define PP_KEYS_OPS_BINS_H

#include "device/operands.h"

// Codes from `base` on, in `count` bins.
static inline pp_bin_codes pp_bins_of(const pp_array *codes, int base, int64_t count) {
  return (pp_bin_codes){codes, {count, base, false}};
}

// Says what is wrong with that code, unless `invalid` is PP_ALL_VALID.
pp_status pp_refuse_code(const pp_bin_codes *bins, int64_t invalid, pp_context *context);

// `counts` is int64, with an element for each bin.
pp_status pp_count_bins(const pp_bin_codes *bins, const pp_array *counts, pp_context *context);

// The rows' positions, from the bins' base, bin after bin; and the bins' offsets among those.
pp_status pp_group_by_bins(const pp_bin_codes *bins, pp_array *order, pp_array *offsets,
                           pp_context *context);

#endif
