// x86-64 with AVX-512 F, BW, CD, DQ and VL. portable.h says what each operation does.
#ifndef PP_CPU_SIMD_AVX512_H
#define PP_CPU_SIMD_AVX512_H

#define PP_VECTOR_BYTES 64

#include "cpu/simd/vector.h"

// The basic operations use builtins, which need no immintrin.h.

#define PP_HAS_INT64_CONVERSIONS

#define PP_NATIVE_STREAM

PP_INLINE bool pp_can_stream_to(const void *out) {
  return (uintptr_t)out % PP_VECTOR_BYTES == 0;
}

PP_INLINE void pp_stream(void *out, pp_aligned_vector value) {
#ifdef __clang__
  __builtin_nontemporal_store(value, (pp_aligned_vector *)out);
#else
  __builtin_ia32_movntdq512(out, value);
#endif
}

PP_INLINE void pp_stream_fence(void) {
  __builtin_ia32_sfence();
}

#define PP_NATIVE_END_VECTOR_CALLS

PP_INLINE void pp_end_vector_calls(void) {
  __builtin_ia32_vzeroupper();
}

#define PP_HAS_UINT64_MULTIPLY

#define PP_NATIVE_FLOAT_MIN_MAX

// The 4 asks for the current rounding mode.
#ifdef __clang__
#define PP_ON_ALL_LANES(name, mask, a, b) __builtin_ia32_##name(a, b, 4)
#else
#define PP_ON_ALL_LANES(name, mask, a, b) __builtin_ia32_##name##_mask(a, b, a, (mask)-1, 4)
#endif

PP_INLINE pp_floats pp_min_floats(pp_floats a, pp_floats b) {
  return PP_ON_ALL_LANES(minps512, short, a, b);
}

PP_INLINE pp_floats pp_max_floats(pp_floats a, pp_floats b) {
  return PP_ON_ALL_LANES(maxps512, short, a, b);
}

PP_INLINE pp_doubles pp_min_doubles(pp_doubles a, pp_doubles b) {
  return PP_ON_ALL_LANES(minpd512, uint8_t, a, b);
}

PP_INLINE pp_doubles pp_max_doubles(pp_doubles a, pp_doubles b) {
  return PP_ON_ALL_LANES(maxpd512, uint8_t, a, b);
}

#ifndef PP_SIMD_BASICS_ONLY

#include <immintrin.h>

#define PP_NATIVE_LANE_BITS

PP_INLINE pp_lane_mask pp_lane_bits(pp_bytes lanes, int width) {
  __m512i vector = (__m512i)lanes;
  if (width == 1)
    return _mm512_movepi8_mask(vector);
  if (width == 2)
    return _mm512_movepi16_mask(vector);
  return width == 4 ? _mm512_movepi32_mask(vector) : _mm512_movepi64_mask(vector);
}

PP_INLINE void pp_spread_bits(uint32_t bits, uint8_t *out) {
  _mm256_storeu_si256((__m256i *)out, _mm256_maskz_mov_epi8(bits, _mm256_set1_epi8(1)));
}

#define PP_NATIVE_DIFFERING_LANES

PP_INLINE pp_lane_mask pp_differing_lanes(pp_bytes a, pp_bytes b, int width) {
  if (width == 1)
    return _mm512_cmpneq_epi8_mask((__m512i)a, (__m512i)b);
  if (width == 2)
    return _mm512_cmpneq_epi16_mask((__m512i)a, (__m512i)b);
  return width == 4 ? _mm512_cmpneq_epi32_mask((__m512i)a, (__m512i)b)
                    : _mm512_cmpneq_epi64_mask((__m512i)a, (__m512i)b);
}

#define PP_NATIVE_SELECT_BY_BITS

PP_INLINE pp_bytes pp_select_by_bits(uint32_t bits, int first, int width, pp_bytes set,
                                     pp_bytes clear) {
  if (width == 4)
    return (pp_bytes)_mm512_mask_mov_epi32((__m512i)clear, (__mmask16)(bits >> first),
                                           (__m512i)set);
  return (pp_bytes)_mm512_mask_mov_epi64((__m512i)clear, (__mmask8)(bits >> first), (__m512i)set);
}

#define PP_NATIVE_WIDEN

PP_INLINE pp_int32s pp_widen_bytes(const uint8_t *from) {
  return (pp_int32s)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
}

PP_INLINE pp_bytes pp_widen_int32s(const int32_t *from) {
  return (pp_bytes)_mm512_cvtepi32_epi64(_mm256_loadu_si256((const __m256i *)from));
}

// These compress in a register, and onto its own lanes. Compressing to memory is slow on some CPUs,
// and onto zeros it waits for the register's last value on others.
#define PP_HAS_COMPRESS_SIXTEEN

PP_INLINE __m512i pp_compress_int32s(__m512i lanes, uint32_t bits) {
  return _mm512_mask_compress_epi32(lanes, (__mmask16)bits, lanes);
}

PP_INLINE void pp_store_compressed_int64s(char *out, __m512i low, __m512i high, uint32_t bits) {
  _mm512_storeu_si512(out, _mm512_mask_compress_epi64(low, (__mmask8)bits, low));
  _mm512_storeu_si512(out + (ptrdiff_t)8 * __builtin_popcount(bits & 0xff),
                      _mm512_mask_compress_epi64(high, (__mmask8)(bits >> 8), high));
}

PP_INLINE void pp_compress_sixteen(char *out, const char *in, uint32_t bits, int64_t width) {
  if (width == 1) {
    const __m512i wide = (__m512i)pp_widen_bytes((const uint8_t *)in);
    _mm_storeu_si128((__m128i *)out, _mm512_cvtepi32_epi8(pp_compress_int32s(wide, bits)));
  } else if (width == 2) {
    const __m512i wide = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)in));
    _mm256_storeu_si256((__m256i *)out, _mm512_cvtepi32_epi16(pp_compress_int32s(wide, bits)));
  } else if (width == 4) {
    _mm512_storeu_si512(out, pp_compress_int32s(_mm512_loadu_si512(in), bits));
  } else {
    pp_store_compressed_int64s(out, _mm512_loadu_si512(in), _mm512_loadu_si512(in + 64), bits);
  }
}

PP_INLINE void pp_compress_sixteen_indices(char *out, uint64_t origin, int first, uint32_t bits,
                                           int64_t width) {
  if (width == 4) {
    const __m512i numbers =
        (__m512i)((pp_int32s){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first);
    _mm512_storeu_si512(
        out, pp_compress_int32s(_mm512_add_epi32(numbers, _mm512_set1_epi32((int)origin)), bits));
    return;
  }
  const pp_uint64s low = ((pp_uint64s){0, 1, 2, 3, 4, 5, 6, 7} + (uint64_t)first) + origin;
  pp_store_compressed_int64s(out, (__m512i)low, (__m512i)(low + 8), bits);
}

#define PP_NATIVE_INT32_MIN_MAX

PP_INLINE pp_int32s pp_min_int32s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

PP_INLINE pp_int32s pp_max_int32s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

#define PP_NATIVE_SHUFFLES
#define PP_LANE_NUMBERS ((pp_int32s){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

PP_INLINE pp_int32s pp_swap_lanes(pp_int32s a, int mask) {
  if (mask == 1)
    return (pp_int32s)_mm512_shuffle_epi32((__m512i)a, _MM_PERM_CDAB);
  if (mask == 2)
    return (pp_int32s)_mm512_shuffle_epi32((__m512i)a, _MM_PERM_BADC);
  if (mask == 3)
    return (pp_int32s)_mm512_shuffle_epi32((__m512i)a, _MM_PERM_ABCD);
  if (mask == 4)
    return (pp_int32s)_mm512_shuffle_i32x4((__m512i)a, (__m512i)a, 0xb1);
  return (pp_int32s)_mm512_permutexvar_epi32((__m512i)(PP_LANE_NUMBERS ^ mask), (__m512i)a);
}

PP_INLINE pp_int32s pp_blend_lanes(pp_int32s a, pp_int32s b, int bit) {
  const __mmask16 has_bit = bit == 1 ? 0xaaaa : bit == 2 ? 0xcccc : bit == 4 ? 0xf0f0 : 0xff00;
  return (pp_int32s)_mm512_mask_mov_epi32((__m512i)a, has_bit, (__m512i)b);
}

PP_INLINE void pp_zip_by(pp_int32s a, pp_int32s b, pp_int32s sources, pp_int32s *to) {
  to[0] = (pp_int32s)_mm512_permutex2var_epi32((__m512i)a, (__m512i)sources, (__m512i)b);
  to[1] = (pp_int32s)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(sources + 8), (__m512i)b);
}

PP_INLINE void pp_zip(pp_int32s a, pp_int32s b, pp_int32s *to) {
  pp_zip_by(a, b, (pp_int32s){0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}, to);
}

#define PP_HAS_INT64_LANES

PP_INLINE pp_int32s pp_min_int64s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)_mm512_min_epi64((__m512i)a, (__m512i)b);
}

PP_INLINE pp_int32s pp_max_int64s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)_mm512_max_epi64((__m512i)a, (__m512i)b);
}

PP_INLINE void pp_zip_int64s(pp_int32s a, pp_int32s b, pp_int32s *to) {
  pp_zip_by(a, b, (pp_int32s){0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23}, to);
}

PP_INLINE pp_int32s pp_permute_int64s(pp_int32s lanes, uint32_t sources) {
  const __m512i indices = _mm512_srlv_epi32(_mm512_set1_epi32((int)sources),
                                            _mm512_setr_epi64(0, 4, 8, 12, 16, 20, 24, 28));
  return (pp_int32s)_mm512_permutexvar_epi64(indices, (__m512i)lanes);
}

#define PP_HAS_LANE_MASKS

PP_INLINE uint32_t pp_lanes_below(pp_int32s a, pp_int32s b, int width) {
  return width == 4 ? _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b)
                    : _mm512_cmplt_epi64_mask((__m512i)a, (__m512i)b);
}

PP_INLINE pp_int32s pp_load_lanes(const void *from, uint32_t lanes, pp_int32s others) {
  return (pp_int32s)_mm512_mask_loadu_epi32((__m512i)others, (__mmask16)lanes, from);
}

PP_INLINE void pp_store_lanes(void *to, uint32_t lanes, pp_int32s values) {
  _mm512_mask_storeu_epi32(to, (__mmask16)lanes, (__m512i)values);
}

// Compressing onto zeros would wait for the register's last value on some CPUs.
PP_INLINE pp_int32s pp_lanes_to_ends(pp_int32s values, uint32_t firsts) {
  const __m512i all = (__m512i)values;
  const __m512i lasts = _mm512_mask_compress_epi32(all, _knot_mask16((__mmask16)firsts), all);
  return (pp_int32s)_mm512_mask_compress_epi32((__m512i)pp_swap_lanes((pp_int32s)lasts, 15),
                                               (__mmask16)firsts, all);
}

#define PP_NATIVE_MULTIPLY_WIDE

PP_INLINE pp_uint64s pp_multiply_wide(pp_uint64s a, pp_uint64s b) {
  return (pp_uint64s)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

#define PP_NATIVE_SPLAT

PP_INLINE pp_floats pp_splat(float value) {
  return _mm512_set1_ps(value);
}

PP_INLINE pp_floats pp_splat_from(const uint8_t *from) {
  float value;
  memcpy(&value, from, sizeof value);
  return pp_splat(value);
}

PP_INLINE void pp_splat_halves(const uint8_t *from, pp_floats *first, pp_floats *second) {
  int32_t both;
  memcpy(&both, from, sizeof both);
  __m512 in_turn = _mm512_cvtph_ps(_mm256_set1_epi32(both));
  *first = _mm512_moveldup_ps(in_turn);
  *second = _mm512_movehdup_ps(in_turn);
}

#define PP_NATIVE_MULTIPLY_ADD

PP_INLINE pp_floats pp_multiply_add(pp_floats a, pp_floats b, pp_floats c) {
  return _mm512_fmadd_ps(a, b, c);
}

#define PP_NATIVE_ADD_ON_MULTIPLIER

PP_INLINE pp_doubles pp_add_on_multiplier(pp_doubles a, pp_doubles b) {
  return _mm512_fmadd_pd(b, _mm512_set1_pd(1), a);
}

#define PP_NATIVE_SUBTRACT_MULTIPLE

PP_INLINE pp_doubles pp_subtract_multiple(pp_doubles a, pp_doubles times, pp_doubles b) {
  return _mm512_fnmadd_pd(times, b, a);
}

#define PP_NATIVE_EVALUATE_NOW

PP_INLINE pp_floats pp_evaluate_now(pp_floats value) {
  __asm__ volatile("" : "+v"(value));
  return value;
}

#define PP_NATIVE_STORE_HALVES

PP_INLINE void pp_store_halves(uint8_t *to, pp_floats values) {
  _mm256_storeu_si256((__m256i *)to,
                      _mm512_maskz_cvtps_ph(UINT16_MAX, values, _MM_FROUND_TO_NEAREST_INT));
}

#define PP_NATIVE_WIDENING_LOADS

PP_INLINE pp_floats pp_load_halves(const uint8_t *from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from));
}

PP_INLINE pp_floats pp_load_bytes(const uint8_t *from) {
  return _mm512_cvtepi32_ps((__m512i)pp_widen_bytes(from));
}

// A permutation reads only an index's low four bits, so it masks and converts in one step.
PP_INLINE pp_floats pp_load_nibbles(const uint8_t *run, int v, int vectors) {
  const pp_floats values = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const pp_int32s words = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
  const pp_int32s shifts = {0, 4, 8, 12, 16, 20, 24, 28, 0, 4, 8, 12, 16, 20, 24, 28};
  __m128i packed = _mm_loadl_epi64((const __m128i *)(run + (ptrdiff_t)v * 8));
  __m512i spread = _mm512_permutexvar_epi32((__m512i)words, _mm512_castsi128_si512(packed));
  return _mm512_permutexvar_ps(_mm512_srlv_epi32(spread, (__m512i)shifts), values);
}

#endif
#endif
