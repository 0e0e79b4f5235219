#include "sort/cpu_argsort.h"

#include "cpu/kernel.h"

static void pack(pp_packing packing, int64_t first_index, int64_t *ordinals, int64_t count) {
  for (int64_t at = 0; at < count; at++)
    ordinals[at] = pp_pack_ordinal(packing, ordinals[at], first_index + at);
}

static void unpack(int64_t index_mask, int64_t first_position, int64_t *words, int64_t count) {
  for (int64_t at = 0; at < count; at++)
    words[at] = (words[at] & index_mask) + first_position;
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

const pp_argsort_kernels PP_KERNEL(argsort) = {pack, unpack, find_tie};
