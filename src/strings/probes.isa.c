// A loop only flags the strings that it leaves. If it listed them, its loads might wait for the
// list's stores, whose addresses depend on the loads before.
#include "strings/probes.h"

#include "cpu/simd/compress.h"

enum { GROUP = 32, STEP = 8, KEY_BYTES = sizeof(pp_string_key) };

typedef uint64_t key_vector __attribute__((vector_size(KEY_BYTES), aligned(1), may_alias));

// Of the words that are not 0. They have room for whole groups.
static int list_places(int32_t *flags, int count, uint32_t *places) {
  int left = 0;
  memset(flags + count, 0, (size_t)(-count & (GROUP - 1)) * sizeof *flags);
  for (int first = 0; first < count; first += GROUP) {
    uint32_t clear = 0;
    for (int lane = 0; lane < GROUP; lane += PP_LANES(int32_t))
      clear |= pp_lane_bits((pp_bytes)(*(const pp_int32s *)(flags + first + lane) == 0), 4) << lane;
    if (~clear)
      left += pp_compress_indices(places + left, (uint64_t)first, ~clear, sizeof *places);
  }
  return left;
}

PP_INLINE void hash_keys(pp_string_table table, const uint32_t *lengths, int first, int count,
                         pp_probes *restrict batch) {
#pragma GCC unroll 1
  for (int at = first; at < first + count; at++) {
    batch->keys[at].high |= (uint64_t)lengths[at] << 56;
    batch->homes[at] =
        pp_home_of_hash(pp_hash_of_short(batch->keys[at], table.secret), table.slot_count);
  }
}

static int make_keys(const pp_string_table *table, const pp_pieces *pieces, int64_t first,
                     int count, pp_probes *restrict batch) {
  static const uint64_t masks[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
  const char *text = pieces->text;
  const uint32_t last_start = (uint32_t)(pieces->text_length - KEY_BYTES);
  uint32_t starts[PP_PROBE_BATCH], lengths[PP_PROBE_BATCH];
  int32_t flags[PP_PROBE_BATCH];
  pp_unpack_pieces(pieces, first, count, starts, lengths);
  for (int at = 0; at < count; at++) {
    flags[at] = (lengths[at] > PP_LONGEST_SHORT) | (starts[at] > last_start);
    starts[at] = starts[at] < last_start ? starts[at] : last_start;
    lengths[at] &= PP_LONGEST_SHORT;
  }
#pragma GCC unroll 4
  for (int at = 0; at < count; at++)
    *(key_vector *)(batch->keys + at) =
        *(const key_vector *)(text + starts[at]) &
        *(const key_vector *)((const char *)masks + KEY_BYTES - lengths[at]);
  const pp_string_table own = *table;
  const pp_pieces ahead = *pieces;
  for (int begin = 0; begin < count; begin += STEP) {
    pp_prefetch_pieces(ahead, first + begin, STEP, PP_PROBE_BATCH);
    if (count - begin >= STEP)
      hash_keys(own, lengths, begin, STEP, batch);
    else
      hash_keys(own, lengths, begin, count - begin, batch);
  }
  return list_places(flags, count, batch->left);
}

static int probe_homes(const pp_string_table *table, int count, pp_probes *restrict batch,
                       int32_t *restrict numbers) {
  const pp_string_table own = *table;
  pp_string_key found[PP_PROBE_BATCH];
  int32_t flags[PP_PROBE_BATCH];
#pragma GCC unroll 4
  for (int at = 0; at < count; at++)
    numbers[at] = own.slots[batch->homes[at]];
#pragma GCC unroll 4
  for (int at = 0; at < count; at++)
    *(key_vector *)(found + at) = *(const key_vector *)(own.keys + numbers[at]);
  for (int at = 0; at < count; at++) {
    const uint64_t difference =
        (found[at].low ^ batch->keys[at].low) | (found[at].high ^ batch->keys[at].high);
    flags[at] = (int32_t)(difference | difference >> 32);
  }
  return list_places(flags, count, batch->left);
}

const pp_probe_kernels PP_KERNEL(probes) = {make_keys, probe_homes};
