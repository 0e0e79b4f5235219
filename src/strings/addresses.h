// Tells equal strings by their addresses, where the host keeps one copy of each. They get numbers
// from 0, in the order that they first come.
#ifndef PP_STRINGS_ADDRESSES_H
#define PP_STRINGS_ADDRESSES_H

#include "core/common.h"

// It starts as zeros but for `expected`, and borrows its memory.
typedef struct {
  int64_t expected;   // the addresses that it will see, with repeats: fewer than 2^31
  int64_t *addresses; // by number
  int32_t *firsts;    // how many were seen before each
  int32_t *slots;     // each holds a number
  int64_t distinct, capacity, slot_count, seen;
} pp_address_table;

size_t pp_address_table_bytes(const pp_address_table *table, int64_t capacity);

// Moves the table to new memory, for at least as many addresses as it has.
void pp_move_address_table(pp_address_table *table, int64_t capacity, void *memory);

// The table must have room for all of them. None is null.
void pp_number_addresses(pp_address_table *table, const int64_t *addresses, int64_t count,
                         int32_t *numbers);

#endif
