// The extremes of short segments, their positions, and bit operations. For reduce.dtype.c.
#ifndef PP_REDUCE_SHORT_FOLDS_H
#define PP_REDUCE_SHORT_FOLDS_H

#include "reduce/extremes.h"
#include "reduce/floats.h"

enum { SHORT = WIDTH == 1 ? 32 : 16, SHORT_VECTORS = SHORT / LANES };
_Static_assert(SHORT_VECTORS > 0, "a row must fill a vector");

#if IS_HALF

#define min_segments NULL
#define max_segments NULL
#define argmin_segments NULL
#define argmax_segments NULL

#else

// A maximum of floats is the minimum of the negated elements, negated.
#define ORIENTED(op, x) (IS_FLOAT && (op) == PP_FOLD_MAX ? -(x) : (x))

PP_INLINE numbers fold_lanes(pp_fold op, numbers a, numbers b) {
#if IS_FLOAT
  return (numbers)pp_lesser_lanes((pp_bytes)a, (pp_bytes)b, WIDTH);
#else
  if (pp_fold_is_extreme(op))
    return pick(op, a, b);
  return op == PP_FOLD_AND ? a & b : op == PP_FOLD_OR ? a | b : a ^ b;
#endif
}

// Fills `row` with the `count` elements before `end`, oriented, and with identities before them.
// Gives their fold in every lane. With `fits_half`, they all lie in the row's second half.
PP_INLINE numbers fold_row(pp_fold op, const element *end, int64_t count, bool fits_half,
                           numbers row[SHORT_VECTORS]) {
  const real_bits identity =
      (real_bits)((numbers){0} + number_in(pp_identity(IS_FLOAT ? PP_FOLD_MIN : op, DTYPE)));
  numbers total = {0};
  PP_UNROLLED
  for (int v = SHORT_VECTORS - 1; v >= 0; v--) {
    if (fits_half && v < SHORT_VECTORS / 2) {
      row[v] = (numbers)identity;
      continue;
    }
    const int back = SHORT - v * LANES;
    numbers values = ORIENTED(op, load(end - back));
    if (DTYPE == PP_BOOL)
      values = -(numbers)(values != 0);
    row[v] = (numbers)((((real_bits)values ^ identity) & mask_of_last(count, back)) ^ identity);
    total = v == SHORT_VECTORS - 1 ? row[v] : fold_lanes(op, total, row[v]);
  }
#if !IS_FLOAT
  if (pp_fold_is_extreme(op))
    return (numbers){0} + pick_among(op, total);
#endif
  PP_UNROLLED
  for (int step = 4; step >= 0; step--)
    if (1 << step < LANES)
      total = fold_lanes(op, total, swap_lanes(total, 1 << step));
  return total;
}

// How far into the last `count` of a row its first extreme lies. Any NaN is the extreme.
PP_INLINE int64_t locate_in_row(const numbers row[SHORT_VECTORS], numbers best, int64_t count) {
  uint32_t matches = 0;
  PP_UNROLLED
  for (int v = 0; v < SHORT_VECTORS; v++) {
    pp_bytes lanes = (pp_bytes)(row[v] == best);
#if IS_FLOAT
    lanes |= (pp_bytes)(row[v] != row[v]);
#endif
    matches |= pp_lane_bits(lanes, WIDTH) << v * LANES;
  }
  return __builtin_ctz(matches >> (SHORT - count));
}

PP_INLINE number fold_one(pp_fold op, number a, number b) {
#if IS_FLOAT
  return ORIENTED(op, lesser(ORIENTED(op, a), ORIENTED(op, b)));
#else
  return fold_pair(op, a, b);
#endif
}

PP_INLINE bool fold_block(pp_fold op, const element *data, int width, const pp_reduced_run *all) {
  element *out = (element *)all->out + all->first;
  PP_INDEPENDENT
  for (int segment = 0; segment < PP_BLOCK_SEGMENTS; segment++, data += width) {
    number total = number_of(data[0]);
    for (int at = 1; at < width; at++)
      total = fold_one(op, total, number_of(data[at]));
    out[segment] = total;
  }
  return true;
}

// As in pp_beats, the first NaN wins.
PP_INLINE bool locate_in_block(pp_fold op, const element *data, int width,
                               const pp_reduced_run *all) {
  word places[PP_BLOCK_SEGMENTS];
  for (int segment = 0; segment < PP_BLOCK_SEGMENTS; segment++, data += width) {
    number best = number_of(data[0]);
    word place = 0;
    bool has_number = is_number(best);
    for (int at = 1; at < width; at++) {
      const number value = number_of(data[at]);
      const bool wins = has_number & !(op == PP_FOLD_MIN ? value >= best : value <= best);
      place = wins ? (word)at : place;
      best = pick_one(op, value, best);
      has_number &= is_number(value);
    }
    places[segment] = place;
  }
  int64_t *out = (int64_t *)all->out + all->first, position = all->first * width + all->base;
  for (int segment = 0; segment < PP_BLOCK_SEGMENTS; segment++, position += width)
    out[segment] = position + (int64_t)places[segment];
  return true;
}

// The index of the first extreme of some integers. Two lanes of 64 bits would be slower.
PP_INLINE int64_t locate_one_by_one(pp_fold op, const element *data, int64_t count) {
  element best = data[0];
  int64_t place = 0;
  for (int64_t at = 1; at < count; at++) {
    place = (op == PP_FOLD_MIN ? data[at] < best : data[at] > best) ? at : place;
    best = pick_one(op, data[at], best);
  }
  return place;
}

#if !IS_FLOAT

PP_INLINE pp_partial fold_bits(pp_fold op, const element *data, int64_t count) {
  number total = number_in(pp_identity(op, DTYPE));
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    total = fold_pair(op, total, number_of(data[i]));
  return partial_of(total);
}

#endif

// Of more than a row. Taking these here spares them the driver's conversions.
PP_INLINE number fold_longer(pp_fold op, const element *data, int64_t count) {
#if !IS_FLOAT
  if (!pp_fold_is_extreme(op))
    return number_in(fold_bits(op, data, count));
#endif
  return number_in(extreme(op, data, count, false));
}

PP_INLINE int64_t fold_short(pp_fold op, bool wants_index, pp_reduced_run all) {
  if (wants_index)
    pp_take_blocks(locate_in_block, op, &all);
  else if (pp_fold_is_extreme(op) || DTYPE == PP_BOOL)
    pp_take_blocks(fold_block, op, &all);
  const bool fits_half = SHORT_VECTORS > 2 && !all.bounds.offsets && all.bounds.width <= SHORT / 2;
  for (int64_t begin = pp_segment_start(all.bounds, all.first) - all.begin, end;
       all.first < all.end; all.first++, begin = end) {
    end = pp_end_of_first(&all, begin);
    if (!wants_index && end - begin > SHORT && end - begin <= PIECE) {
      ((element *)all.out)[all.first] =
          fold_longer(op, (const element *)all.elements + begin, end - begin);
      continue;
    }
    if (end == begin || end - begin > SHORT || end < SHORT)
      break;
    const element *data = (const element *)all.elements + begin;
    int64_t place;
    element value;
    pp_prefetch_far_ahead(data, 1);
    if (!IS_FLOAT && LANES == 2 && pp_fold_is_extreme(op)) {
      place = locate_one_by_one(op, data, end - begin);
      value = data[place];
    } else {
      numbers row[SHORT_VECTORS];
      const numbers total = fold_row(op, data + (end - begin), end - begin, fits_half, row);
      place = wants_index ? locate_in_row(row, total, end - begin) : 0;
      value = (element)ORIENTED(op, total[0]);
    }
    if (wants_index)
      ((int64_t *)all.out)[all.first] = all.base + all.begin + begin + place;
    else
      ((element *)all.out)[all.first] = value;
  }
  return all.first;
}

#define DEFINE_KERNEL(name, op, wants_index)                                                       \
  static int64_t name(const pp_reduced_run *all) {                                                 \
    return fold_short(op, wants_index, *all);                                                      \
  }

DEFINE_KERNEL(min_segments, PP_FOLD_MIN, false)
DEFINE_KERNEL(max_segments, PP_FOLD_MAX, false)
DEFINE_KERNEL(argmin_segments, PP_FOLD_MIN, true)
DEFINE_KERNEL(argmax_segments, PP_FOLD_MAX, true)

#if !IS_FLOAT
DEFINE_KERNEL(and_segments, PP_FOLD_AND, false)
DEFINE_KERNEL(or_segments, PP_FOLD_OR, false)
DEFINE_KERNEL(xor_segments, PP_FOLD_XOR, false)
#endif

#endif

#endif
