// A hash table that numbers keys from 1, in the order that it meets them.
#ifndef PP_KEYS_CPU_HASHING_H
#define PP_KEYS_CPU_HASHING_H

#include "core/memory.h"
#include "keys/cpu.h"

enum { PP_KEYS_IN_BUCKET = 4 };

// One cache line. It fills from the front.
typedef struct {
  _Alignas(PP_CACHE_LINE) int64_t ordinals[PP_KEYS_IN_BUCKET];
  uint32_t numbers[PP_KEYS_IN_BUCKET + 1]; // 0 where free, and always last
  uint32_t filled;
} pp_key_bucket;

// A key is in the first bucket that had room, from the one that its hash's top `bits` bits name.
typedef struct {
  pp_key_bucket *buckets;
  int bits;
  uint64_t seed;
  int64_t count, capacity; // of keys; the buckets hold more
  int64_t *ordinals;       // by number
  uint32_t *first_rows;    // likewise
} pp_key_table;

typedef struct {
  // Clears the buckets, and puts in the keys that have numbers.
  void (*rebuild)(const pp_key_table *table);
  // Numbers up to a batch of rows. False, with that unfinished, once the table is at its capacity.
  bool (*number)(pp_key_table *table, const int64_t *ordinals, int64_t first_row, int64_t count,
                 uint32_t numbers[PP_KEY_BATCH]);
} pp_hashing_kernels;

#endif
