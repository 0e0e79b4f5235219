// Ranges and random numbers. An element depends on its index alone, so any device can make any
// part. The random values for a seed are promised for good: see docs/arrays.md before changing
// them.
#ifndef PP_ARRAY_ARRAY_H
#define PP_ARRAY_ARRAY_H

#include "core/array.h"
#include "core/scalar.h"

typedef struct {
  uint64_t first, step; // for an integer dtype; they wrap, and each element is known to fit
  double real_first, real_step;
  double lowest, highest; // of the floats: the range's last, and an infinity
} pp_range;

typedef struct {
  uint64_t seed;
  // An integer dtype or bool:
  uint64_t first;  // the lowest value's bits
  uint64_t span;   // how many values there are; 0 for 2^64
  uint64_t unfair; // 2^64 mod span: draws whose low product is below this would bias the result
  // A float dtype:
  int precision;          // random bits used
  double origin, width;   // of the interval, divided by `scale`
  double scale;           // 1, or 2 where the width would overflow
  double lowest, highest; // the dtype's outermost values in the interval
} pp_random;

PP_SHARED uint64_t pp_range_integer(const pp_range *range, int64_t index) {
  return range->first + (uint64_t)index * range->step;
}

PP_SHARED double pp_clamp(double value, double lowest, double highest) {
  value = value < lowest ? lowest : value;
  return value > highest ? highest : value;
}

PP_SHARED double pp_range_unclamped(const pp_range *range, int64_t index) {
  return range->real_first + (double)index * range->real_step;
}

PP_SHARED double pp_range_real(const pp_range *range, int64_t index) {
  return pp_clamp(pp_range_unclamped(range, index), range->lowest, range->highest);
}

typedef struct {
  uint64_t even, odd;
} pp_draws;

#define PP_PHILOX_ROUNDS 10
#define PP_PHILOX_FACTOR0 0xd2511f53U
#define PP_PHILOX_FACTOR2 0xcd9e8d57U
#define PP_PHILOX_STEP0 0x9e3779b9U
#define PP_PHILOX_STEP1 0xbb67ae85U

// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): the draws of elements 2 block and
// 2 block + 1.
PP_SHARED pp_draws pp_philox(uint64_t seed, uint64_t block, uint32_t attempt) {
  uint32_t key0 = (uint32_t)seed, key1 = (uint32_t)(seed >> 32);
  uint32_t word0 = (uint32_t)block, word1 = (uint32_t)(block >> 32), word2 = attempt, word3 = 0;
  for (int round = 0; round < PP_PHILOX_ROUNDS; round++) {
    uint64_t product0 = (uint64_t)word0 * PP_PHILOX_FACTOR0;
    uint64_t product2 = (uint64_t)word2 * PP_PHILOX_FACTOR2;
    word0 = (uint32_t)(product2 >> 32) ^ word1 ^ key0;
    word1 = (uint32_t)product2;
    word2 = (uint32_t)(product0 >> 32) ^ word3 ^ key1;
    word3 = (uint32_t)product0;
    key0 += PP_PHILOX_STEP0;
    key1 += PP_PHILOX_STEP1;
  }
  pp_draws draws = {word0 | (uint64_t)word1 << 32, word2 | (uint64_t)word3 << 32};
  return draws;
}

// Lemire's multiplication, with a fresh draw where the first one is unfair.
PP_SHARED uint64_t pp_random_integer(const pp_random *random, int64_t index, uint64_t draw) {
  for (uint32_t attempt = 1; draw * random->span < random->unfair; attempt++) {
    pp_draws draws = pp_philox(random->seed, (uint64_t)index / 2, attempt);
    draw = index % 2 ? draws.odd : draws.even;
  }
  return random->first + (random->span ? pp_multiply_high(draw, random->span) : draw);
}

// Rounding the result to the dtype keeps it within [lowest, highest].
PP_SHARED double pp_random_real(const pp_random *random, uint64_t draw) {
  uint64_t kept = draw >> (64 - random->precision) << (53 - random->precision);
  double unit = (double)(int64_t)kept * 0x1p-53;
  double value = (random->origin + unit * random->width) * random->scale;
  return pp_clamp(value, random->lowest, random->highest);
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_array(X)                                                                        \
  /* Raw bytes. A GPU's backend also copies to and from the CPU and other GPUs. */                 \
  X(copy, const pp_array *from, const pp_array *to)                                                \
  X(convert, const pp_array *from, const pp_array *to, pp_rounding rounding, int64_t *invalid)      \
  X(fill, pp_element value, const pp_array *out)                                                   \
  X(range, const pp_range *range, const pp_array *out)                                             \
  X(random, const pp_random *random, const pp_array *out)
// clang-format on

#endif
