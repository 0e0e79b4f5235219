// One pass over a piece gives its mean, or its variance by the distances from its first element.
// That element is within the piece's spread, so taking the mean off the squares loses no more bits
// than the count has, whatever offset the elements share.
#include "cpu/kernel.h"
#include "reduce/cpu_moments.h"

#if WIDTH < 4 // the driver widens these

const pp_moments_kernels PP_KERNEL(moments) = {0};

#else

#include "cpu/simd/simd.h"

#define IS_WIDE_INTEGER (!IS_FLOAT && WIDTH == 8)
#define MAY_OVERFLOW (IS_FLOAT && WIDTH == 8)

// Sums take the same steps whatever a vector's size. A long one starts with rows of lanes, which
// are folded to a quad. That takes the elements that are left, and is folded to one lane.
enum { QUAD = 4, MOST_QUADS = 8, LONGEST_SHORT = 128 };
enum { LANES = PP_LANES(double), QUAD_VECTORS = QUAD / LANES };
_Static_assert(LANES == 2 || LANES == 4, "a quad must be one vector or two");

typedef uint64_t words PP_VECTOR;

// What is done to an element before it is added up.
typedef struct {
  bool is_distance; // or else the element counts as it is
  element origin;
  double scale;
} measure;

PP_INLINE pp_doubles terms_at(measure how, const element *data) {
  if (IS_WIDE_INTEGER) {
    const words bits = *(const words *)data, origin = (words){0} + (uint64_t)how.origin;
    return ((pp_doubles)PP_UPPER_HALF(bits) - (pp_doubles)PP_UPPER_HALF(origin)) +
           ((pp_doubles)PP_LOWER_HALF(bits) - (pp_doubles)PP_LOWER_HALF(origin));
  }
  pp_doubles terms;
  for (int lane = 0; lane < LANES; lane++)
    terms[lane] =
        DTYPE == PP_UINT32 ? (int32_t)((uint32_t)data[lane] ^ 1U << 31) : (double)data[lane];
  if (DTYPE == PP_UINT32) // only signed lanes convert in one step
    terms += 0x1p31;
  terms *= how.scale;
  if (how.is_distance)
    terms -= (double)how.origin * how.scale;
  return terms;
}

// Of several quads. Vector v of quad q is at `v * quads + q`.
typedef struct {
  pp_doubles terms[MOST_QUADS * QUAD_VECTORS], squares[MOST_QUADS * QUAD_VECTORS];
} lane_sums;

// With `is_cut`, only the first `count` elements are added, though all four are read.
PP_INLINE void add_quad(measure how, lane_sums *sums, int quad, int quads, const element *data,
                        bool is_cut, double count) {
  PP_UNROLLED
  for (int64_t v = 0; v < QUAD_VECTORS; v++) {
    pp_doubles terms = terms_at(how, data + v * LANES), places;
    for (int lane = 0; lane < LANES; lane++)
      places[lane] = (double)(v * LANES + lane);
    if (is_cut)
      terms = (pp_doubles)((words)terms & (words)(places < count));
    pp_doubles *sum = sums->terms + v * quads + quad;
    if (WIDTH == 4)
      *sum = pp_add_on_multiplier(*sum, terms);
    else
      *sum += terms;
    sums->squares[v * quads + quad] += terms * terms;
  }
}

PP_INLINE void fold_to_quad(pp_doubles *row, int quads) {
  PP_UNROLLED
  for (; quads > 1; quads /= 2) {
    PP_UNROLLED
    for (int64_t v = 0; v < (int64_t)quads / 2 * QUAD_VECTORS; v++)
      row[v] = row[2 * v] + row[2 * v + 1];
  }
}

PP_INLINE double fold_to_lane(const pp_doubles *quad) {
  return (quad[0][0] + quad[0][1]) + (quad[2 / LANES][2 % LANES] + quad[3 / LANES][3 % LANES]);
}

// The same for as many quads as a vector has lanes.
PP_INLINE pp_doubles fold_to_lanes(const pp_doubles *quads) {
  pp_doubles pairs[2], left, right;
  PP_UNROLLED
  for (int64_t v = 0; v < 2; v++) {
    pp_doubles even, odd;
    PP_UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
      even[lane] = quads[2 * v + lane % 2][lane & ~1];
      odd[lane] = quads[2 * v + lane % 2][lane | 1];
    }
    pairs[v] = even + odd;
  }
  PP_UNROLLED
  for (int lane = 0; lane < LANES; lane++) {
    const int at = lane / 2 * 4 + lane % 2;
    left[lane] = pairs[at / LANES][at % LANES];
    right[lane] = pairs[(at + 2) / LANES][(at + 2) % LANES];
  }
  return left + right;
}

typedef struct {
  double terms, squares;
} power_sums;

PP_INLINE power_sums add_up(measure how, const element *data, int64_t count) {
  lane_sums sums = {{{0}}, {{0}}};
  if (count > LONGEST_SHORT) {
    const int quads = how.is_distance ? MOST_QUADS / 2 : MOST_QUADS, row = quads * QUAD;
    for (; count >= row; data += row, count -= row) {
      pp_prefetch_far_ahead(data, (size_t)row * sizeof *data);
      PP_UNROLLED
      for (int quad = 0; quad < quads; quad++)
        add_quad(how, &sums, quad, quads, data + (ptrdiff_t)quad * QUAD, false, 0);
    }
    fold_to_quad(sums.terms, quads);
    fold_to_quad(sums.squares, quads);
  }
  for (; count >= QUAD; data += QUAD, count -= QUAD)
    add_quad(how, &sums, 0, 1, data, false, 0);
  if (count > 0) {
    const element rest[QUAD] = {data[0], data[count / 2], data[count - 1]};
    add_quad(how, &sums, 0, 1, rest, true, (double)count);
  }
  return (power_sums){fold_to_lane(sums.terms), fold_to_lane(sums.squares)};
}

#if IS_WIDE_INTEGER

// The sum of the upper halves tells how often that of the whole elements has wrapped.
static pp_total total(const void *data, int64_t count) {
  uint64_t wrapped = 0, halves = 0;
  for (int64_t at = 0; at < count; at++) {
    const uint64_t bits = ((const uint64_t *)data)[at];
    wrapped += bits;
    halves += PP_UNSIGNED(bits) >> 32;
  }
  const int64_t upper = (int64_t)halves - (DTYPE == PP_INT64 ? count << 31 : 0);
  const int64_t lower = (int64_t)(wrapped - ((uint64_t)upper << 32));
  return (pp_total){(double)count, pp_two_sum((double)upper * 0x1p32, (double)lower), 1};
}

#else

static pp_total total(const void *data, int64_t count) {
  const double sum = add_up((measure){.scale = 1}, data, count).terms;
  if (!MAY_OVERFLOW || fabs(sum) < PP_SAFE_TO_ADD)
    return (pp_total){(double)count, {sum, 0}, 1};
  const double shrunk = add_up((measure){.scale = PP_SHRINK}, data, count).terms;
  return (pp_total){(double)count, {shrunk, 0}, PP_SHRINK};
}

#endif

PP_INLINE bool are_safe(power_sums sums) {
  return !MAY_OVERFLOW || sums.squares < PP_SAFE_TO_ADD;
}

// For distances that are huge, or not finite.
static __attribute__((noinline)) pp_spread shrunk_spread(const element *data, int64_t count,
                                                         int64_t numbers) {
  const element origin = data[0];
  const power_sums sums = add_up((measure){true, origin, PP_SHRINK}, data, count);
  return pp_spread_around(pp_load_exactly(DTYPE, &origin, 0), (double)numbers, sums.terms,
                          sums.squares, true);
}

static power_sums add_up_distances(element origin, const element *data, int64_t count) {
  return add_up((measure){true, origin, 1}, data, count);
}

static pp_spread spread(const void *data, int64_t count, int64_t numbers) {
  const element origin = *(const element *)data;
  const power_sums sums = add_up_distances(origin, data, count);
  if (!are_safe(sums))
    return shrunk_spread(data, count, numbers);
  return pp_spread_around(pp_load_exactly(DTYPE, &origin, 0), (double)numbers, sums.terms,
                          sums.squares, false);
}

PP_INLINE double mean_of(const element *data, int64_t count) {
  const pp_total all = total(data, count);
  return all.scale == 1 ? all.sum.high / all.count : pp_mean_of(all);
}

PP_INLINE double variance_of(const element *data, int64_t count, double ddof) {
  const double n = (double)count;
  if (n <= ddof)
    return NAN;
  const power_sums sums = add_up_distances(data[0], data, count);
  if (!are_safe(sums))
    return pp_variance_of(shrunk_spread(data, count, count), ddof);
  return pp_variance_around(n, sums.terms, sums.squares, ddof);
}

// Gives the results of a segment for each lane, with the bits that they would get one by one. All
// go on until the longest ends, so few branches depend on a length. False if they are not all
// short, are too near the element `limit`, or need more care.
PP_INLINE bool measure_side_by_side(const pp_reduced_run *all, pp_bounds bounds, int64_t first,
                                    int64_t limit, bool is_mean, double ddof) {
  const element *data[LANES];
  pp_doubles counts;
  int64_t shortest = INT64_MAX, longest = 0;
  PP_UNROLLED
  for (int lane = 0; lane < LANES; lane++) {
    const int64_t count = pp_segment_length(bounds, first + lane);
    data[lane] =
        (const element *)all->elements + (pp_segment_start(bounds, first + lane) - all->begin);
    counts[lane] = (double)count;
    shortest = pp_min(shortest, count);
    longest = pp_max(longest, count);
  }
  if (longest > LONGEST_SHORT ||
      pp_segment_start(bounds, first + LANES - 1) + longest + QUAD > limit)
    return false;
  lane_sums sums = {{{0}}, {{0}}};
  enum { STEP = 4 * QUAD };
  int64_t at = 0;
  for (; at + STEP <= shortest; at += STEP) {
    pp_prefetch_far_ahead(data[LANES - 1] + at * LANES, (size_t)STEP * LANES * sizeof(element));
    PP_UNROLLED
    for (int64_t next = at; next < at + STEP; next += QUAD) {
      PP_UNROLLED
      for (int lane = 0; lane < LANES; lane++)
        add_quad((measure){!is_mean, data[lane][0], 1}, &sums, lane, LANES, data[lane] + next,
                 false, 0);
    }
  }
  for (pp_doubles left = counts - (double)at; at < longest; at += QUAD, left -= QUAD) {
    pp_prefetch_far_ahead(data[LANES - 1] + at * LANES, (size_t)QUAD * LANES * sizeof(element));
    PP_UNROLLED
    for (int lane = 0; lane < LANES; lane++)
      add_quad((measure){!is_mean, data[lane][0], 1}, &sums, lane, LANES, data[lane] + at, true,
               left[lane]);
  }
  const pp_doubles terms = fold_to_lanes(sums.terms), squares = fold_to_lanes(sums.squares);
  const pp_doubles zeros = {0};
  pp_doubles results = terms / counts;
  if (!is_mean) {
    results = pp_max_doubles(zeros, counts * squares - terms * terms) / (counts * (counts - ddof));
    const words has_enough = (words)(counts > ddof);
    results = (pp_doubles)(((words)results & has_enough) | (pp_bits_of_double(NAN) & ~has_enough));
  }
  *(pp_doubles *)((double *)all->out + first) = results;
  const words is_safe =
      is_mean ? (words)(terms * terms < PP_SAFE_TO_ADD) : (words)(squares < PP_SAFE_TO_ADD);
  return pp_lane_bits((pp_bytes)is_safe, 8) == (1U << LANES) - 1 || !MAY_OVERFLOW;
}

PP_INLINE int64_t measure_bounded(pp_reduced_run all, pp_bounds bounds, bool is_mean, double ddof) {
  const int64_t limit = pp_segment_start(bounds, all.end);
  for (int64_t first = all.first; first < all.end; first += LANES) {
    if (!(is_mean && IS_WIDE_INTEGER) && first + LANES <= all.end &&
        measure_side_by_side(&all, bounds, first, limit, is_mean, ddof))
      continue;
    for (int64_t segment = first; segment < pp_min(first + LANES, all.end); segment++) {
      const int64_t count = pp_segment_length(bounds, segment);
      if (count > pp_piece_length(DTYPE))
        return segment;
      const element *data =
          (const element *)all.elements + (pp_segment_start(bounds, segment) - all.begin);
      ((double *)all.out)[segment] =
          is_mean ? mean_of(data, count) : variance_of(data, count, ddof);
    }
  }
  return all.end;
}

// Offsets and widths get a loop of their own.
PP_INLINE int64_t measure_segments(const pp_reduced_run *all, bool is_mean, double ddof) {
  if (all->bounds.offsets)
    return measure_bounded(*all, all->bounds, is_mean, ddof);
  return measure_bounded(*all, (pp_bounds){NULL, all->bounds.width, 0}, is_mean, ddof);
}

static int64_t means(const pp_reduced_run *segments) {
  return measure_segments(segments, true, 0);
}

static int64_t variances(const pp_reduced_run *segments, double ddof) {
  return measure_segments(segments, false, ddof);
}

const pp_moments_kernels PP_KERNEL(moments) = {total, spread, means, variances};

#endif
