#include "cpu/simd/simd.h"
#include "keys/cpu_hashing.h"
#include "set/set.h"

typedef int64_t int64s PP_VECTOR;

_Static_assert(PP_LANES(int64_t) <= PP_KEYS_IN_BUCKET, "a vector must not pass a bucket's keys");

PP_INLINE uint64_t home_of(const pp_key_table *table, int64_t ordinal) {
  return pp_hash((uint64_t)ordinal, table->seed) >> (64 - table->bits);
}

PP_INLINE uint64_t bucket_after(const pp_key_table *table, uint64_t bucket) {
  return (bucket + 1) & ((UINT64_C(1) << table->bits) - 1);
}

// 0 if the key is not there. It does not branch.
PP_INLINE uint32_t number_in(const pp_key_bucket *bucket, int64_t ordinal) {
  uint32_t matches = 1U << PP_KEYS_IN_BUCKET;
  PP_UNROLLED
  for (int lane = 0; lane < PP_KEYS_IN_BUCKET; lane += PP_LANES(int64_t))
    matches |= pp_lane_bits((pp_bytes)(*(const int64s *)(bucket->ordinals + lane) == ordinal), 8)
               << lane;
  return bucket->numbers[__builtin_ctz(matches)];
}

PP_INLINE void put(pp_key_bucket *bucket, int64_t ordinal, uint32_t number) {
  const uint32_t place = bucket->filled++;
  bucket->ordinals[place] = ordinal;
  bucket->numbers[place] = number;
}

static void rebuild(const pp_key_table *given) {
  enum { AHEAD = 16 };
  const pp_key_table table = *given;
  memset(table.buckets, 0, sizeof *table.buckets << table.bits);
  for (int64_t number = 1; number <= table.count; number++) {
    pp_prefetch_far(table.buckets +
                    home_of(&table, table.ordinals[pp_min(number + AHEAD, table.count)]));
    uint64_t at = home_of(&table, table.ordinals[number]);
    while (table.buckets[at].filled == PP_KEYS_IN_BUCKET)
      at = bucket_after(&table, at);
    put(table.buckets + at, table.ordinals[number], (uint32_t)number);
  }
}

// 0 if it is new, and the table at its capacity.
PP_INLINE uint32_t find_or_add(pp_key_table *table, uint64_t at, int64_t ordinal, int64_t row) {
  uint32_t number;
  while (!(number = number_in(table->buckets + at, ordinal)) &&
         table->buckets[at].filled == PP_KEYS_IN_BUCKET)
    at = bucket_after(table, at);
  if (number || table->count == table->capacity)
    return number;
  number = (uint32_t)++table->count;
  put(table->buckets + at, ordinal, number);
  table->ordinals[number] = ordinal;
  table->first_rows[number] = (uint32_t)row;
  return number;
}

// A bit for each of 64 numbers, set where it is 0.
PP_INLINE uint64_t zeros_among(const uint32_t *numbers) {
  uint64_t zeros = 0;
  PP_UNROLLED
  for (int lane = 0; lane < 64; lane += PP_LANES(int32_t))
    zeros |= (uint64_t)pp_lane_bits((pp_bytes)(*(const pp_int32s *)(numbers + lane) == 0), 4)
             << lane;
  return zeros;
}

// Keys that are in their home buckets are found first, with no branch, so that cache misses
// overlap.
static bool number(pp_key_table *table, const int64_t *ordinals, int64_t first_row, int64_t count,
                   uint32_t numbers[PP_KEY_BATCH]) {
  const pp_key_table before = *table;
  uint64_t homes[PP_KEY_BATCH];
  if (sizeof *before.buckets << before.bits > PP_NEAR_BYTES / 4)
    for (int64_t at = 0; at < count; at++)
      pp_prefetch_far(before.buckets + (homes[at] = home_of(&before, ordinals[at])));
  else
    for (int64_t at = 0; at < count; at++)
      homes[at] = home_of(&before, ordinals[at]);
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; at++)
    numbers[at] = number_in(before.buckets + homes[at], ordinals[at]);
  for (int64_t at = count; at % 64; at++)
    numbers[at] = UINT32_MAX;
  for (int64_t first = 0; first < count; first += 64)
    for (uint64_t missed = zeros_among(numbers + first); missed; missed &= missed - 1) {
      const int64_t at = first + __builtin_ctzll(missed);
      numbers[at] = find_or_add(table, homes[at], ordinals[at], first_row + at);
      if (!numbers[at])
        return false;
    }
  return true;
}

const pp_hashing_kernels PP_KERNEL(hashing) = {rebuild, number};
