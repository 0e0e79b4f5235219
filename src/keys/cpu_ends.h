// Each bin's first row, or its last.
#ifndef PP_KEYS_CPU_ENDS_H
#define PP_KEYS_CPU_ENDS_H

#include "keys/keys.h"

// As the backend's fold_bins, for those two ops.
pp_status pp_cpu_find_ends(const pp_bin_codes *bins, const pp_bin_fold *fold, int64_t *rows,
                           int64_t *counts, int64_t *invalid, pp_error *error);

#endif
