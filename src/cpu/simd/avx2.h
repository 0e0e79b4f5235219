// x86-64 with AVX2, FMA, F16C, BMI and POPCNT. portable.h says what each operation does.
#ifndef PP_CPU_SIMD_AVX2_H
#define PP_CPU_SIMD_AVX2_H

#define PP_VECTOR_BYTES 32

#include "cpu/simd/vector.h"

// The basic operations use builtins, which need no immintrin.h.

#define PP_NATIVE_STREAM

PP_INLINE bool pp_can_stream_to(const void *out) {
  return (uintptr_t)out % PP_VECTOR_BYTES == 0;
}

PP_INLINE void pp_stream(void *out, pp_aligned_vector value) {
#ifdef __clang__
  __builtin_nontemporal_store(value, (pp_aligned_vector *)out);
#else
  __builtin_ia32_movntdq256(out, value);
#endif
}

PP_INLINE void pp_stream_fence(void) {
  __builtin_ia32_sfence();
}

#define PP_NATIVE_END_VECTOR_CALLS

PP_INLINE void pp_end_vector_calls(void) {
  __builtin_ia32_vzeroupper();
}

#define PP_NATIVE_FLOAT_MIN_MAX

PP_INLINE pp_floats pp_min_floats(pp_floats a, pp_floats b) {
  return __builtin_ia32_minps256(a, b);
}

PP_INLINE pp_floats pp_max_floats(pp_floats a, pp_floats b) {
  return __builtin_ia32_maxps256(a, b);
}

PP_INLINE pp_doubles pp_min_doubles(pp_doubles a, pp_doubles b) {
  return __builtin_ia32_minpd256(a, b);
}

PP_INLINE pp_doubles pp_max_doubles(pp_doubles a, pp_doubles b) {
  return __builtin_ia32_maxpd256(a, b);
}

#ifndef PP_SIMD_BASICS_ONLY

#include <immintrin.h>

#include "cpu/set_bits.h"

#define PP_NATIVE_LANE_BITS

PP_INLINE pp_lane_mask pp_lane_bits(pp_bytes lanes, int width) {
  __m256i vector = (__m256i)lanes;
  if (width == 1)
    return (uint32_t)_mm256_movemask_epi8(vector);
  if (width == 2)
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(vector), _mm256_extracti128_si256(vector, 1)));
  if (width == 4)
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(vector));
  return (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(vector));
}

PP_INLINE void pp_spread_bits(uint32_t bits, uint8_t *out) {
  const int64_t ones = 0x0101010101010101;
  __m256i source_byte = _mm256_setr_epi64x(0, ones, 2 * ones, 3 * ones);
  __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits), source_byte);
  __m256i own_bit = _mm256_and_si256(bytes, _mm256_set1_epi64x((int64_t)0x8040201008040201));
  _mm256_storeu_si256((__m256i *)out, _mm256_min_epu8(own_bit, _mm256_set1_epi8(1)));
}

#define PP_NATIVE_SELECT_BY_BITS

PP_INLINE pp_bytes pp_select_by_bits(uint32_t bits, int first, int width, pp_bytes set,
                                     pp_bytes clear) {
  const pp_int32s lanes = (pp_int32s){0, 1, 2, 3, 4, 5, 6, 7} * 4 / width;
  __m256i on_top = _mm256_sllv_epi32(_mm256_set1_epi32((int)bits), (__m256i)(31 - first - lanes));
  return (pp_bytes)_mm256_blendv_ps((__m256)clear, (__m256)set, (__m256)on_top);
}

#define PP_NATIVE_WIDEN

PP_INLINE pp_int32s pp_widen_bytes(const uint8_t *from) {
  return (pp_int32s)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
}

PP_INLINE pp_bytes pp_widen_int32s(const int32_t *from) {
  return (pp_bytes)_mm256_cvtepi32_epi64(_mm_loadu_si128((const __m128i *)from));
}

#define PP_NATIVE_COMPRESS

PP_INLINE __m128i pp_load_indices(uint32_t bits) {
  return _mm_loadl_epi64((const __m128i *)&pp_set_bit_indices[bits]);
}

PP_INLINE void pp_permute_32_bytes(char *out, const char *in, __m128i indices) {
  __m256i elements = _mm256_loadu_si256((const __m256i *)in);
  _mm256_storeu_si256((__m256i *)out,
                      _mm256_permutevar8x32_epi32(elements, _mm256_cvtepu8_epi32(indices)));
}

// Index p becomes the indices of its element's two halves: 2p and 2p + 1.
PP_INLINE __m128i pp_indices_of_halves(__m128i indices) {
  __m128i low = _mm_add_epi8(indices, indices);
  return _mm_unpacklo_epi8(low, _mm_add_epi8(low, _mm_set1_epi8(1)));
}

PP_INLINE void pp_compress_eight(char *out, const char *in, uint32_t bits, int64_t width) {
  if (width == 1) {
    __m128i elements = _mm_loadl_epi64((const __m128i *)in);
    _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(elements, pp_load_indices(bits)));
  } else if (width == 2) {
    __m128i indices = pp_indices_of_halves(pp_load_indices(bits));
    _mm_storeu_si128((__m128i *)out,
                     _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)in), indices));
  } else if (width == 4) {
    pp_permute_32_bytes(out, in, pp_load_indices(bits));
  } else {
    pp_permute_32_bytes(out, in, pp_indices_of_halves(pp_load_indices(bits & 0xf)));
    pp_permute_32_bytes(out + width * __builtin_popcount(bits & 0xf), in + 32,
                        pp_indices_of_halves(pp_load_indices(bits >> 4)));
  }
}

PP_INLINE void pp_compress_eight_indices(char *out, uint64_t origin, int first, uint32_t bits,
                                         int64_t width) {
  const uint8_t *indices = (const uint8_t *)&pp_set_bit_indices[bits];
  if (width == 4) {
    const __m256i start =
        _mm256_add_epi32(_mm256_set1_epi32((int)origin), _mm256_set1_epi32(first));
    _mm256_storeu_si256((__m256i *)out, _mm256_add_epi32((__m256i)pp_widen_bytes(indices), start));
    return;
  }
  const pp_uint64s start = ((pp_uint64s){0} + origin) + (uint64_t)first;
  for (int64_t half = 0; half < 2; half++) {
    int32_t four;
    memcpy(&four, indices + 4 * half, sizeof four);
    ((pp_uint64s *)out)[half] = (pp_uint64s)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(four)) + start;
  }
}

#define PP_NATIVE_INT32_MIN_MAX

PP_INLINE pp_int32s pp_min_int32s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

PP_INLINE pp_int32s pp_max_int32s(pp_int32s a, pp_int32s b) {
  return (pp_int32s)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

#define PP_NATIVE_SHUFFLES
#define PP_LANE_NUMBERS ((pp_int32s){0, 1, 2, 3, 4, 5, 6, 7})

PP_INLINE pp_int32s pp_swap_lanes(pp_int32s a, int mask) {
  if (mask == 1)
    return (pp_int32s)_mm256_shuffle_epi32((__m256i)a, 0xb1);
  if (mask == 2)
    return (pp_int32s)_mm256_shuffle_epi32((__m256i)a, 0x4e);
  __m256i reversed_halves = _mm256_shuffle_epi32((__m256i)a, 0x1b);
  if (mask == 3)
    return (pp_int32s)reversed_halves;
  return (pp_int32s)_mm256_permute2x128_si256(reversed_halves, reversed_halves, 1);
}

PP_INLINE pp_int32s pp_blend_lanes(pp_int32s a, pp_int32s b, int bit) {
  if (bit == 1)
    return (pp_int32s)_mm256_blend_epi32((__m256i)a, (__m256i)b, 0xaa);
  if (bit == 2)
    return (pp_int32s)_mm256_blend_epi32((__m256i)a, (__m256i)b, 0xcc);
  return (pp_int32s)_mm256_blend_epi32((__m256i)a, (__m256i)b, 0xf0);
}

PP_INLINE void pp_zip_halves(__m256i a, __m256i b, pp_int32s *first, pp_int32s *second) {
  *first = (pp_int32s)_mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1);
  *second = (pp_int32s)_mm256_permute2x128_si256(a, b, 0x31);
}

PP_INLINE void pp_zip(pp_int32s a, pp_int32s b, pp_int32s *to) {
  pp_zip_halves(_mm256_unpacklo_epi32((__m256i)a, (__m256i)b),
                _mm256_unpackhi_epi32((__m256i)a, (__m256i)b), to, to + 1);
}

// Transposes the squares of four in both halves of four rows.
PP_INLINE void pp_transpose_halves(const pp_int32s *rows, __m256i *to) {
  __m256i a = (__m256i)rows[0], b = (__m256i)rows[1], c = (__m256i)rows[2], d = (__m256i)rows[3];
  __m256i low_ab = _mm256_unpacklo_epi32(a, b), high_ab = _mm256_unpackhi_epi32(a, b);
  __m256i low_cd = _mm256_unpacklo_epi32(c, d), high_cd = _mm256_unpackhi_epi32(c, d);
  to[0] = _mm256_unpacklo_epi64(low_ab, low_cd);
  to[1] = _mm256_unpackhi_epi64(low_ab, low_cd);
  to[2] = _mm256_unpacklo_epi64(high_ab, high_cd);
  to[3] = _mm256_unpackhi_epi64(high_ab, high_cd);
}

PP_INLINE void pp_transpose(const pp_int32s *rows, pp_int32s *to, int64_t stride) {
  __m256i top[4], bottom[4];
  pp_transpose_halves(rows, top);
  pp_transpose_halves(rows + 4, bottom);
  for (int column = 0; column < 4; column++)
    pp_zip_halves(top[column], bottom[column], to + column * stride, to + (column + 4) * stride);
}

#define PP_NATIVE_LOAD_WORD_PAIRS

PP_INLINE __m256i pp_load_apart(const char *low, const char *high) {
  return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)low)),
                                 _mm_loadu_si128((const __m128i *)high), 1);
}

PP_INLINE void pp_load_word_pairs(const char *const *from, pp_uint64s *firsts,
                                  pp_uint64s *seconds) {
  __m256i even = pp_load_apart(from[0], from[2]), odd = pp_load_apart(from[1], from[3]);
  *firsts = (pp_uint64s)_mm256_unpacklo_epi64(even, odd);
  *seconds = (pp_uint64s)_mm256_unpackhi_epi64(even, odd);
}

#define PP_NATIVE_MULTIPLY_WIDE

PP_INLINE pp_uint64s pp_multiply_wide(pp_uint64s a, pp_uint64s b) {
  return (pp_uint64s)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

#define PP_NATIVE_DECIMAL_VALUES

PP_INLINE pp_uint64s pp_decimal_values(pp_uint64s digits) {
  __m256i twos = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(1 << 8 | 10));
  __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
  return (pp_uint64s)_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + ((pp_uint64s)fours >> 32);
}

#define PP_HAS_LANE_PERMUTE

PP_INLINE pp_int32s pp_permute_lanes(pp_int32s lanes, uint32_t sources) {
  __m256i indices = _mm256_srlv_epi32(_mm256_set1_epi32((int)sources),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
  return (pp_int32s)_mm256_permutevar8x32_epi32((__m256i)lanes, indices);
}

#define PP_HAS_BYTE_SHUFFLE

PP_INLINE pp_bytes pp_shuffle_bytes(const uint8_t *table, pp_bytes indices) {
  __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
  return (pp_bytes)_mm256_shuffle_epi8(twice, (__m256i)indices);
}

#define PP_HAS_BYTE_BLEND

PP_INLINE pp_bytes pp_blend_bytes(pp_bytes top_bits, pp_bytes set, pp_bytes clear) {
  return (pp_bytes)_mm256_blendv_epi8((__m256i)clear, (__m256i)set, (__m256i)top_bits);
}

#define PP_NATIVE_SPLAT

PP_INLINE pp_floats pp_splat(float value) {
  return _mm256_set1_ps(value);
}

// The intrinsic makes it a single load, which a memcpy does not.
PP_INLINE pp_floats pp_splat_from(const uint8_t *from) {
  return _mm256_broadcast_ss((const float *)from);
}

PP_INLINE void pp_splat_halves(const uint8_t *from, pp_floats *first, pp_floats *second) {
  __m256 in_turn = _mm256_cvtph_ps(_mm256_castsi256_si128((__m256i)pp_splat_from(from)));
  *first = _mm256_moveldup_ps(in_turn);
  *second = _mm256_movehdup_ps(in_turn);
}

#define PP_NATIVE_MULTIPLY_ADD

PP_INLINE pp_floats pp_multiply_add(pp_floats a, pp_floats b, pp_floats c) {
  return _mm256_fmadd_ps(a, b, c);
}

#define PP_NATIVE_ADD_ON_MULTIPLIER

PP_INLINE pp_doubles pp_add_on_multiplier(pp_doubles a, pp_doubles b) {
  return _mm256_fmadd_pd(b, _mm256_set1_pd(1), a);
}

#define PP_NATIVE_SUBTRACT_MULTIPLE

PP_INLINE pp_doubles pp_subtract_multiple(pp_doubles a, pp_doubles times, pp_doubles b) {
  return _mm256_fnmadd_pd(times, b, a);
}

#define PP_NATIVE_EVALUATE_NOW

PP_INLINE pp_floats pp_evaluate_now(pp_floats value) {
  __asm__ volatile("" : "+x"(value));
  return value;
}

#define PP_NATIVE_STORE_HALVES

PP_INLINE void pp_store_halves(uint8_t *to, pp_floats values) {
  _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

#define PP_NATIVE_WIDENING_LOADS

PP_INLINE pp_floats pp_load_halves(const uint8_t *from) {
  return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
}

PP_INLINE pp_floats pp_load_bytes(const uint8_t *from) {
  return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}

// Four neighbours share most of their work.
PP_INLINE pp_floats pp_load_nibbles(const uint8_t *run, int v, int vectors) {
  if (vectors < 4) {
    int32_t nibbles;
    memcpy(&nibbles, run + (ptrdiff_t)v * 4, sizeof nibbles);
    __m256i shifted = _mm256_srlv_epi32(_mm256_set1_epi32(nibbles),
                                        _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return _mm256_cvtepi32_ps(_mm256_and_si256(shifted, _mm256_set1_epi32(15)));
  }
  // Each half takes its own bytes of four vectors twice: for the low nibbles, and for the high.
  const __m256i own = _mm256_setr_epi32(0x05040100, 0x05040100, 0x0d0c0908, 0x0d0c0908, 0x07060302,
                                        0x07060302, 0x0f0e0b0a, 0x0f0e0b0a);
  __m128i packed = _mm_loadu_si128((const __m128i *)run + v / 4);
  __m256i doubled = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(packed), own);
  __m256i codes = _mm256_and_si256(
      _mm256_srlv_epi32(doubled, _mm256_setr_epi32(0, 4, 0, 4, 0, 4, 0, 4)), _mm256_set1_epi8(15));
  pp_int32s indices = (pp_int32s){0, 4, 1, 5, 0, 4, 1, 5} + (v % 4 / 2 * 8 + v % 2 * 2);
  return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(codes, (__m256i)(indices | ~0xff)));
}

#endif
#endif
