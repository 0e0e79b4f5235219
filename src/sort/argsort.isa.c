#define PP_AVX512_BYTES 64

#include "sort/cpu_argsort.h"

#include "cpu/kernel.h"

static void pack(pp_packing packing, int64_t first_index, int64_t *ordinals, int64_t count) {
  for (int64_t at = 0; at < count; at++)
    ordinals[at] = pp_pack_ordinal(packing, ordinals[at], first_index + at);
}

static void unpack(int64_t index_mask, int64_t first_position, const int64_t *words,
                   int64_t *positions, int64_t count) {
  PP_INDEPENDENT
  for (int64_t at = 0; at < count; at++)
    positions[at] = (words[at] & index_mask) + first_position;
}

static int64_t find_tie(int64_t index_mask, const int64_t *words, int64_t from, int64_t count) {
  enum { STRIDE = 32 };
  for (; from + STRIDE < count; from += STRIDE) {
    int64_t ties = 0;
#pragma GCC unroll 1
    for (int64_t at = from; at < from + STRIDE; at++)
      ties |= (words[at] ^ words[at + 1]) - index_mask - 1;
    if (ties < 0)
      break;
  }
  for (; from + 1 < count; from++)
    if ((words[from] ^ words[from + 1]) <= index_mask)
      return from;
  return count;
}

static void repack(pp_packing packing, const int64_t *ordinals, int64_t *words, int64_t count) {
  for (int64_t at = 0; at < count; at++)
    words[at] = pp_pack_ordinal(packing, ordinals[at], words[at] & packing.index_mask);
}

static void collect_runs(int64_t index_mask, const int64_t *restrict words, int64_t count,
                         pp_short_runs *restrict runs) {
  uint32_t found = 0, run = 0, follows = 0;
  for (uint32_t at = 0; at < count; at++) {
    uint32_t leads = at + 1 < count && (words[at] ^ words[at + 1]) <= index_mask;
    runs->words[found] = words[at];
    runs->places[found] = at;
    runs->runs[found] = run;
    found += leads | follows;
    run += follows & ~leads;
    follows = leads;
  }
  runs->count = found;
}

static bool key_runs(const pp_short_runs *runs, int64_t lowest, int top_bit,
                     int64_t *restrict ordinals) {
  uint64_t *keys = (uint64_t *)ordinals, varying = 0;
  for (int64_t at = 1; at < runs->count; at++)
    varying |= ((keys[at] - (uint64_t)lowest) ^ (keys[at - 1] - (uint64_t)lowest)) &
               -(uint64_t)(runs->runs[at] == runs->runs[at - 1]);
  // Higher bits differ only if the input has changed.
  int bits = (int)pp_min(pp_bits_for(varying), top_bit);
  for (int64_t at = 0; bits > 0 && at < runs->count; at++) {
    uint64_t rest = (keys[at] - (uint64_t)lowest) & ((UINT64_C(1) << bits) - 1);
    keys[at] = ((uint64_t)runs->runs[at] << bits | rest) * PP_TIE_WINDOW + (uint64_t)at;
  }
  return bits > 0;
}

const pp_argsort_kernels PP_KERNEL(argsort) = {pack,   unpack,       find_tie,
                                               repack, collect_runs, key_runs};
