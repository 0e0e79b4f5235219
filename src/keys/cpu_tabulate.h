// Both ways to tabulate go in the same steps. Each slice of the rows gets numbers of its own for
// its keys, and notes their first rows. The keys are ranked, and those numbers replaced by ranks.
#ifndef PP_KEYS_CPU_TABULATE_H
#define PP_KEYS_CPU_TABULATE_H

#include "keys/cpu.h"

// Gives a blank array memory for the indices of `count` first rows.
pp_status pp_allocate_firsts(pp_array *firsts, int64_t count, pp_error *error);

// Replaces each code by its entry in its slice's table. The tables are `stride` entries apart.
void pp_renumber_codes(const pp_array *codes, int slices, const uint32_t *tables, int64_t stride);

pp_status pp_tabulate_directly(const pp_tabulation *request, const pp_array *codes,
                               pp_array *firsts, pp_error *error);

#endif
