// Tells equal strings by their addresses, where the host keeps one copy of each.
#ifndef PP_STRINGS_ADDRESSES_H
#define PP_STRINGS_ADDRESSES_H

#include "core/common.h"

enum { PP_ADDRESS_WORDS = 2 }; // of work space, for each address

// Replaces each of fewer than 2^31 addresses by a number from 0, in the order that they first come,
// and gives the count of numbers. Each one's first index is left in `firsts`, and its address at
// the start of `work`.
int64_t pp_number_addresses(int64_t *addresses, int64_t count, int32_t *firsts, int64_t *work);

#endif
