// Short segments of like length are sorted side by side, one in each lane, by Batcher's odd-even
// network. So no branch depends on a value, and few on a length.
#define PP_SIMD_BASICS_ONLY

#include "cpu/simd/simd.h"
#include "quantile/cpu.h"

#define UNROLLED _Pragma("GCC unroll 32")

typedef int64_t lane_masks PP_VECTOR;

// Segments are classed by their length, rounded up to a multiple of STEP.
enum { LANES = PP_LANES(double), STEP = 4, CLASSES = PP_LONGEST_SHORT / STEP };

// One step in merging the sorted halves of every `span` rows.
PP_INLINE void order_across(pp_doubles *rows, int height, int span, int distance) {
  if (distance < 1 || span >= 2 * height)
    return;
  UNROLLED for (int row = 0; row < PP_LONGEST_SHORT; row++) {
    const int other = row + distance;
    if (other < height && row / span == other / span &&
        ((row & distance) == 0) == (2 * distance == span)) {
      const pp_doubles lower = pp_min_doubles(rows[row], rows[other]);
      rows[other] = pp_max_doubles(rows[row], rows[other]);
      rows[row] = lower;
    }
  }
}

PP_INLINE void merge_rows(pp_doubles *rows, int height, int span) {
  order_across(rows, height, span, span / 2);
  order_across(rows, height, span, span / 4);
  order_across(rows, height, span, span / 8);
  order_across(rows, height, span, span / 16);
  order_across(rows, height, span, span / 32);
}

typedef struct {
  int64_t segments[LANES];
  const double *values[LANES];
  pp_doubles lasts; // each one's length, less 1
} group;

// The rows past a segment's end hold infinity. Those are among the last `ragged`.
PP_INLINE void sort_group(const group *some, double (*sorted)[LANES], int height, int ragged) {
  pp_doubles rows[PP_LONGEST_SHORT];
  UNROLLED for (int row = 0; row < height; row++) {
    pp_doubles values;
    for (int lane = 0; lane < LANES; lane++)
      values[lane] = some->values[lane][row];
    if (row > height - ragged) {
      const lane_masks is_past = (lane_masks)(some->lasts < row);
      values = (pp_doubles)(((lane_masks)values & ~is_past) |
                            ((lane_masks)((pp_doubles){0} + INFINITY) & is_past));
    }
    rows[row] = values;
  }
  merge_rows(rows, height, 2);
  merge_rows(rows, height, 4);
  merge_rows(rows, height, 8);
  merge_rows(rows, height, 16);
  merge_rows(rows, height, 32);
  UNROLLED for (int row = 0; row < height; row++) {
    *(pp_doubles *)sorted[row] = rows[row];
  }
}

// The longer classes share networks, which keeps the code small.
static __attribute__((noinline)) void sort_class(const group *some, double (*sorted)[LANES],
                                                 int height) {
  if (height <= 4)
    sort_group(some, sorted, 4, STEP);
  else if (height <= 8)
    sort_group(some, sorted, 8, STEP);
  else if (height <= 12)
    sort_group(some, sorted, 12, STEP);
  else if (height <= 16)
    sort_group(some, sorted, 16, STEP);
  else if (height <= 24)
    sort_group(some, sorted, 24, 2 * STEP);
  else
    sort_group(some, sorted, 32, 2 * STEP);
}

PP_INLINE pp_doubles choose(lane_masks mask, pp_doubles set, pp_doubles clear) {
  return (pp_doubles)((mask & (lane_masks)set) | (~mask & (lane_masks)clear));
}

// pp_ranks_of and pp_interpolate, in each lane.
PP_INLINE void give_quantile(const group *some, double (*sorted)[LANES],
                             pp_quantile_target target) {
  const pp_doubles zeros = {0}, places = some->lasts * target.q;
  const pp_doubles nearest = (places + 0x1p52) - 0x1p52;
  const pp_doubles lowers = nearest - choose((lane_masks)(nearest > places), zeros + 1, zeros);
  const pp_doubles fractions = places - lowers;
  const lane_masks lower = (lane_masks)(lowers + 0x1p52) & (PP_LONGEST_SHORT - 1);
  const lane_masks upper = lower - (lane_masks)(fractions > 0);
  double lows[LANES], highs[LANES];
  for (int lane = 0; lane < LANES; lane++) {
    lows[lane] = sorted[lower[lane]][lane];
    highs[lane] = sorted[upper[lane]][lane];
  }
  const pp_doubles low = *(const pp_doubles *)lows, high = *(const pp_doubles *)highs;
  const pp_doubles gaps = high - low;
  const pp_doubles results =
      choose((lane_masks)(fractions < 0.5), low + gaps * fractions, high - gaps * (1 - fractions)) +
      0.0;
  double all_gaps = 0;
  for (int lane = 0; lane < LANES; lane++) {
    target.results[some->segments[lane]] = results[lane];
    all_gaps += gaps[lane];
  }
  for (int lane = 0; lane < LANES && !(all_gaps < INFINITY); lane++)
    target.results[some->segments[lane]] = pp_interpolate(low[lane], high[lane], fractions[lane]);
}

// Points the group at a copy in which NaNs are infinite, and so sort last. Gives how many each has.
static pp_doubles sink_nans(group *some, double (*copy)[PP_LONGEST_SHORT], int height) {
  pp_doubles counts, places;
  for (int lane = 0; lane < LANES; lane++)
    places[lane] = lane;
  PP_UNROLLED
  for (int lane = 0; lane < LANES; lane++) {
    lane_masks nans = {0};
    for (int row = 0; row < height; row += LANES) {
      const pp_doubles values = *(const pp_doubles *)(some->values[lane] + row);
      nans -= (lane_masks)(values != values) & (lane_masks)(places + row <= some->lasts[lane]);
      *(pp_doubles *)(copy[lane] + row) = pp_min_doubles(values, (pp_doubles){0} + INFINITY);
    }
    int64_t count = 0;
    for (int nth = 0; nth < LANES; nth++)
      count += nans[nth];
    counts[lane] = (double)count;
    some->values[lane] = copy[lane];
  }
  return counts;
}

static __attribute__((noinline)) void sort_numbers(group *some, double (*sorted)[LANES],
                                                   int height) {
  double copy[LANES][PP_LONGEST_SHORT];
  const pp_doubles nans = sink_nans(some, copy, height <= 16 ? height : (height + 7) / 8 * 8);
  sort_class(some, sorted, height);
  const pp_doubles zeros = {0}, lasts = some->lasts - nans;
  *(pp_doubles *)sorted[0] = choose((lane_masks)(lasts < 0), zeros + NAN, *(pp_doubles *)sorted[0]);
  some->lasts = pp_max_doubles(lasts, zeros);
}

static void find(const pp_short_batch *batch, const pp_quantiles *wanted) {
  const pp_bounds bounds = batch->bounds;
  const int64_t first = batch->first, begin = pp_segment_start(bounds, first);
  // The first class and the last are for segments that are empty or too long.
  uint8_t members[CLASSES + 2][PP_SHORT_BATCH];
  int sizes[CLASSES + 2] = {0};
  _Static_assert(PP_SHORT_BATCH <= 256, "a byte must hold a member");
  for (int64_t nth = 0, count = batch->end - first; nth < count; nth++) {
    const int64_t class =
        pp_min((pp_segment_length(bounds, first + nth) + STEP - 1) / STEP, CLASSES + 1);
    members[class][sizes[class]++] = (uint8_t)nth;
  }
  for (int class = 1; class <= CLASSES; class ++) {
    for (int done = 0; done < sizes[class]; done += LANES) {
      group some;
      pp_doubles lasts;
      for (int lane = 0; lane < LANES; lane++) { // spare lanes repeat the last segment
        // NOLINTNEXTLINE(*.UndefinedBinaryOperatorResult): every member up to the size is set
        const int64_t segment = first + members[class][pp_min(done + lane, sizes[class] - 1)];
        some.segments[lane] = segment;
        some.values[lane] = batch->values + (pp_segment_start(bounds, segment) - begin);
        lasts[lane] = (double)(pp_segment_length(bounds, segment) - 1);
      }
      some.lasts = lasts;
      _Alignas(64) double sorted[PP_LONGEST_SHORT][LANES];
      if (batch->skips_nans)
        sort_numbers(&some, sorted, class * STEP);
      else
        sort_class(&some, sorted, class * STEP);
      for (int nth = 0; nth < wanted->target_count; nth++)
        give_quantile(&some, sorted, wanted->targets[nth]);
    }
  }
}

const pp_short_quantile_kernels PP_KERNEL(short_quantile) = {find};
