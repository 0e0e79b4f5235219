// Vectors for the CPU's kernels. Arithmetic uses the compiler's vector extensions on the types of
// vector.h. What those lack is a small set of operations, which portable.h documents and writes in
// plain C. Each instruction set has one header, which holds all of its intrinsics and replaces the
// operations that it does better.
//
// Kernels never test for an instruction set. They ask PP_LANES, or a capability such as
// PP_HAS_LANE_PERMUTE, and assert whatever they assume about a vector's size.
//
// A kernel is compiled for AVX-512 only if it begins by defining PP_AVX512_BYTES: as 64, or as 32
// to keep AVX2's vectors and gain only the compiler's use of masks and of twice the registers.
//
// The compilers' headers of intrinsics take longer to parse than most kernels take to compile. So a
// kernel with many variants defines PP_SIMD_BASICS_ONLY first, if the basic operations are enough.
#ifndef PP_CPU_SIMD_SIMD_H
#define PP_CPU_SIMD_SIMD_H

#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__) && PP_AVX512_BYTES == 64
#include "cpu/simd/avx512.h"
#elif defined(__AVX2__)
#include "cpu/simd/avx2.h"
#elif defined(__SSE2__)
#include "cpu/simd/sse2.h"
#elif defined(__aarch64__) && defined(__ARM_NEON) // 32-bit Arm's NEON lacks too much
#include "cpu/simd/neon.h"
#else
#define PP_VECTOR_BYTES 16
#endif

#include "cpu/simd/portable.h"

#endif
