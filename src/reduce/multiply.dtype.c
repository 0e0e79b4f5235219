// Products: of a stretch of elements, and of short segments.
#define PP_AVX512_BYTES 64
#define PP_SIMD_BASICS_ONLY

#include "reduce/blocks.h"
#include "reduce/floats.h"

// Long products go by rows of this many factors, four rows at once.
enum { FACTORS = 8, STEP = 4 * FACTORS, LANES = PP_LANES(double), VECTORS = FACTORS / LANES };
_Static_assert(VECTORS > 0, "a row must fill a vector");

#if IS_FLOAT

// A lane can take 16 normalised factors, even subnormal ones, and stay a normal number.
enum { BLOCK = 16 * FACTORS };

// pp_normalised for a vector, except that the bias stays in the exponents.
PP_INLINE pp_doubles normalised(pp_doubles values, pp_uint64s *exponents) {
  pp_uint64s fields = (pp_uint64s)values & PP_COARSE_EXPONENT_BITS;
  *exponents += fields >> 52;
  return values * (pp_doubles)(PP_UNDOING_BITS - fields);
}

PP_INLINE double factor_of(element value, bool skips_nans) {
  return skips_nans && isnan(number_of(value)) ? 1 : number_of(value);
}

PP_INLINE pp_doubles factors_at(const element *elements, bool skips_nans) {
  pp_doubles values;
  for (int lane = 0; lane < LANES; lane++)
    values[lane] = number_of(elements[lane]);
  const pp_uint64s are_nans = skips_nans ? (pp_uint64s)(values != values) : (pp_uint64s){0};
  return (pp_doubles)(((pp_uint64s)values & ~are_nans) | (pp_bits_of_double(1) & are_nans));
}

// A double holds the product of four narrower floats as they are.
enum { BIASES_A_STEP = WIDTH == 8 ? STEP : FACTORS, STEPS_A_BLOCK = BLOCK / BIASES_A_STEP };

PP_INLINE pp_doubles multiply_four(const element *elements, bool skips_nans,
                                   pp_uint64s *exponents) {
  pp_doubles rows[4];
  PP_UNROLLED
  for (int64_t row = 0; row < 4; row++) {
    rows[row] = factors_at(elements + row * FACTORS, skips_nans);
    if (WIDTH == 8)
      rows[row] = normalised(rows[row], exponents);
  }
  const pp_doubles all = (rows[0] * rows[1]) * (rows[2] * rows[3]);
  return WIDTH == 8 ? all : normalised(all, exponents);
}

// Of whole rows. It is within 2^-8 and 2^24, times its power of two.
PP_INLINE pp_partial multiply_rows(const element *elements, int64_t count, bool skips_nans) {
  pp_doubles products[VECTORS];
  PP_UNROLLED
  for (int64_t v = 0; v < VECTORS; v++)
    products[v] = (pp_doubles){0} + 1;
  pp_uint64s exponents = {0};
  int64_t biases = 0;
  for (int64_t at = 0; at < count; biases += FACTORS) {
    const int64_t end = pp_min(at + (int64_t)STEPS_A_BLOCK * STEP, count);
    for (; at + STEP <= end; at += STEP, biases += BIASES_A_STEP) {
      pp_prefetch_far_ahead(elements + at, STEP * sizeof(element));
      PP_UNROLLED
      for (int64_t v = 0; v < VECTORS; v++)
        products[v] *= multiply_four(elements + at + v * LANES, skips_nans, &exponents);
    }
    for (; at < end; at += FACTORS, biases += FACTORS) {
      PP_UNROLLED
      for (int64_t v = 0; v < VECTORS; v++)
        products[v] *= normalised(factors_at(elements + at + v * LANES, skips_nans), &exponents);
    }
    PP_UNROLLED
    for (int64_t v = 0; v < VECTORS; v++)
      products[v] = normalised(products[v], &exponents);
  }
  double x[FACTORS];
  memcpy(x, products, sizeof x);
  pp_partial all =
      pp_real_partial(((x[0] * x[4]) * (x[2] * x[6])) * ((x[1] * x[5]) * (x[3] * x[7])));
  all.exponent = -PP_COARSE_BIAS * biases;
  for (int lane = 0; lane < LANES; lane++)
    all.exponent += (int64_t)exponents[lane];
  return all;
}

PP_INLINE pp_partial multiply_parts(const element *elements, int64_t count, bool skips_nans) {
  int64_t at = count - count % FACTORS;
  pp_partial all = at > 0 ? multiply_rows(elements, at, skips_nans) : pp_real_partial(1);
  for (; at < count; at++) {
    const pp_partial factor = pp_normalised(factor_of(elements[at], skips_nans), all.exponent);
    all.real *= factor.real;
    all.exponent = factor.exponent;
  }
  return all;
}

PP_INLINE pp_partial multiply(const element *elements, int64_t count, bool skips_nans) {
  const pp_partial all = multiply_parts(elements, count, skips_nans);
  return pp_normalised(all.real, all.exponent);
}

static pp_partial product(const void *data, int64_t count) {
  return multiply(data, count, false);
}

static pp_partial product_of_numbers(const void *data, int64_t count) {
  return multiply(data, count, true);
}

#if WIDTH == 8
typedef double result;
#else
typedef float result;
#endif

// Of less than a row. The bits are those of `multiply`, unless this makes `*excess` negative.
PP_INLINE result multiply_few(const element *data, int64_t count, int64_t *excess) {
  const bool may_stray = WIDTH == 8 || (WIDTH == 4 && (!__builtin_constant_p(count) || count > 6));
  double total = 1;
  for (int64_t at = 0; at < count; at++) {
    total *= number_of(data[at]);
    *excess |= may_stray ? pp_excess_of(number_of(data[at]), 1000 / (FACTORS - 1)) : 0;
  }
  return (result)total;
}

// One power of two is usually enough to scale the product.
PP_INLINE result multiply_many(const element *data, int64_t count) {
  const pp_partial all = multiply_parts(data, count, false);
  if (all.exponent > -1000 && all.exponent < 1000)
    return (result)(all.real * pp_double_of_bits((uint64_t)(1023 + all.exponent) << 52));
  return (result)pp_partial_to_double(pp_normalised(all.real, all.exponent));
}

#else

typedef uint64_t result;

PP_INLINE uint64_t factor_of(element value) {
  return partial_of(number_of(value)).bits;
}

PP_INLINE result multiply_few(const element *data, int64_t count, int64_t *excess) {
  uint64_t total = 1;
  for (int64_t at = 0; at < count % FACTORS; at++)
    total *= factor_of(data[at]);
  return total;
}

#ifdef PP_HAS_UINT64_MULTIPLY

// Of whole steps.
PP_INLINE uint64_t multiply_steps(const element *elements, int64_t count) {
  uint64_t lanes[STEP], total = 1;
  for (int lane = 0; lane < STEP; lane++)
    lanes[lane] = 1;
  for (int64_t at = 0; at < count; at += STEP) {
    pp_prefetch_far_ahead(elements + at, STEP * sizeof(element));
#pragma GCC unroll 1
    for (int lane = 0; lane < STEP; lane++)
      lanes[lane] *= factor_of(elements[at + lane]);
  }
#pragma GCC unroll 1
  for (int lane = 0; lane < STEP; lane++)
    total *= lanes[lane];
  return total;
}

#endif

static pp_partial product(const void *data, int64_t count) {
  enum { CHAINS = 4 }; // to hide a multiplication's latency
  const element *elements = data;
  uint64_t factors[CHAINS] = {1, 1, 1, 1};
  int64_t at = 0;
#ifdef PP_HAS_UINT64_MULTIPLY
  if (count / STEP >= 2) {
    at = count - count % STEP;
    factors[0] = multiply_steps(elements, at);
  }
#endif
  for (; at + CHAINS <= count; at += CHAINS) {
    for (int64_t chain = 0; chain < CHAINS; chain++) {
      factors[chain] *= factor_of(elements[at + chain]);
      __asm__("" : "+r"(factors[chain])); // vectors would multiply 64 bits in several slow steps
    }
  }
  for (; at < count; at++)
    factors[0] *= factor_of(elements[at]);
  return pp_integer_partial(factors[0] * factors[1] * factors[2] * factors[3]);
}

PP_INLINE result multiply_many(const element *data, int64_t count) {
  return product(data, count).bits;
}

#endif

PP_INLINE bool multiply_block(pp_fold op, const element *data, int width,
                              const pp_reduced_run *all) {
  result *out = (result *)all->out + all->first;
  int64_t excess = 0;
  PP_INDEPENDENT
  for (int segment = 0; segment < PP_BLOCK_SEGMENTS; segment++, data += width)
    out[segment] = multiply_few(data, width, &excess);
  return excess >= 0;
}

static int64_t product_segments(const pp_reduced_run *segments) {
  pp_reduced_run all = *segments;
  pp_take_blocks(multiply_block, PP_FOLD_PRODUCT, &all);
  for (int64_t begin = pp_segment_start(all.bounds, all.first) - all.begin, end;
       all.first < all.end; all.first++, begin = end) {
    end = pp_end_of_first(&all, begin);
    const element *data = (const element *)all.elements + begin;
    int64_t excess = end - begin < FACTORS ? 0 : -1;
    if (excess == 0)
      ((result *)all.out)[all.first] = multiply_few(data, end - begin, &excess);
    if (excess >= 0)
      continue;
    if (end - begin > PIECE)
      break;
    ((result *)all.out)[all.first] = multiply_many(data, end - begin);
  }
  return all.first;
}

const pp_multiply_kernels PP_KERNEL(multiply) = {
    .of[0] = {product, {product_segments, PIECE}, {NULL, 0}},
#if IS_FLOAT
    .of[1] = {.fold = product_of_numbers},
#endif
};
