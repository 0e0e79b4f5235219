// No step goes from one lane to another, so the compiler's vectors have no say in the bits.
#include "cpu/numbers.h"
#include "cpu/prefetch.h"
#include "reduce/cpu_lanes.h"
#include "reduce/cpu_moments.h"

#if IS_HALF // the driver widens these

const pp_lanes_kernels PP_KERNEL(lanes) = {0};

#else

_Static_assert(PP_ROWS_AT_ONCE == 4, "the steps below are written out");

typedef struct {
  element a, b, c, d;
} four;

#define IN_PAIRS(fold, take, x) fold(fold(take((x).a), take((x).b)), fold(take((x).c), take((x).d)))
#define PLUS(a, b) ((a) + (b))
#define TIMES(a, b) ((a) * (b))

// By bits. Given a branch, the compiler works out each later step for both cases, without vectors.
PP_INLINE element choose(bool is_first, element first, element second) {
  union {
    element real;
    word bits;
  } one = {first}, other = {second};
  const word mask = (word) - (word)is_first;
  one.bits = (word)((one.bits & mask) | (other.bits & ~mask));
  return one.real;
}

PP_INLINE element or_else(element value, element otherwise) {
  return choose(is_number(value), value, otherwise);
}

PP_INLINE four or_else_all(four x, element otherwise) {
  return (four){or_else(x.a, otherwise), or_else(x.b, otherwise), or_else(x.c, otherwise),
                or_else(x.d, otherwise)};
}

PP_INLINE double distance(element value, element origin, double scale) {
  if (!IS_FLOAT && WIDTH == 8) {
    const uint64_t to = (uint64_t)value, from = (uint64_t)origin;
    return (pp_double_of_bits(PP_UPPER_HALF(to)) - pp_double_of_bits(PP_UPPER_HALF(from))) +
           (pp_double_of_bits(PP_LOWER_HALF(to)) - pp_double_of_bits(PP_LOWER_HALF(from)));
  }
  return WIDTH == 8 ? (double)value * scale - (double)origin * scale
                    : (double)value - (double)origin;
}

PP_INLINE void add_reals(pp_lanes all, int64_t lane, four x) {
#define TERM(value) (DTYPE == PP_FLOAT64 ? (double)(value)*all.scale : distance(value, 0, 1))
  ((double *)all.values)[lane] += IN_PAIRS(PLUS, TERM, x);
}

PP_INLINE void add_distances(pp_lanes all, int64_t lane, four x) {
  element origin = ((element *)all.origins)[lane];
  if (all.skips_nans) {
    origin = or_else(or_else(origin, x.a), or_else(x.b, or_else(x.c, x.d)));
    ((element *)all.origins)[lane] = origin;
    origin = or_else(origin, 0);
    x = or_else_all(x, origin);
  }
#define DISTANCE(value) distance(value, origin, all.scale)
#define SQUARE(value) (DISTANCE(value) * DISTANCE(value))
  ((double *)all.values)[lane] += IN_PAIRS(PLUS, DISTANCE, x);
  ((double *)all.extras)[lane] += IN_PAIRS(PLUS, SQUARE, x);
}

// The first NaN wins, as in pp_beats. Where NaNs are skipped, they lose to any number.
PP_INLINE void challenge(pp_lanes all, element value, word row, element *best, word *best_row) {
  const bool may_lose = !(all.op == PP_FOLD_MIN ? value >= *best : value <= *best);
  const bool wins = may_lose & is_number((element)(all.skips_nans ? value : *best));
  *best = IS_FLOAT ? choose(wins, value, *best) : (element)(wins ? value : *best);
  *best_row = wins ? row : *best_row;
}

PP_INLINE void find_extreme(pp_lanes all, int64_t lane, four x, word first) {
  element best = ((element *)all.values)[lane];
  word row = ((word *)all.extras)[lane];
  challenge(all, x.a, first, &best, &row);
  challenge(all, x.b, (word)(first + 1), &best, &row);
  challenge(all, x.c, (word)(first + 2), &best, &row);
  challenge(all, x.d, (word)(first + 3), &best, &row);
  ((element *)all.values)[lane] = best;
  ((word *)all.extras)[lane] = row;
}

#if IS_FLOAT

PP_INLINE double normalised(double real, int64_t *exponent) {
  const pp_partial partial = pp_normalised(real, *exponent);
  *exponent = partial.exponent;
  return partial.real;
}

PP_INLINE void fold_lane(pp_lanes all, int64_t lane, four x) {
  if (all.op == PP_FOLD_SUM) { // of float32, which then converts a quarter as often
    ((double *)all.values)[lane] += IN_PAIRS(PLUS, +, x);
  } else if (all.op == PP_FOLD_PRODUCT) {
    double *product = (double *)all.values + lane;
    int64_t exponent = ((int64_t *)all.extras)[lane];
    const double a = normalised(x.a, &exponent), b = normalised(x.b, &exponent);
    const double c = normalised(x.c, &exponent), d = normalised(x.d, &exponent);
    *product = normalised(*product * ((a * b) * (c * d)), &exponent);
    ((int64_t *)all.extras)[lane] = exponent;
  } else {
    element *best = (element *)all.values + lane;
    *best = all.op == PP_FOLD_MIN ? lesser(*best, IN_PAIRS(lesser, +, x))
                                  : -lesser(-*best, IN_PAIRS(lesser, -, x));
  }
}

#else

PP_INLINE void fold_lane(pp_lanes all, int64_t lane, four x) {
#define WIDENED(value) partial_of(number_of(value)).bits
#define FOLD(a, b) fold_pair(all.op, a, b)
  if (all.op == PP_FOLD_SUM && WIDTH <= 2)
    ((int32_t *)all.values)[lane] += (int32_t)IN_PAIRS(PLUS, number_of, x);
  else if (all.op == PP_FOLD_SUM)
    ((uint64_t *)all.values)[lane] += IN_PAIRS(PLUS, WIDENED, x);
  else if (all.op == PP_FOLD_PRODUCT)
    ((uint64_t *)all.values)[lane] *= IN_PAIRS(TIMES, WIDENED, x);
  else
    ((element *)all.values)[lane] =
        FOLD(((element *)all.values)[lane], IN_PAIRS(FOLD, number_of, x));
}

#endif

// Lanes between prefetches, which go best in short bursts.
enum { STEP = WIDTH <= 2 ? PP_LANE_BLOCK : 128 / WIDTH };

PP_INLINE void fold_as(pp_fold op, bool wants_index, bool skips_nans, pp_lanes all,
                       pp_some_rows some) {
  all.op = op;
  all.skips_nans = skips_nans;
  const element *a = some.rows[0], *b = some.rows[1], *c = some.rows[2], *d = some.rows[3];
  const element nothing = number_in(pp_identity(op == PP_FOLD_MEAN ? PP_FOLD_SUM : op, DTYPE));
  for (int64_t block = 0; block < all.count; block += STEP) {
    for (int nth = 0; nth < PP_ROWS_AT_ONCE; nth++)
      pp_prefetch_lines((const element *)some.rows[nth] + block, some.ahead,
                        STEP * sizeof(element));
    PP_INDEPENDENT
#pragma GCC unroll 1
    for (int nth = 0; nth < STEP; nth++) {
      const int64_t lane = block + nth;
      const four x = {a[lane], b[lane], c[lane], d[lane]};
      if (skips_nans)
        ((word *)all.counts)[lane] += (word)IN_PAIRS(PLUS, (word)is_number, x);
      if (wants_index)
        find_extreme(all, lane, x, (word)some.first);
      else if (op == PP_FOLD_VARIANCE)
        add_distances(all, lane, x);
      else if (op == PP_FOLD_MEAN)
        add_reals(all, lane, skips_nans ? or_else_all(x, nothing) : x);
      else
        fold_lane(all, lane, skips_nans ? or_else_all(x, nothing) : x);
    }
  }
}

PP_INLINE void fold_by(pp_fold op, bool wants_index, const pp_lanes *all,
                       const pp_some_rows *some) {
  if (IS_FLOAT && all->skips_nans)
    fold_as(op, wants_index, true, *all, *some);
  else
    fold_as(op, wants_index, false, *all, *some);
}

static void fold(const pp_lanes *all, const pp_some_rows *some) {
  const pp_fold op = all->op;
  if (WIDTH >= 4 && all->wants_index && op == PP_FOLD_MIN)
    fold_by(PP_FOLD_MIN, true, all, some);
  else if (WIDTH >= 4 && all->wants_index)
    fold_by(PP_FOLD_MAX, true, all, some);
  else if (WIDTH >= 4 && op == PP_FOLD_VARIANCE)
    fold_by(PP_FOLD_VARIANCE, false, all, some);
  else if (WIDTH >= 4 && (op == PP_FOLD_MEAN || (DTYPE == PP_FLOAT64 && op == PP_FOLD_SUM)))
    fold_by(PP_FOLD_MEAN, false, all, some);
  else if (DTYPE != PP_FLOAT64 && op == PP_FOLD_SUM)
    fold_by(PP_FOLD_SUM, false, all, some);
  else if (op == PP_FOLD_PRODUCT)
    fold_by(PP_FOLD_PRODUCT, false, all, some);
  else if (op == PP_FOLD_MIN)
    fold_by(PP_FOLD_MIN, false, all, some);
  else if (IS_FLOAT || op == PP_FOLD_MAX)
    fold_by(PP_FOLD_MAX, false, all, some);
  else if (op == PP_FOLD_AND)
    fold_by(PP_FOLD_AND, false, all, some);
  else if (op == PP_FOLD_OR)
    fold_by(PP_FOLD_OR, false, all, some);
  else
    fold_by(PP_FOLD_XOR, false, all, some);
}

const pp_lanes_kernels PP_KERNEL(lanes) = {fold};

#endif
