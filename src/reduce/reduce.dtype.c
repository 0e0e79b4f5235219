#include "cpu/numbers.h"

#if WIDTH > 1
#define PP_SIMD_BASICS_ONLY
#endif

#include "cpu/simd/simd.h"
#include "reduce/cpu.h"

typedef number numbers PP_VECTOR;

enum {
  LANES = PP_LANES(number),
  CHAINS = 4, // vectors in flight, to hide each one's latency
  STRIDE = CHAINS * LANES,
};

PP_INLINE numbers load(const number *data) {
  return *(const numbers *)data;
}

// A short sum reads the whole row that ends where it does, and masks what comes too soon. So its
// length costs no branch.
enum { ROW = IS_FLOAT ? PP_ROW_BYTES / sizeof(number) : WIDTH == 1 ? 32 : 16 };
enum { ROW_VECTORS = ROW / LANES };

typedef uint64_t real_bits PP_VECTOR;

// Vector `v` of the row before `end`, with zeros in all but that row's last `count` lanes.
PP_INLINE numbers load_last(const number *end, int64_t count, int64_t v) {
  enum { WORDS = PP_ROW_BYTES / sizeof(uint64_t) };
#define FOUR_TIMES(word) word, word, word, word
  static const uint64_t masks[2 * WORDS] = {[WORDS] = FOUR_TIMES(UINT64_MAX),
                                            FOUR_TIMES(UINT64_MAX),
                                            FOUR_TIMES(UINT64_MAX),
                                            FOUR_TIMES(UINT64_MAX)};
  const int64_t first = v * LANES - ROW;
  return (numbers)((real_bits)load(end + first) &
                   (real_bits)load((const number *)(masks + WORDS) + count + first));
}

#if IS_FLOAT

// Where NaNs are skipped, they add 0.
PP_INLINE numbers addends(numbers values, bool skips_nans) {
  return skips_nans ? (numbers)((real_bits)values & (real_bits)(values == values)) : values;
}

// Sums take the same steps whatever a vector's size: rows are added lane by lane, the last one as
// load_last has it, and the lanes are folded to a quarter of a row and then to one.
enum { QUARTER = ROW / 4, QUARTER_VECTORS = QUARTER / LANES };
_Static_assert(QUARTER_VECTORS > 0, "a quarter of a row must fill a vector");

PP_INLINE void fold_to_quarter(numbers sums[ROW_VECTORS]) {
  PP_UNROLLED
  for (int v = 0; v < QUARTER_VECTORS; v++)
    sums[v] = (sums[v] + sums[v + QUARTER_VECTORS]) +
              (sums[v + 2 * QUARTER_VECTORS] + sums[v + 3 * QUARTER_VECTORS]);
}

PP_INLINE number fold_to_lane(const numbers sums[QUARTER_VECTORS]) {
  typedef number eighth __attribute__((vector_size(PP_ROW_BYTES / 8)));
  eighth halves[2];
  memcpy(halves, sums, sizeof halves);
  eighth lanes = halves[0] + halves[1];
#if WIDTH < 8
  lanes += (eighth){lanes[2], lanes[3], lanes[0], lanes[1]};
#endif
  return lanes[0] + lanes[1];
}

// What load_last gives, where nothing before `data` may be read.
PP_INLINE numbers load_few(const number *data, int64_t count, int64_t v) {
  const int64_t first = count - ROW + v * LANES;
  if (first >= 0)
    return load(data + first);
  numbers few = {0};
  PP_UNROLLED
  for (int lane = LANES - 1; lane > 0; lane--) {
    if (first + lane < 0)
      break;
    few[lane] = data[first + lane];
  }
  return few;
}

PP_INLINE number sum_in_lanes(const number *data, int64_t count, bool skips_nans) {
  const bool has_row = count >= ROW;
  numbers sums[ROW_VECTORS];
  PP_UNROLLED
  for (int64_t v = 0; v < ROW_VECTORS; v++)
    sums[v] = (numbers){0};
  for (; count > ROW; data += ROW, count -= ROW) {
    pp_prefetch_ahead(data, sizeof sums);
    PP_UNROLLED
    for (int64_t v = 0; v < ROW_VECTORS; v++)
      sums[v] += addends(load(data + v * LANES), skips_nans);
  }
  PP_UNROLLED
  for (int64_t v = 0; v < ROW_VECTORS; v++)
    sums[v] +=
        addends(has_row ? load_last(data + count, count, v) : load_few(data, count, v), skips_nans);
  fold_to_quarter(sums);
  return fold_to_lane(sums);
}

// A float32 goes through at most 80 roundings in a block, which is 5e-6 of the magnitudes' sum.
// From there on it is in a double.
enum { SUM_BLOCK = PP_PIECE_BYTES / sizeof(number) };

PP_INLINE double sum_block(const element *data, int64_t count, bool skips_nans) {
#if IS_HALF
  number widened[SUM_BLOCK];
  for (int64_t i = 0; i < count; i++)
    widened[i] = number_of(data[i]);
  return sum_in_lanes(widened, count, skips_nans);
#else
  double total = sum_in_lanes(data, count, skips_nans);
  if (WIDTH == 8 || isfinite(total))
    return total;
  total = 0; // a lane may have overflowed where the sum does not
  for (int64_t i = 0; i < count; i++)
    total += skips_nans && isnan(data[i]) ? 0 : data[i];
  return total;
#endif
}

PP_INLINE pp_partial sum_blocks(const void *data, int64_t count, bool skips_nans) {
  if (count <= SUM_BLOCK) // spares short segments the loop
    return pp_real_partial(sum_block(data, count, skips_nans));
  double total = 0;
  for (int64_t at = 0; at < count; at += SUM_BLOCK)
    total += sum_block((const element *)data + at, pp_min(SUM_BLOCK, count - at), skips_nans);
  return pp_real_partial(total);
}

static pp_partial sum(const void *data, int64_t count) {
  return sum_blocks(data, count, false);
}

static pp_partial sum_of_numbers(const void *data, int64_t count) {
  return sum_blocks(data, count, true);
}

#define sum_by(data, count, skips_nans) ((skips_nans) ? sum_of_numbers : sum)(data, count)

#if IS_HALF

#define sum_row NULL

#else

static double sum_row(const void *row) {
  return sum_in_lanes(row, ROW, false);
}

typedef number result;

// What `sum` gives for up to one row or two, where that much can be read before `end`.
PP_INLINE result short_sum(const element *end, int64_t count, int rows, bool skips_nans) {
  const int64_t first_row = rows == 2 && count > ROW ? ROW : 0;
  numbers sums[ROW_VECTORS];
  PP_UNROLLED
  for (int64_t v = 0; v < ROW_VECTORS; v++) {
    sums[v] = addends(load_last(end, count - first_row, v), skips_nans);
    if (rows == 2)
      sums[v] += addends(load_last(end - count + first_row, first_row, v), skips_nans);
  }
  fold_to_quarter(sums);
  const number total = fold_to_lane(sums) + 0; // which is never -0
  return WIDTH == 8 || isfinite(total) ? total
                                       : (number)sum_by(end - count, count, skips_nans).real;
}

#endif

typedef double reals PP_VECTOR;

// A lane can take 16 normalised factors, even subnormal ones, and stay a normal number.
enum { REAL_LANES = PP_LANES(double), FACTORS = 8, PRODUCT_BLOCK = 16 * FACTORS };
_Static_assert(FACTORS % REAL_LANES == 0, "the factors must fill whole vectors");

// pp_normalised for a vector, except that the bias stays in the exponents.
PP_INLINE reals normalised(reals values, real_bits *exponents) {
  real_bits fields = (real_bits)values & PP_COARSE_EXPONENT_BITS;
  *exponents += fields >> 52;
  return values * (reals)(PP_UNDOING_BITS - fields);
}

PP_INLINE double factor_of(element value, bool skips_nans) {
  return skips_nans && isnan(number_of(value)) ? 1 : number_of(value);
}

PP_INLINE pp_partial multiply(const element *elements, int64_t count, bool skips_nans) {
  reals products[FACTORS / REAL_LANES];
  PP_UNROLLED
  for (int64_t v = 0; v < FACTORS / REAL_LANES; v++)
    products[v] = (reals){0} + 1;
  real_bits exponents = {0};
  int64_t at = 0, biases = 0, whole = count - count % FACTORS;
  for (; at < whole; biases += FACTORS) {
    for (int64_t end = pp_min(at + PRODUCT_BLOCK, whole); at < end; at += FACTORS) {
      pp_prefetch_ahead(elements + at, FACTORS * sizeof(element));
      PP_UNROLLED
      for (int64_t v = 0; v < FACTORS / REAL_LANES; v++) {
        reals values;
        for (int lane = 0; lane < REAL_LANES; lane++)
          values[lane] = number_of(elements[at + v * REAL_LANES + lane]);
        if (skips_nans) {
          const real_bits are_nans = (real_bits)(values != values);
          values = (reals)(((real_bits)values & ~are_nans) | (pp_bits_of_double(1) & are_nans));
        }
        products[v] *= normalised(values, &exponents);
      }
    }
    PP_UNROLLED
    for (int64_t v = 0; v < FACTORS / REAL_LANES; v++)
      products[v] = normalised(products[v], &exponents);
  }
  double total = 1;
  int64_t exponent = -PP_COARSE_BIAS * (whole + biases);
  PP_UNROLLED
  for (int lane = 0; lane < FACTORS; lane++)
    total *= products[lane / REAL_LANES][lane % REAL_LANES];
  for (int lane = 0; lane < REAL_LANES; lane++)
    exponent += (int64_t)exponents[lane];
  for (; at < count; at++) {
    pp_partial factor = pp_normalised(factor_of(elements[at], skips_nans), exponent);
    total *= factor.real;
    exponent = factor.exponent;
  }
  return pp_normalised(total, exponent);
}

static pp_partial product(const void *data, int64_t count) {
  return multiply(data, count, false);
}

static pp_partial product_of_numbers(const void *data, int64_t count) {
  return multiply(data, count, true);
}

// A NaN that is skipped lies at the other end.
PP_INLINE pp_partial extreme_by_ordinal(pp_fold op, const element *data, int64_t count,
                                        bool skips_nans) {
  const pp_fold side = (op == PP_FOLD_MIN) != skips_nans ? PP_FOLD_MIN : PP_FOLD_MAX;
  ordinal best = ordinal_of(side, data[0]);
  for (int64_t i = 0; i < count; i++)
    best = better_ordinal(op, best, ordinal_of(side, data[i]));
  return partial_of(number_of(element_of_ordinal(best)));
}

#else

static pp_partial sum(const void *data, int64_t count) {
  const element *elements = data;
#if WIDTH <= 2
  int32_t total = 0; // holds a chunk's, in twice the lanes
  for (int64_t i = 0; i < count; i++)
    total += number_of(elements[i]);
#else
  uint64_t total = 0;
  for (int64_t i = 0; i < count; i++)
    total += (uint64_t)elements[i];
#endif
  return pp_integer_partial((uint64_t)(int64_t)total);
}

#define sum_by(data, count, skips_nans) sum(data, count)

typedef uint64_t result;

// A signed element is added as an unsigned one, which is too high by this.
#define BIAS (WIDTH < 8 && (element)-1 < 1 ? UINT64_C(1) << (8 * WIDTH - 1) : 0)

// Each 64-bit word has fields that are wide enough for the sum of two rows.
enum { FIELD_BITS = WIDTH == 8 ? 64 : 16 * WIDTH };
#define ONE_IN_EACH_FIELD (UINT64_MAX / (UINT64_MAX >> (64 - FIELD_BITS)))

PP_INLINE real_bits in_fields(numbers values) {
  if (WIDTH == 8)
    return (real_bits)values;
  const uint64_t low_halves = ONE_IN_EACH_FIELD * (word)-1;
  const real_bits words = (real_bits)(values ^ (element)BIAS);
  return (words & low_halves) + (words >> FIELD_BITS / 2 & low_halves);
}

PP_INLINE result short_sum(const element *end, int64_t count, int rows, bool skips_nans) {
#if WIDTH == 1
  if (DTYPE == PP_BOOL) {
    uint64_t trues = 0;
    PP_UNROLLED
    for (int v = 0; v < rows * ROW_VECTORS; v++)
      trues |= (uint64_t)pp_lane_bits((pp_bytes)(load(end - (rows * ROW - v * LANES)) != 0), 1)
               << v * LANES;
    trues = rows == 2 && count == 0 ? 0 : trues >> (rows * ROW - count);
    return (result)(pp_count_bits((uint32_t)trues) +
                    (rows == 2 ? pp_count_bits((uint32_t)(trues >> 32)) : 0));
  }
#endif
  real_bits words = {0};
  uint64_t total = 0;
  PP_UNROLLED
  for (int64_t v = 0; v < (int64_t)rows * ROW_VECTORS; v++) {
    const int64_t later = v / ROW_VECTORS * ROW, kept = pp_min(pp_max(count - later, 0), ROW);
    words += in_fields(load_last(end - later, rows == 1 ? count : kept, v % ROW_VECTORS));
  }
  for (int lane = 0; lane < PP_LANES(uint64_t); lane++)
    total += words[lane];
  return (total * ONE_IN_EACH_FIELD >> (64 - FIELD_BITS)) - BIAS * (uint64_t)(rows * ROW);
}

static pp_partial product(const void *data, int64_t count) {
  const element *elements = data;
  uint64_t factors[CHAINS] = {1, 1, 1, 1};
  int64_t at = 0;
  for (; at + CHAINS <= count; at += CHAINS) {
    for (int64_t chain = 0; chain < CHAINS; chain++) {
      factors[chain] *= partial_of(number_of(elements[at + chain])).bits;
      __asm__("" : "+r"(factors[chain])); // vectors would multiply 64 bits in several slow steps
    }
  }
  for (; at < count; at++)
    factors[0] *= partial_of(number_of(elements[at])).bits;
  return pp_integer_partial(factors[0] * factors[1] * factors[2] * factors[3]);
}

#endif

#if IS_HALF

#define sum_segments NULL
#define sum_segments_of_numbers NULL

#else

PP_INLINE int64_t sum_by_rows(const element *data, int64_t origin, pp_bounds bounds, int64_t first,
                              int64_t last, result *out, int rows, bool skips_nans) {
  const int64_t most = (int64_t)rows * ROW;
  for (int64_t begin = pp_segment_start(bounds, first) - origin, end; first < last;
       first++, begin = end) {
    end = bounds.offsets ? bounds.offsets[first + 1] - origin : begin + bounds.width;
    if (__builtin_expect(end - begin <= most && end >= most, 1))
      out[first] = short_sum(data + end, end - begin, rows, skips_nans);
    else if (end - begin <= pp_piece_length(DTYPE))
      pp_store_partial(pp_folded_dtype(PP_FOLD_SUM, DTYPE), out, first,
                       sum_by(data + begin, end - begin, skips_nans));
    else
      break;
  }
  return first;
}

PP_INLINE int64_t sum_by_length(const void *data, int64_t origin, pp_bounds bounds, int64_t first,
                                int64_t last, void *out, bool skips_nans) {
  const int64_t length = pp_segment_start(bounds, last) - pp_segment_start(bounds, first);
  if (bounds.offsets ? length <= (last - first) * ROW * 3 / 4 : bounds.width <= ROW)
    return sum_by_rows(data, origin, bounds, first, last, out, 1, skips_nans);
  return sum_by_rows(data, origin, bounds, first, last, out, 2, skips_nans);
}

static int64_t sum_segments(const void *data, int64_t origin, pp_bounds bounds, int64_t first,
                            int64_t last, void *out) {
  return sum_by_length(data, origin, bounds, first, last, out, false);
}

#if IS_FLOAT

static int64_t sum_segments_of_numbers(const void *data, int64_t origin, pp_bounds bounds,
                                       int64_t first, int64_t last, void *out) {
  return sum_by_length(data, origin, bounds, first, last, out, true);
}

#endif

#endif

#if IS_HALF

PP_INLINE pp_partial extreme(pp_fold op, const element *data, int64_t count, bool skips_nans) {
  return extreme_by_ordinal(op, data, count, skips_nans);
}

#else

// pick_one in each lane. The compiler finds the instruction for integers, but not always for
// floats.
PP_INLINE numbers pick(pp_fold op, numbers a, numbers b) {
#if IS_FLOAT && WIDTH == 4
  return op == PP_FOLD_MIN ? pp_min_floats(a, b) : pp_max_floats(a, b);
#elif IS_FLOAT
  return op == PP_FOLD_MIN ? pp_min_doubles(a, b) : pp_max_doubles(a, b);
#else
  numbers picked;
  for (int lane = 0; lane < LANES; lane++)
    picked[lane] = pick_one(op, a[lane], b[lane]);
  return picked;
#endif
}

// The extreme by `pick`. In floats, `*is_sure` turns false if there may be a NaN: their sum is one.
// Where NaNs are skipped, `best` starts at the identity and never takes one.
PP_INLINE number pick_all(pp_fold op, const element *data, int64_t count, bool skips_nans,
                          bool *is_sure) {
  // Taking an element twice does no harm, so the last vector stands in for a ragged end.
  numbers last = load(data + count - LANES);
  if (skips_nans)
    last = pick(op, last, (numbers){0} + number_in(pp_identity(op, DTYPE)));
  numbers best[CHAINS] = {last, last, last, last};
  numbers sum = last; // NOLINT(*.DeadStores): unused for integers
  for (; count >= STRIDE; data += STRIDE, count -= STRIDE) {
    pp_prefetch_ahead(data, sizeof best);
    numbers values[CHAINS];
    PP_UNROLLED
    for (int64_t chain = 0; chain < CHAINS; chain++) {
      values[chain] = load(data + chain * LANES);
      best[chain] =
          skips_nans ? pick(op, values[chain], best[chain]) : pick(op, best[chain], values[chain]);
    }
    if (IS_FLOAT)
      sum += (values[0] + values[1]) + (values[2] + values[3]);
  }
  numbers lanes = pick(op, pick(op, best[0], best[1]), pick(op, best[2], best[3]));
  for (; count > LANES; data += LANES, count -= LANES) {
    lanes = skips_nans ? pick(op, load(data), lanes) : pick(op, lanes, load(data));
    if (IS_FLOAT)
      sum += load(data);
  }
  number picked = lanes[0];
  for (int lane = 0; lane < LANES; lane++)
    picked = pick_one(op, picked, lanes[lane]);
  for (int lane = 0; IS_FLOAT && !skips_nans && lane < LANES / 2; lane++)
    *is_sure &= !isunordered((double)sum[lane], (double)sum[LANES - 1 - lane]);
  return picked;
}

#if IS_FLOAT

// The extreme is a zero, so the signs of the other elements cannot mislead.
PP_INLINE number extreme_zero(pp_fold op, const element *data, int64_t count, bool skips_nans) {
  const word none = op == PP_FOLD_MIN ? 0 : (word)-1;
  word signs = none;
  for (int64_t i = 0; i < count; i++) {
    word bits;
    memcpy(&bits, data + i, sizeof bits);
    bits = skips_nans && isnan(data[i]) ? none : bits;
    signs = op == PP_FOLD_MIN ? signs | bits : signs & bits;
  }
  return signs >> (8 * WIDTH - 1) ? -(number)0 : 0;
}

#endif

PP_INLINE pp_partial extreme(pp_fold op, const element *data, int64_t count, bool skips_nans) {
  bool is_sure = count >= LANES;
  number best = data[0];
  if (is_sure)
    best = pick_all(op, data, count, skips_nans, &is_sure);
#if IS_FLOAT
  if (!is_sure || (skips_nans && best == number_in(pp_identity(op, DTYPE)))) // perhaps only NaNs
    return extreme_by_ordinal(op, data, count, skips_nans);
  return partial_of(best == 0 ? extreme_zero(op, data, count, skips_nans) : best);
#else
  for (int64_t i = 1; !is_sure && i < count % LANES; i++)
    best = fold_pair(op, best, data[i]);
  return partial_of(number_of(best));
#endif
}

#endif

static pp_partial min(const void *data, int64_t count) {
  return extreme(PP_FOLD_MIN, data, count, false);
}

static pp_partial max(const void *data, int64_t count) {
  return extreme(PP_FOLD_MAX, data, count, false);
}

typedef element elements_vector PP_VECTOR;
typedef int32_t quads PP_VECTOR;

// How many elements surely come before the first that equals `wanted`. Each 4 bytes of a match
// mark their distance from the end, and the greatest wins: leaving early would cost a wrong branch.
PP_INLINE int64_t skip_unequal(const element *data, int64_t count, element wanted) {
  enum { STEP = PP_LANES(element), QUADS = PP_LANES(int32_t) };
  int32_t vectors = (int32_t)(count / STEP), farthest = 0;
  quads distances, marks = {0};
  for (int lane = 0; lane < QUADS; lane++)
    distances[lane] = vectors * QUADS - lane;
#pragma GCC unroll 2
  for (int32_t v = 0; v < vectors; v++, distances -= QUADS) {
    quads matches = (quads)(((const elements_vector *)data)[v] == wanted);
    if (WIDTH < 4)
      matches = (quads)(matches != 0);
    quads marked = matches & distances;
    for (int lane = 0; lane < QUADS; lane++)
      marks[lane] = marked[lane] > marks[lane] ? marked[lane] : marks[lane];
  }
  for (int lane = 0; lane < QUADS; lane++)
    farthest = marks[lane] > farthest ? marks[lane] : farthest;
  return (int64_t)(vectors * QUADS - farthest) * 4 / WIDTH;
}

static int64_t find(const void *data, int64_t count, pp_partial value) {
  enum { BLOCK = 512 };
  const element *elements = data;
  number wanted = number_in(value);
  bool is_nan = IS_FLOAT && isnan(value.real);
  // These match elements with other bits than their own, which `==` on those does not see.
  bool has_aliases = is_nan || (IS_HALF && wanted == 0) || (DTYPE == PP_BOOL && wanted != 0);
  int64_t at = 0;
  for (int64_t skipped = BLOCK; !has_aliases && skipped == BLOCK; at += skipped)
    skipped = skip_unequal(elements + at, pp_min(BLOCK, count - at), element_of(wanted));
  for (; at < count - 1; at++)
    if (number_of(elements[at]) == wanted || (is_nan && isnan((double)number_of(elements[at]))))
      break;
  return pp_min(at, count - 1);
}

#if IS_FLOAT

static pp_partial min_of_numbers(const void *data, int64_t count) {
  return extreme(PP_FOLD_MIN, data, count, true);
}

static pp_partial max_of_numbers(const void *data, int64_t count) {
  return extreme(PP_FOLD_MAX, data, count, true);
}

static const pp_reduce_kernels skipping_nans = {
    {sum_of_numbers, product_of_numbers, min_of_numbers, max_of_numbers},
    sum_segments_of_numbers,
    NULL,
    find,
    NULL};

const pp_reduce_kernels PP_KERNEL(reduce) = {
    {sum, product, min, max}, sum_segments, sum_row, find, &skipping_nans};

#else

PP_INLINE pp_partial fold_bits(pp_fold op, const element *data, int64_t count) {
  number total = number_in(pp_identity(op, DTYPE));
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    total = fold_pair(op, total, number_of(data[i]));
  return partial_of(total);
}

static pp_partial bit_and(const void *data, int64_t count) {
  return fold_bits(PP_FOLD_AND, data, count);
}

static pp_partial bit_or(const void *data, int64_t count) {
  return fold_bits(PP_FOLD_OR, data, count);
}

static pp_partial bit_xor(const void *data, int64_t count) {
  return fold_bits(PP_FOLD_XOR, data, count);
}

const pp_reduce_kernels PP_KERNEL(reduce) = {
    {sum, product, min, max, bit_and, bit_or, bit_xor}, sum_segments, NULL, find, NULL};

#endif
