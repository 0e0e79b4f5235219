// One pass over a piece gives its mean, or its variance by the distances from its first element.
// That element is within the piece's spread, so taking the mean off the squares loses no more bits
// than the count has, whatever offset the elements share.
#define PP_SIMD_BASICS_ONLY

#include "cpu/numbers.h"
#include "cpu/simd/simd.h"
#include "reduce/cpu_moments.h"

#define IS_WIDE_INTEGER (!IS_FLOAT && WIDTH == 8)
#define MAY_OVERFLOW (IS_FLOAT && WIDTH == 8)

// Sums take the same steps whatever a vector's size: a row of lanes is folded to a quad, which
// takes the whole quads that are left and is folded to one lane.
enum { ROW = 16, QUAD = 4, LANES = PP_LANES(double) };
_Static_assert(QUAD % LANES == 0, "a quad must fill whole vectors");

typedef uint64_t words PP_VECTOR;

// What is done to an element before it is added up.
typedef struct {
  bool is_distance; // or else the element counts as it is, and has no square
  element origin;
  double scale;
} measure;

// A 64-bit integer's halves go into the last bits of doubles, which then subtract exactly.
#define UNSIGNED(bits) ((bits) ^ (DTYPE == PP_INT64 ? UINT64_C(1) << 63 : 0))
#define UPPER_HALF(bits) (UNSIGNED(bits) >> 32 | UINT64_C(0x453) << 52)
#define LOWER_HALF(bits) (((bits)&UINT32_MAX) | UINT64_C(0x433) << 52)

PP_INLINE double term_of(measure how, element value) {
  if (IS_WIDE_INTEGER) {
    const uint64_t bits = (uint64_t)value, origin = (uint64_t)how.origin;
    return (pp_double_of_bits(UPPER_HALF(bits)) - pp_double_of_bits(UPPER_HALF(origin))) +
           (pp_double_of_bits(LOWER_HALF(bits)) - pp_double_of_bits(LOWER_HALF(origin)));
  }
  const double term = (double)number_of(value) * how.scale;
  return how.is_distance ? term - (double)number_of(how.origin) * how.scale : term;
}

PP_INLINE pp_doubles terms_at(measure how, const element *data) {
  if (IS_WIDE_INTEGER) {
    const words bits = *(const words *)data, origin = (words){0} + (uint64_t)how.origin;
    return ((pp_doubles)UPPER_HALF(bits) - (pp_doubles)UPPER_HALF(origin)) +
           ((pp_doubles)LOWER_HALF(bits) - (pp_doubles)LOWER_HALF(origin));
  }
  pp_doubles terms;
  for (int lane = 0; lane < LANES; lane++)
    terms[lane] = (double)number_of(data[lane]);
  terms *= how.scale;
  if (how.is_distance)
    terms -= (double)number_of(how.origin) * how.scale;
  return terms;
}

typedef struct {
  pp_doubles terms[ROW / LANES], squares[ROW / LANES];
} lane_sums;

PP_INLINE void add_lanes(measure how, lane_sums *sums, const element *data, int lanes) {
  PP_UNROLLED
  for (int64_t v = 0; v < lanes / LANES; v++) {
    const pp_doubles terms = terms_at(how, data + v * LANES);
    sums->terms[v] += terms;
    sums->squares[v] += terms * terms;
  }
}

PP_INLINE void fold_to_quad(pp_doubles *row) {
  enum { STEP = QUAD / LANES };
  PP_UNROLLED
  for (int v = 0; v < STEP; v++)
    row[v] = (row[v] + row[v + STEP]) + (row[v + 2 * STEP] + row[v + 3 * STEP]);
}

PP_INLINE double fold_to_lane(const pp_doubles *quad) {
  return (quad[0][0] + quad[2 / LANES][2 % LANES]) + (quad[0][1] + quad[3 / LANES][3 % LANES]);
}

typedef struct {
  double terms, squares;
} power_sums;

PP_INLINE power_sums add_up(measure how, const element *data, int64_t count) {
  power_sums total = {0, 0};
  if (count >= QUAD) {
    lane_sums sums = {{{0}}, {{0}}};
    if (count >= ROW) {
      for (; count >= ROW; data += ROW, count -= ROW) {
        pp_prefetch_ahead(data, ROW * sizeof *data);
        add_lanes(how, &sums, data, ROW);
      }
      fold_to_quad(sums.terms);
      fold_to_quad(sums.squares);
    }
    for (; count >= QUAD; data += QUAD, count -= QUAD)
      add_lanes(how, &sums, data, QUAD);
    total = (power_sums){fold_to_lane(sums.terms), fold_to_lane(sums.squares)};
  }
  for (int64_t at = 0; at < (count & (QUAD - 1)); at++) {
    const double term = term_of(how, data[at]);
    total.terms += term;
    total.squares += term * term;
  }
  return total;
}

#if IS_FLOAT

static __attribute__((noinline)) pp_total shrunk_total(const element *data, int64_t count) {
  const double sum = add_up((measure){.scale = PP_SHRINK}, data, count).terms;
  return (pp_total){(double)count, {sum, 0}, PP_SHRINK};
}

PP_INLINE pp_total total_of(const element *data, int64_t count) {
  const double sum = add_up((measure){.scale = 1}, data, count).terms;
  if (MAY_OVERFLOW && !(fabs(sum) < PP_SAFE_TO_ADD))
    return shrunk_total(data, count);
  return (pp_total){(double)count, {sum, 0}, 1};
}

#elif IS_WIDE_INTEGER

// The sum of the upper halves tells how often that of the whole elements has wrapped.
PP_INLINE pp_total total_of(const element *data, int64_t count) {
  uint64_t wrapped = 0, halves = 0;
  for (int64_t at = 0; at < count; at++) {
    const uint64_t bits = (uint64_t)data[at];
    wrapped += bits;
    halves += UNSIGNED(bits) >> 32;
  }
  const int64_t upper = (int64_t)halves - (DTYPE == PP_INT64 ? count << 31 : 0);
  const int64_t lower = (int64_t)(wrapped - ((uint64_t)upper << 32));
  return (pp_total){(double)count, pp_two_sum((double)upper * 0x1p32, (double)lower), 1};
}

#else

PP_INLINE pp_total total_of(const element *data, int64_t count) {
#if WIDTH <= 2
  int32_t sum = 0; // holds a piece's, in twice the lanes
#else
  int64_t sum = 0;
#endif
  for (int64_t at = 0; at < count; at++)
    sum += number_of(data[at]);
  return (pp_total){(double)count, {(double)sum, 0}, 1};
}

#endif

static pp_total total(const void *data, int64_t count) {
  return total_of(data, count);
}

// Rounding can make the difference negative only where the squares underflow.
PP_INLINE double at_least_zero(double value) {
  return value < 0 ? 0 : value;
}

PP_INLINE bool are_safe(power_sums sums) {
  return !IS_FLOAT || sums.squares < PP_SAFE_TO_ADD;
}

// For distances that are huge, or not finite.
static __attribute__((noinline)) pp_spread shrunk_spread(const element *data, int64_t count) {
  const element origin = data[0];
  const power_sums sums = add_up((measure){true, origin, PP_SHRINK}, data, count);
  const double shift = sums.terms / (double)count;
  pp_spread spread = {(double)count, {0, 0}, 0, sums.squares + sums.terms * 0};
  if (spread.shrunk_squares < INFINITY) {
    spread.mean = pp_two_sum((double)number_of(origin), shift / PP_SHRINK);
    spread.shrunk_squares = at_least_zero(sums.squares - sums.terms * shift);
  }
  return spread;
}

static pp_spread spread(const void *data, int64_t count) {
  const element origin = *(const element *)data;
  const power_sums sums = add_up((measure){true, origin, 1}, data, count);
  if (!are_safe(sums))
    return shrunk_spread(data, count);
  const pp_double_double exact = pp_load_exactly(DTYPE, &origin, 0);
  const double shift = sums.terms / (double)count;
  return (pp_spread){(double)count, pp_two_sum(exact.high, exact.low + shift),
                     at_least_zero(sums.squares - sums.terms * shift), 0};
}

PP_INLINE double mean_of(const element *data, int64_t count) {
  const pp_total all = total_of(data, count);
  return all.scale == 1 ? all.sum.high / all.count : pp_mean_of(all);
}

// With one division, so that small whole numbers are rounded only once.
PP_INLINE double variance_of(const element *data, int64_t count, double ddof) {
  const double n = (double)count;
  if (n <= ddof)
    return NAN;
  const power_sums sums = add_up((measure){true, data[0], 1}, data, count);
  if (!are_safe(sums))
    return pp_variance_of(shrunk_spread(data, count), ddof);
  return at_least_zero(n * sums.squares - sums.terms * sums.terms) / (n * (n - ddof));
}

PP_INLINE int64_t measure_segments(const pp_short_segments *given, bool is_mean, double ddof) {
  const pp_short_segments all = *given;
  int64_t segment = all.first, begin = pp_segment_start(all.bounds, segment);
  for (; segment < all.end; segment++) {
    const int64_t count = pp_segment_start(all.bounds, segment + 1) - begin;
    if (count > pp_piece_length(DTYPE))
      break;
    const element *data = (const element *)all.elements + (begin - all.begin);
    all.out[segment] = is_mean ? mean_of(data, count) : variance_of(data, count, ddof);
    begin += count;
  }
  return segment;
}

static int64_t means(const pp_short_segments *segments) {
  return measure_segments(segments, true, 0);
}

static int64_t variances(const pp_short_segments *segments, double ddof) {
  return measure_segments(segments, false, ddof);
}

const pp_moments_kernels PP_KERNEL(moments) = {total, spread, means, variances};
