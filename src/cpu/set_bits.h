// Tables of the set bits in each mask of eight bits.
#ifndef PP_CPU_SET_BITS_H
#define PP_CPU_SET_BITS_H

#include <string.h>

#include "core/common.h"

// Byte k, from the low end, is the index of the mask's kth set bit. The bytes left over are 0.
extern const uint64_t pp_set_bit_indices[256];

extern const uint8_t pp_set_bit_counts[256];

// pp_compress_eight without vectors.
static inline __attribute__((always_inline)) void
pp_compress_eight_singly(char *out, const char *in, uint32_t bits, int64_t width) {
  const uint8_t *indices = (const uint8_t *)&pp_set_bit_indices[bits];
  char packed[8 * 8];
  for (int lane = 0; lane < 8; lane++)
    memcpy(packed + lane * width, in + indices[lane] * width, (size_t)width);
  memcpy(out, packed, 8 * (size_t)width);
}

#endif
