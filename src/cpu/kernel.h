// What the -D options of src/module.mk mean to a kernel: see cpu/isa.h.
#ifndef PP_CPU_KERNEL_H
#define PP_CPU_KERNEL_H

#include "core/dtype.h"

#define PP_PASTE(a, b) a##b
#define PP_JOIN(a, b) PP_PASTE(a, b)
#define PP_KERNEL_NAME(family, isa, variant) pp_##family##_##isa##_##variant
#define PP_KERNEL_OF(family, isa, variant) PP_KERNEL_NAME(family, isa, variant)

// For functions whose constant arguments pick a loop, which must then be compiled on its own.
#define PP_INLINE static inline __attribute__((always_inline))

// Goes before a loop whose output is one of its inputs exactly, or overlaps none of them.
#ifdef __clang__
#define PP_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define PP_INDEPENDENT _Pragma("GCC ivdep")
#endif

#if defined(PP_DTYPE)

// clang-format off
#define PP_TRAITS_boolean PP_BOOL,    uint8_t,  1, 0
#define PP_TRAITS_int8    PP_INT8,    int8_t,   1, 0
#define PP_TRAITS_uint8   PP_UINT8,   uint8_t,  1, 0
#define PP_TRAITS_int16   PP_INT16,   int16_t,  2, 0
#define PP_TRAITS_uint16  PP_UINT16,  uint16_t, 2, 0
#define PP_TRAITS_int32   PP_INT32,   int32_t,  4, 0
#define PP_TRAITS_uint32  PP_UINT32,  uint32_t, 4, 0
#define PP_TRAITS_int64   PP_INT64,   int64_t,  8, 0
#define PP_TRAITS_uint64  PP_UINT64,  uint64_t, 8, 0
#define PP_TRAITS_float16 PP_FLOAT16, uint16_t, 2, 1
#define PP_TRAITS_float32 PP_FLOAT32, float,    4, 1
#define PP_TRAITS_float64 PP_FLOAT64, double,   8, 1
// clang-format on
#define PP_TRAIT_DTYPE(dtype, type, width, is_float) dtype
#define PP_TRAIT_TYPE(dtype, type, width, is_float) type
#define PP_TRAIT_WIDTH(dtype, type, width, is_float) width
#define PP_TRAIT_IS_FLOAT(dtype, type, width, is_float) is_float
#define PP_APPLY(trait, ...) trait(__VA_ARGS__)
#define PP_TRAIT(trait) PP_APPLY(trait, PP_JOIN(PP_TRAITS_, PP_DTYPE))

#define PP_KERNEL(family) PP_KERNEL_OF(family, PP_ISA, PP_DTYPE)
#define DTYPE PP_TRAIT(PP_TRAIT_DTYPE)
#define WIDTH PP_TRAIT(PP_TRAIT_WIDTH)
#define IS_FLOAT PP_TRAIT(PP_TRAIT_IS_FLOAT)
typedef PP_TRAIT(PP_TRAIT_TYPE) element; // a float16's bits

#elif defined(PP_WIDTH)
#define PP_KERNEL(family) PP_KERNEL_OF(family, PP_ISA, PP_WIDTH)
#define WIDTH PP_WIDTH

#else
#define PP_KERNEL(family) PP_KERNEL_OF(family, PP_ISA, any)
#endif

// An element's bits.
#if !defined(WIDTH)
#elif WIDTH == 1
typedef uint8_t word;
#elif WIDTH == 2
typedef uint16_t word;
#elif WIDTH == 4
typedef uint32_t word;
#else
typedef uint64_t word;
#endif

#endif
