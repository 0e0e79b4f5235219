// Every aarch64 CPU. portable.h says what each operation does, and its basic ones serve here.
#ifndef PP_CPU_SIMD_NEON_H
#define PP_CPU_SIMD_NEON_H

#define PP_VECTOR_BYTES 16

#ifndef PP_SIMD_BASICS_ONLY

#include <arm_neon.h>

#include "cpu/set_bits.h"
#include "cpu/simd/vector.h"

#define PP_NATIVE_LANE_BITS

PP_INLINE uint8x16_t pp_own_bit_of_bytes(void) {
  return vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
}

// Lane l keeps only its bit l, and the lanes are added up.
PP_INLINE uint32_t pp_lane_bits(pp_bytes lanes, int width) {
  if (width == 1) {
    uint8x16_t own = vandq_u8((uint8x16_t)lanes, pp_own_bit_of_bytes());
    return vaddvq_u16(vreinterpretq_u16_u8(vzip1q_u8(own, vextq_u8(own, own, 8))));
  }
  if (width == 2)
    return vaddvq_u16(vandq_u16((uint16x8_t)lanes, (uint16x8_t){1, 2, 4, 8, 16, 32, 64, 128}));
  if (width == 4)
    return vaddvq_u32(vandq_u32((uint32x4_t)lanes, (uint32x4_t){1, 2, 4, 8}));
  return (uint32_t)vaddvq_u64(vandq_u64((uint64x2_t)lanes, (uint64x2_t){1, 2}));
}

PP_INLINE void pp_spread_bits(uint32_t bits, uint8_t *out) {
  uint8x16_t words = vreinterpretq_u8_u32(vdupq_n_u32(bits));
  for (uint8_t first = 0; first < 4; first += 2) {
    uint8x16_t source_byte = vcombine_u8(vdup_n_u8(first), vdup_n_u8((uint8_t)(first + 1)));
    uint8x16_t own_bit = vandq_u8(vqtbl1q_u8(words, source_byte), pp_own_bit_of_bytes());
    vst1q_u8(out + (ptrdiff_t)first * 8, vminq_u8(own_bit, vdupq_n_u8(1)));
  }
}

#define PP_NATIVE_COMPRESS

PP_INLINE uint8x8_t pp_load_indices(uint32_t bits) {
  return vcreate_u8(pp_set_bit_indices[bits]);
}

// Index p becomes the indices of its element's two halves: 2p and 2p + 1.
PP_INLINE uint8x16_t pp_indices_of_halves(uint8x8_t indices) {
  uint16x8_t both = vmlaq_n_u16(vdupq_n_u16(0x0100), vmovl_u8(indices), 0x0202);
  return vreinterpretq_u8_u16(both);
}

// `pairs` holds the indices of sixteen 2-byte parts.
PP_INLINE void pp_permute_32_bytes(char *out, const char *in, uint8x16_t pairs) {
  const uint8_t *from = (const uint8_t *)in;
  uint8x16x2_t elements = {{vld1q_u8(from), vld1q_u8(from + 16)}};
  vst1q_u8((uint8_t *)out, vqtbl2q_u8(elements, pp_indices_of_halves(vget_low_u8(pairs))));
  vst1q_u8((uint8_t *)out + 16, vqtbl2q_u8(elements, pp_indices_of_halves(vget_high_u8(pairs))));
}

PP_INLINE void pp_compress_eight(char *out, const char *in, uint32_t bits, int64_t width) {
  uint8x8_t indices = pp_load_indices(bits);
  if (width == 1)
    vst1_u8((uint8_t *)out, vtbl1_u8(vld1_u8((const uint8_t *)in), indices));
  else if (width == 2)
    vst1q_u8((uint8_t *)out,
             vqtbl1q_u8(vld1q_u8((const uint8_t *)in), pp_indices_of_halves(indices)));
  else if (width == 4)
    pp_permute_32_bytes(out, in, pp_indices_of_halves(indices));
  else // a vector holds too few to gain by it
    pp_compress_eight_singly(out, in, bits, width);
}

PP_INLINE void pp_compress_eight_indices(char *out, uint64_t origin, int first, uint32_t bits,
                                         int64_t width) {
  uint16x8_t indices = vaddw_u8(vdupq_n_u16((uint16_t)first), pp_load_indices(bits));
  uint32x4_t halves[2] = {vmovl_u16(vget_low_u16(indices)), vmovl_high_u16(indices)};
  pp_bytes *vectors = (pp_bytes *)out;
  for (int64_t half = 0; half < 2; half++) {
    if (width == 4) {
      vectors[half] = (pp_bytes)vaddq_u32(vdupq_n_u32((uint32_t)origin), halves[half]);
    } else {
      vectors[2 * half] = (pp_bytes)vaddw_u32(vdupq_n_u64(origin), vget_low_u32(halves[half]));
      vectors[2 * half + 1] = (pp_bytes)vaddw_high_u32(vdupq_n_u64(origin), halves[half]);
    }
  }
}

#define PP_NATIVE_INT32_MIN_MAX

PP_INLINE pp_int32s pp_min_int32s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

PP_INLINE pp_int32s pp_max_int32s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

#define PP_HAS_BYTE_SHUFFLE

PP_INLINE pp_bytes pp_shuffle_bytes(const uint8_t *table, pp_bytes indices) {
  return (pp_bytes)vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)(indices & 0x8f));
}

#define PP_NATIVE_MULTIPLY_WIDE

PP_INLINE pp_uint64s pp_multiply_wide(pp_uint64s a, pp_uint64s b) {
  return (pp_uint64s)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
}

#define PP_NATIVE_SUBTRACT_MULTIPLE

PP_INLINE pp_doubles pp_subtract_multiple(pp_doubles a, pp_doubles times, pp_doubles b) {
  return (pp_doubles)vfmsq_f64((float64x2_t)a, (float64x2_t)times, (float64x2_t)b);
}

#define PP_NATIVE_STORE_HALVES

PP_INLINE void pp_store_halves(uint8_t *to, pp_floats values) {
  vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32((float32x4_t)values)));
}

#define PP_NATIVE_WIDENING_LOADS

PP_INLINE pp_floats pp_load_halves(const uint8_t *from) {
  return (pp_floats)vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

PP_INLINE pp_floats pp_load_bytes(const uint8_t *from) {
  uint32_t packed;
  memcpy(&packed, from, sizeof packed);
  uint16x8_t codes = vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(packed)));
  return (pp_floats)vcvtq_f32_u32(vmovl_u16(vget_low_u16(codes)));
}

PP_INLINE pp_floats pp_load_nibbles(const uint8_t *run, int v, int vectors) {
  uint16_t packed;
  memcpy(&packed, run + (ptrdiff_t)v * 2, sizeof packed);
  uint32x4_t shifted = vshlq_u32(vdupq_n_u32(packed), (int32x4_t){0, -4, -8, -12});
  return (pp_floats)vcvtq_f32_u32(vandq_u32(shifted, vdupq_n_u32(15)));
}

#endif
#endif
