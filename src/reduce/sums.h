// The sums of reduce.dtype.c: of a stretch of elements, and of short segments.
#ifndef PP_REDUCE_SUMS_H
#define PP_REDUCE_SUMS_H

#include "reduce/rows.h"

enum { ROW = IS_FLOAT ? PP_ROW_BYTES / sizeof(number) : WIDTH == 1 ? 32 : 16 };
enum { ROW_VECTORS = ROW / LANES };

// Vector `v` of the row before `end`, with zeros in all but that row's last `count` lanes.
PP_INLINE numbers load_last(const number *end, int64_t count, int64_t v) {
  const int64_t back = ROW - v * LANES;
  return (numbers)((real_bits)load(end - back) & mask_of_last(count, back));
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

// Past a short array there may be no page, and asking for one is slow.
PP_INLINE number sum_in_lanes(const number *data, int64_t count, bool skips_nans, bool prefetches) {
  const bool has_row = count >= ROW;
  numbers sums[ROW_VECTORS];
  PP_UNROLLED
  for (int64_t v = 0; v < ROW_VECTORS; v++)
    sums[v] = (numbers){0};
  for (; count > ROW; data += ROW, count -= ROW) {
    if (prefetches)
      pp_prefetch_far_ahead(data, sizeof sums);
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
enum { SUM_BLOCK = PIECE };

PP_INLINE double sum_block(const element *data, int64_t count, bool skips_nans, bool prefetches) {
#if IS_HALF
  number widened[SUM_BLOCK];
  for (int64_t i = 0; i < count; i++)
    widened[i] = number_of(data[i]);
  return sum_in_lanes(widened, count, skips_nans, false);
#else
  double total = sum_in_lanes(data, count, skips_nans, prefetches);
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
    return pp_real_partial(sum_block(data, count, skips_nans, false));
  double total = 0;
  for (int64_t at = 0; at < count; at += SUM_BLOCK)
    total += sum_block((const element *)data + at, pp_min(SUM_BLOCK, count - at), skips_nans, true);
  return pp_real_partial(total);
}

static pp_partial sum(const void *data, int64_t count) {
  return sum_blocks(data, count, false);
}

static pp_partial sum_of_numbers(const void *data, int64_t count) {
  return sum_blocks(data, count, true);
}

#define sum_by(data, count, skips_nans) ((skips_nans) ? sum_of_numbers : sum)(data, count)

#if !IS_HALF

static double sum_row(const void *row) {
  return sum_in_lanes(row, ROW, false, false);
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

#else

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

#if WIDTH == 1
typedef uint16_t fields PP_VECTOR;
#elif WIDTH == 2
typedef uint32_t fields PP_VECTOR;
#else
typedef uint64_t fields PP_VECTOR;
#endif

// A field holds the sum of a block.
enum { LINE = PP_CACHE_LINE / WIDTH, FIELDS_BLOCK = WIDTH == 1 ? 128 * LANES : PP_CHUNK };

// Of whole cache lines, up to a block.
PP_INLINE uint64_t sum_in_fields(const element *data, int64_t count) {
  real_bits words = {0};
#pragma GCC unroll 2
  for (const element *end = data + count; data < end; data += LINE) {
    pp_prefetch_far_ahead(data, PP_CACHE_LINE);
    PP_UNROLLED
    for (int at = 0; at < LINE; at += LANES)
      words += in_fields(DTYPE == PP_BOOL ? -(numbers)(load(data + at) != 0) : load(data + at));
  }
  uint32_t narrow = 0; // holds a block's, in twice the lanes
  uint64_t wide = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < PP_VECTOR_BYTES * 8 / FIELD_BITS; lane++) {
    narrow += (uint32_t)((fields)words)[lane];
    wide += ((fields)words)[lane];
  }
  return (WIDTH <= 2 ? narrow : wide) - BIAS * (uint64_t)count;
}

static pp_partial sum(const void *data, int64_t count) {
  const element *elements = data;
  uint64_t total = 0;
  for (int64_t whole; count >= LINE; elements += whole, count -= whole) {
    whole = pp_min(count - count % LINE, FIELDS_BLOCK);
    total += sum_in_fields(elements, whole);
  }
  int32_t narrow = 0;
  for (int64_t i = 0; i < count; i++)
    if (WIDTH <= 2)
      narrow += (int32_t)number_of(elements[i]);
    else
      total += (uint64_t)elements[i];
  return pp_integer_partial(total + (uint64_t)(int64_t)narrow);
}

#define sum_by(data, count, skips_nans) sum(data, count)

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

#endif

#if IS_HALF

#define sum_segments NULL
#define sum_segments_of_numbers NULL

#else

// Floats add up in the order of fold_to_lane.
PP_INLINE bool sum_block_of_segments(pp_fold op, const element *data, int width,
                                     const pp_reduced_run *all) {
  result *out = (result *)all->out + all->first;
  int32_t are_finite = -1;
  PP_INDEPENDENT
  for (int segment = 0; segment < PP_BLOCK_SEGMENTS; segment++, data += width) {
    result x[4] = {0};
    for (int at = 0; at < width; at++)
      x[4 - width + at] = (result)number_of(data[at]);
    const result total = (width == 4 ? x[0] + x[2] : x[2]) + (width > 2 ? x[1] + x[3] : x[3]) + 0;
    out[segment] = total;
#if IS_FLOAT && WIDTH == 4
    are_finite &= -(int32_t)(fabsf(total) < INFINITY);
#endif
  }
  return are_finite;
}

// Of up to a piece.
PP_INLINE result longer_sum(const element *data, int64_t count, bool skips_nans) {
#if IS_FLOAT
  if (count >= ROW) {
    const number total = sum_in_lanes(data, count, skips_nans, true);
    if (WIDTH == 8 || isfinite(total))
      return total;
  }
  return (result)sum_by(data, count, skips_nans).real;
#else
  return sum(data, count).bits;
#endif
}

PP_INLINE int64_t sum_by_rows(pp_reduced_run all, int rows, bool skips_nans) {
  const element *data = all.elements;
  const int64_t most = (int64_t)rows * ROW;
  for (int64_t begin = pp_segment_start(all.bounds, all.first) - all.begin, end;
       all.first < all.end; all.first++, begin = end) {
    end = pp_end_of_first(&all, begin);
    if (__builtin_expect(end - begin <= most && end >= most, 1))
      ((result *)all.out)[all.first] = short_sum(data + end, end - begin, rows, skips_nans);
    else if (end - begin <= pp_piece_length(DTYPE))
      ((result *)all.out)[all.first] = longer_sum(data + begin, end - begin, skips_nans);
    else
      break;
  }
  return all.first;
}

PP_INLINE int64_t sum_by_length(pp_reduced_run all, bool skips_nans) {
  if (!skips_nans)
    pp_take_blocks(sum_block_of_segments, PP_FOLD_SUM, &all);
  const pp_bounds bounds = all.bounds;
  const int64_t length = pp_segment_start(bounds, all.end) - pp_segment_start(bounds, all.first);
  if (bounds.offsets ? length <= (all.end - all.first) * ROW * 3 / 4 : bounds.width <= ROW)
    return sum_by_rows(all, 1, skips_nans);
  return sum_by_rows(all, 2, skips_nans);
}

static int64_t sum_segments(const pp_reduced_run *all) {
  return sum_by_length(*all, false);
}

#if IS_FLOAT

static int64_t sum_segments_of_numbers(const pp_reduced_run *all) {
  return sum_by_length(*all, true);
}

#endif

#endif

#endif
