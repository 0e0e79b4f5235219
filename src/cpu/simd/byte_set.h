// A set of bytes that a whole vector is tested against at once.
#ifndef PP_CPU_SIMD_BYTE_SET_H
#define PP_CPU_SIMD_BYTE_SET_H

#include "cpu/simd/simd.h"

// Without a shuffle, up to this many members are compared one by one.
enum { PP_FEW_BYTES = 8 };

// All zeros is the empty set. Keep it in a local variable, so that its tables stay in registers.
typedef struct {
  uint8_t has[256];       // 1 for a member
  uint8_t bitmaps[2][16]; // by a byte's top bit and its low four; the other three pick a bit
  uint8_t firsts[PP_FEW_BYTES];
  int count;
} pp_byte_set;

PP_INLINE void pp_add_to_byte_set(pp_byte_set *set, uint8_t byte) {
  if (set->has[byte])
    return;
  set->has[byte] = 1;
  set->bitmaps[byte >> 7][byte & 15] |= (uint8_t)(1 << (byte >> 4 & 7));
  if (set->count < PP_FEW_BYTES)
    set->firsts[set->count] = byte;
  set->count++;
}

// All ones in the lanes that hold a member, and 0 in the others.
PP_INLINE pp_bytes pp_bytes_in_set(const pp_byte_set *set, pp_bytes bytes) {
#ifdef PP_HAS_BYTE_SHUFFLE
  static const uint8_t bits[16] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const pp_bytes bit = pp_shuffle_bytes(bits, bytes >> 4);
  const pp_bytes bitmap =
      pp_shuffle_bytes(set->bitmaps[0], bytes) | pp_shuffle_bytes(set->bitmaps[1], bytes ^ 0x80);
  return (pp_bytes)((bitmap & bit) == bit);
#else
  pp_bytes found = {0};
  if (set->count <= PP_FEW_BYTES) {
    for (int member = 0; member < set->count; member++)
      found |= (pp_bytes)(bytes == set->firsts[member]);
    return found;
  }
  for (int lane = 0; lane < PP_VECTOR_BYTES; lane++)
    found[lane] = set->has[bytes[lane]];
  return -found;
#endif
}

#endif
