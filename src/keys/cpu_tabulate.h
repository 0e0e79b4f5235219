// What the two ways to tabulate share: a direct table, and a hash table.
#ifndef PP_KEYS_CPU_TABULATE_H
#define PP_KEYS_CPU_TABULATE_H

#include "keys/cpu.h"

// Gives a blank array memory for the indices of `count` first rows.
pp_status pp_allocate_firsts(pp_array *firsts, int64_t count, pp_error *error);

pp_status pp_tabulate_directly(const pp_tabulation *request, const pp_array *codes,
                               pp_array *firsts, pp_error *error);

#endif
