// Open addressing with linear probing, in a table so sparse that the first probe nearly always
// hits. Nobody chooses addresses, so the hash needs no secret.
#include "strings/addresses.h"

#include <string.h>

enum { FREE = -1, SPARSENESS = 16, CACHED_CAPACITY = 1 << 13, PREFETCH_DISTANCE = 16 };

// A miss costs a wrong branch, so the slots are many, as long as clearing them costs little.
static int64_t slots_for(const pp_address_table *table, int64_t capacity) {
  return pp_max(2 * capacity, pp_min(SPARSENESS * capacity, table->expected / 2));
}

size_t pp_address_table_bytes(const pp_address_table *table, int64_t capacity) {
  return (size_t)(1 + capacity) * sizeof(int64_t) +
         (size_t)(capacity + slots_for(table, capacity)) * sizeof(int32_t);
}

static int32_t *home_slot(const pp_address_table *table, int64_t address) {
  uint64_t hash = (uint64_t)address * UINT64_C(0x9e3779b97f4a7c15);
  return table->slots + pp_multiply_high(hash, (uint64_t)table->slot_count);
}

// The one that holds the address, or else a free one.
static int32_t *find_slot(const pp_address_table *table, int32_t *slot, int64_t address) {
  while (*slot != FREE && table->addresses[*slot] != address)
    slot = slot + 1 == table->slots + table->slot_count ? table->slots : slot + 1;
  return slot;
}

void pp_move_address_table(pp_address_table *table, int64_t capacity, void *memory) {
  pp_address_table moved = *table;
  moved.capacity = capacity;
  moved.slot_count = slots_for(table, capacity);
  moved.addresses = (int64_t *)memory + 1;
  moved.addresses[FREE] = 0; // so that a hit takes only one comparison
  moved.firsts = (int32_t *)(moved.addresses + capacity);
  moved.slots = moved.firsts + capacity;
  memset(moved.slots, FREE, (size_t)moved.slot_count * sizeof *moved.slots);
  for (int32_t number = 0; number < table->distinct; number++) {
    if (number + PREFETCH_DISTANCE < table->distinct)
      __builtin_prefetch(home_slot(&moved, table->addresses[number + PREFETCH_DISTANCE]));
    int64_t address = moved.addresses[number] = table->addresses[number];
    moved.firsts[number] = table->firsts[number];
    *find_slot(&moved, home_slot(&moved, address), address) = number;
  }
  *table = moved;
}

PP_ALWAYS_INLINE void number_all(pp_address_table *shared, const int64_t *addresses, int64_t count,
                                 int32_t *numbers, bool prefetches) {
  pp_address_table table = *shared;
  for (int64_t at = 0; at < count; at++) {
    if (prefetches && at + PREFETCH_DISTANCE < count)
      __builtin_prefetch(home_slot(&table, addresses[at + PREFETCH_DISTANCE]));
    const int64_t address = addresses[at];
    int32_t *slot = home_slot(&table, address);
    if (__builtin_expect(table.addresses[*slot] != address, false)) {
      slot = find_slot(&table, slot, address);
      if (*slot == FREE) {
        table.addresses[table.distinct] = address;
        table.firsts[table.distinct] = (int32_t)(table.seen + at);
        *slot = (int32_t)table.distinct++;
      }
    }
    numbers[at] = *slot;
  }
  shared->distinct = table.distinct;
  shared->seen += count;
}

void pp_number_addresses(pp_address_table *table, const int64_t *addresses, int64_t count,
                         int32_t *numbers) {
  if (table->capacity > CACHED_CAPACITY)
    number_all(table, addresses, count, numbers, true);
  else
    number_all(table, addresses, count, numbers, false);
}
