// A loop only marks the strings that it leaves. If it listed them, its loads might wait for the
// list's stores, whose addresses depend on the loads before.
#include "strings/probes.h"

#include "cpu/simd/compress.h"

enum { GROUP = 32, LANES = PP_LANES(uint64_t), KEY_BYTES = sizeof(pp_string_key) };
_Static_assert(PP_PROBE_BATCH % GROUP == 0 && GROUP % LANES == 0, "groups must be whole");

typedef pp_uint64s words;

// Of the first `count` marks, a bit each.
static int list_places(const uint32_t *marks, int count, uint32_t *places) {
  int left = 0;
  for (int first = 0; first < count; first += GROUP, marks++) {
    const uint32_t own = count - first < GROUP ? *marks & ~(UINT32_MAX << (count - first)) : *marks;
    if (own)
      left += pp_compress_indices(places + left, (uint64_t)first, own, sizeof *places);
  }
  return left;
}

// The mask for each length. A piece's key is its 16 bytes of text, with the last set to all ones,
// and then masked: that keeps the piece's own bytes, and puts its length in the last. The final
// mask marks a piece that is left to the caller.
#define ONES(bytes) ((UINT64_C(1) << 4 * (bytes) << 4 * (bytes)) - 1)
#define MASK(length)                                                                               \
  {                                                                                                \
    ONES((length) < 8 ? (length) : 8), ONES((length) < 8 ? 0 : (length)-8) | (uint64_t)(length)    \
                                                                                 << 56             \
  }
static const pp_string_key masks[KEY_BYTES + 1] = {
    MASK(0), MASK(1),  MASK(2),  MASK(3),  MASK(4),  MASK(5),  MASK(6),  MASK(7),        MASK(8),
    MASK(9), MASK(10), MASK(11), MASK(12), MASK(13), MASK(14), MASK(15), {0, UINT64_MAX}};

// pp_home_of_hash of pp_hash_of_short.
PP_INLINE words homes_of(const pp_string_table *table, words low, words high) {
  low += table->secret.low, high += table->secret.high;
  const words hash = pp_multiply_wide(low, high >> 32) + pp_multiply_wide(high, low >> 32);
  const words mixed = pp_multiply_wide_by(hash ^ hash >> 32, PP_HASH_MIXER);
  return pp_multiply_wide_by(mixed, table->slot_count) >> 32;
}

// Of up to a vector of pieces. Gives a bit for each that it leaves.
PP_INLINE uint32_t make_vector(const pp_string_table *table, const pp_pieces *pieces,
                               const uint64_t *word, int count, pp_probes *batch, int at) {
  const uint64_t last_start = (uint64_t)pieces->text_length - KEY_BYTES;
  const char *bytes[LANES], *mask[LANES];
  PP_UNROLLED
  for (int lane = 0; lane < LANES; lane++) {
    const uint64_t piece = lane < count ? word[lane * pieces->stride] : 0, start = (uint32_t)piece;
    bytes[lane] = mask[lane] = (const char *)(masks + KEY_BYTES);
    if (__builtin_expect(start <= last_start, true)) {
      bytes[lane] = pieces->text + start;
      mask[lane] =
          (const char *)(masks + pp_min((int64_t)(piece >> PP_USUAL_START_BITS), KEY_BYTES));
    }
  }
  words low, high, low_mask, high_mask;
  pp_load_word_pairs(bytes, &low, &high);
  pp_load_word_pairs(mask, &low_mask, &high_mask);
  *(words *)(batch->lows + at) = low &= low_mask;
  *(words *)(batch->highs + at) = high = (high | ~ONES(7)) & high_mask;
  *(words *)(batch->homes + at) = homes_of(table, low, high);
  return pp_lane_bits((pp_bytes)(high_mask == UINT64_MAX), 8);
}

static int make_keys(const pp_string_table *table, const pp_pieces *pieces, int64_t first,
                     int count, pp_probes *restrict batch) {
  const pp_string_table own = *table;
  const pp_pieces from = *pieces;
  const uint64_t *word = from.words + first * from.stride;
  uint32_t marks[PP_PROBE_BATCH / GROUP] = {0};
  int at = 0;
  for (; at + LANES <= count; at += LANES) {
    pp_prefetch_pieces(from, first + at, LANES, PP_PROBE_BATCH);
    marks[(unsigned)at / GROUP] |=
        make_vector(&own, &from, word + at * from.stride, LANES, batch, at) << (unsigned)at % GROUP;
  }
  if (at < count)
    marks[at / GROUP] |= make_vector(&own, &from, word + at * from.stride, count - at, batch, at)
                         << at % GROUP;
  return list_places(marks, count, batch->left);
}

// Gives a bit for each of a vector of strings whose key is not that of its number.
PP_INLINE uint32_t compare_vector(const pp_string_key *keys, const int32_t *numbers, int count,
                                  const pp_probes *batch, int at) {
  const char *found[LANES];
  PP_UNROLLED
  for (int lane = 0; lane < LANES; lane++)
    found[lane] = (const char *)(keys + numbers[at + (lane < count ? lane : 0)]);
  words low, high;
  pp_load_word_pairs(found, &low, &high);
  low ^= *(const words *)(batch->lows + at);
  high ^= *(const words *)(batch->highs + at);
  return pp_lane_bits((pp_bytes)((low | high) != 0), 8);
}

static int probe_homes(const pp_string_table *table, int count, pp_probes *restrict batch,
                       int32_t *restrict numbers) {
  const pp_string_table own = *table;
#pragma GCC unroll 4
  for (int at = 0; at < count; at++)
    numbers[at] = own.slots[batch->homes[at]];
  uint32_t marks[PP_PROBE_BATCH / GROUP] = {0};
  int at = 0;
  for (; at + GROUP <= count; at += GROUP) {
    uint32_t group = 0;
    PP_UNROLLED
    for (int lane = 0; lane < GROUP; lane += LANES)
      group |= compare_vector(own.keys, numbers, LANES, batch, at + lane) << lane;
    marks[at / GROUP] = group;
  }
  for (; at < count; at += LANES)
    marks[at / GROUP] |= compare_vector(own.keys, numbers, count - at, batch, at) << at % GROUP;
  return list_places(marks, count, batch->left);
}

const pp_probe_kernels PP_KERNEL(probes) = {make_keys, probe_homes};
