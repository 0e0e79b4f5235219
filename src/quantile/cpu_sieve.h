// Finds a few quantiles of a long segment in one pass, by the idea of Floyd and Rivest. A sample
// gives bounds that almost surely hold each quantile, and only the elements between them are kept.
#ifndef PP_QUANTILE_CPU_SIEVE_H
#define PP_QUANTILE_CPU_SIEVE_H

#include "quantile/cpu_select.h"

// False if the method does not suit, or the sample has misled it. The elements stay as they are,
// and only half of the room for keys is used.
bool pp_sieve_quantiles(const pp_selection *selection);

#endif
