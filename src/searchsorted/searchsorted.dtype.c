// Needles that ascend are merged with the array, a block of each at a time. Others get binary
// searches that take each step together. Neither branches on a single comparison.
#include "searchsorted/cpu.h"

#include "cpu/numbers.h"
#include "sort/sort.h"

// The needles that are searched for together, so that their cache misses overlap.
enum { GROUP = 256 };

PP_INLINE bool is_nan(element value) {
  return IS_FLOAT && number_of(value) != number_of(value);
}

// Floats compare as floats, so a NaN element is before no needle. NaN needles are seen to apart.
PP_INLINE bool is_before(element value, element needle, bool after_equals) {
  return after_equals ? number_of(value) <= number_of(needle)
                      : number_of(value) < number_of(needle);
}

// The steps on which the lowest and the highest needle agree are the same for all, and are taken
// once. That is most of them where the needles come in order. Gives the length that is left.
PP_INLINE int64_t take_common_steps(const element *sorted, int64_t left, const element *needles,
                                    int64_t count, bool after_equals, int64_t *before) {
  element lowest = needles[0], highest = needles[0];
  for (int64_t i = 1; i < count; i++) {
    if (is_before(needles[i], lowest, false))
      lowest = needles[i];
    if (is_before(highest, needles[i], false))
      highest = needles[i];
  }
  for (*before = 0; left > 0 && !is_nan(lowest); left /= 2) {
    const int64_t step = left - left / 2;
    bool is_passed = is_before(sorted[*before + step - 1], lowest, after_equals);
    if (is_passed != is_before(sorted[*before + step - 1], highest, after_equals))
      break;
    *before += is_passed ? step : 0;
  }
  return left;
}

static int64_t count_numbers(const element *sorted, int64_t length) {
  int64_t numbers = 0;
  for (int64_t left = length; left > 0; left /= 2)
    numbers += is_nan(sorted[numbers + left - left / 2 - 1]) ? 0 : left - left / 2;
  return numbers;
}

// For up to a group. Gives the elements before the last needle.
PP_INLINE int64_t bisect(const element *sorted, int64_t length, const element *needles,
                         int64_t count, bool after_equals, pp_insertion_rule rule,
                         int64_t *positions) {
  int64_t start, before[GROUP];
  int64_t left = take_common_steps(sorted, length, needles, count, after_equals, &start);
  for (int64_t i = 0; i < count; i++)
    before[i] = start;
  // Each answer is from before[i] to before[i] + left.
  for (; left > 0; left /= 2) {
    const int64_t step = left - left / 2;
    const element *probes = sorted + step - 1;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
      before[i] += step & -(int64_t)is_before(probes[before[i]], needles[i], after_equals);
  }
  int64_t nans = 0;
  for (int64_t i = 0; i < count; i++) {
    positions[i] = rule.first + before[i];
    nans += is_nan(needles[i]);
  }
  if (nans > 0) {
    start = rule.puts_nan_first ? 0 : after_equals ? length : count_numbers(sorted, length);
    for (int64_t i = 0; i < count; i++)
      positions[i] = rule.first + (is_nan(needles[i]) ? start : before[i]);
  }
  return before[count - 1];
}

// Times are wider than 2 bytes, and narrow dtypes have too few values to gain by a merge.
#if WIDTH >= 4

#include "cpu/simd/simd.h"

#if WIDTH == 8
typedef int64_t tally;
#else
typedef int32_t tally;
#endif
typedef element lanes PP_VECTOR;
typedef tally tallies PP_VECTOR;
enum { LANES = PP_LANES(element), ALL_LANES = (1 << LANES) - 1 };

// Needles that one shape of step serves, and the bytes to fetch ahead, which take in their last.
enum { STRETCH = 1024, AHEAD = STRETCH * 8 };

PP_INLINE lanes load_lanes(const element *from) {
  return *(const lanes *)from;
}

PP_INLINE lanes splat(element value) {
  return value - (lanes){0};
}

PP_INLINE tallies are_before(lanes values, lanes needles, bool after_equals) {
  return (tallies)(after_equals ? values <= needles : values < needles);
}

PP_INLINE uint32_t bits_of(tallies mask) {
  return pp_lane_bits((pp_bytes)mask, WIDTH);
}

PP_INLINE void store_positions(int64_t *to, int64_t first, tallies before) {
  typedef int64_t integers PP_VECTOR;
  tally counts[LANES];
  memcpy(counts, &before, sizeof counts);
  PP_UNROLLED
  for (int at = 0; at < LANES; at += PP_LANES(int64_t))
    *(integers *)(to + at) =
        first +
        (WIDTH == 8 ? (integers)before : (integers)pp_widen_int32s((const int32_t *)counts + at));
}

// Whether each lane's needle is not above the next. It is false beside a NaN.
PP_INLINE tallies rise(const element *needles) {
  return are_before(load_lanes(needles), load_lanes(needles + 1), true);
}

typedef struct {
  const element *sorted, *needles;
  int64_t length, count;
  int64_t passed; // elements that are known to be before the next needle
  int64_t first, *positions;
} merging;

// The functions below place the first few needles, perhaps none, and give how many.

// Tries a guess: that needles go just after element `start` and, with a `stride` of 1, each one
// place after the last. That is so where both sides are sampled at one rate.
PP_INLINE int64_t merge_evenly(merging *job, bool after_equals, int64_t start, int stride) {
  enum { BLOCK = 16 };
  const merging own = *job;
  const bool is_last = start + 1 == own.length;
  const int64_t most = stride ? pp_min(own.count, own.length - start - 1) : own.count;
  tallies steps;
  for (int at = 0; at < LANES; at++)
    steps[at] = at * stride + 1;
  int64_t done = 0;
  for (; start >= 0 && done + BLOCK <= most; done += BLOCK) {
    const element *part = own.sorted + start + done * stride;
    const lanes low = splat(*part), high = splat(part[!is_last]);
    tallies fit = ~(tallies){0}, beyond = {0};
    pp_prefetch_lines(part, AHEAD, BLOCK * sizeof *part * (size_t)stride);
    pp_prefetch_lines(own.needles + done, AHEAD, BLOCK * sizeof *part);
    pp_prefetch_lines(own.positions + done, AHEAD, BLOCK * sizeof(int64_t));
    PP_UNROLLED
    for (int at = 0; at < BLOCK; at += LANES) {
      const lanes some = load_lanes(own.needles + done + at);
      fit &= are_before(stride ? load_lanes(part + at) : low, some, after_equals);
      beyond |= are_before(stride ? load_lanes(part + at + 1) : high, some, after_equals);
      store_positions(own.positions + done + at, own.first + start + (done + at) * stride, steps);
    }
    if ((bits_of(fit) & (is_last ? ALL_LANES : ~bits_of(beyond))) != ALL_LANES)
      break;
  }
  job->passed = pp_max(own.passed, start + done * stride);
  return done;
}

// Each step compares `block` needles with `span` elements, every pair of them, and leaves one lot
// or the other behind. Needles that are beyond those elements are written again by a later step.
// It goes only `reach` elements on, as a needle in the middle may be far beyond the last.
PP_INLINE int64_t merge_blocks(merging *job, bool after_equals, int block, int span,
                               int64_t reach) {
  const merging own = *job;
  const int64_t end = pp_min(own.length, own.passed + reach + span);
  int64_t done = 0, passed = own.passed;
  while (done + block < own.count && passed + span <= end) {
    const element *part = own.sorted + passed, *needles = own.needles + done;
    pp_prefetch_lines(part, AHEAD, (size_t)span * sizeof *part);
    pp_prefetch_lines(needles, AHEAD, (size_t)block * sizeof *part);
    pp_prefetch_lines(own.positions + done, AHEAD, (size_t)block * sizeof(int64_t));
    uint32_t beyond = 0, behind = 0;
    PP_UNROLLED
    for (int at = 0; at < span && span >= LANES; at += LANES)
      behind |= bits_of(are_before(load_lanes(part + at), splat(needles[block - 1]), after_equals))
                << at;
    for (int at = 0; at < span && span < LANES; at++)
      behind |= (uint32_t)is_before(part[at], needles[block - 1], after_equals) << at;
    lanes elements[32];
#pragma GCC unroll 32
    for (int nth = 0; nth < span; nth++)
      elements[nth] = splat(part[nth]);
    tallies ascend = ~(tallies){0};
    PP_UNROLLED
    for (int at = 0; at < block; at += LANES) {
      const lanes some = load_lanes(needles + at);
      tallies minus_before = are_before(elements[span - 1], some, after_equals);
      beyond |= bits_of(minus_before) << at;
#pragma GCC unroll 32
      for (int nth = 0; nth < span - 1; nth++)
        minus_before += are_before(elements[nth], some, after_equals);
      ascend &= rise(needles + at);
      store_positions(own.positions + done + at, own.first + passed, -minus_before);
    }
    const int finished = block - pp_count_bits(beyond), left_behind = pp_count_bits(behind);
    // Only memory that is changing could keep both lots where they are.
    if (bits_of(ascend) != ALL_LANES || finished + left_behind == 0)
      break;
    done += finished;
    passed += left_behind;
  }
  job->passed = passed;
  return done;
}

// Whether the last needle is more than so many elements on.
PP_INLINE bool reaches(const merging *job, int64_t elements, bool after_equals) {
  const int64_t far = job->passed + elements;
  return far < job->length &&
         is_before(job->sorted[far], job->needles[job->count - 1], after_equals);
}

// The shape of a step goes by the elements that there are for each needle. With more than 24,
// binary searches are quicker.
PP_INLINE int64_t merge_by_density(merging *job, bool after_equals) {
  const int64_t count = job->count, passed = job->passed;
  if (reaches(job, count * 24, after_equals))
    return 0;
  if (reaches(job, count * 3, after_equals))
    return merge_blocks(job, after_equals, 8, 32, count * 24);
  if (reaches(job, count / 5, after_equals)) {
    const int64_t start = passed - !is_before(job->sorted[passed], *job->needles, after_equals);
    const int64_t done = merge_evenly(job, after_equals, start, 1);
    return done > 0 ? done : merge_blocks(job, after_equals, 8, 8, count * 3);
  }
  if (reaches(job, count / 24, after_equals))
    return merge_blocks(job, after_equals, 32, 4, count / 5);
  if (!reaches(job, count / 56, after_equals)) {
    const int64_t done = merge_evenly(job, after_equals, passed - 1, 0);
    if (done > 0)
      return done;
    job->count = pp_min(count, 32 + 1);
  }
  return merge_blocks(job, after_equals, 32, 2, count / 24);
}

// By a sample, which is the same in every instruction set. Needs more than 8 needles.
PP_INLINE bool seem_to_ascend(const element *needles, int64_t count) {
  tallies ascend = rise(needles);
  for (int at = LANES; at < 8; at += LANES)
    ascend &= rise(needles + at);
  return bits_of(ascend) == ALL_LANES && !(needles[count / 2] < needles[0]) &&
         !(needles[count - 1] < needles[count / 2]);
}

// `passed` is a guess, or -1, and gets one for the needles that are left.
PP_INLINE int64_t merge(const element *sorted, int64_t length, const element *needles,
                        int64_t count, bool after_equals, int64_t first, int64_t *passed,
                        int64_t *positions) {
  enum { FEW = 16 };
  count = pp_min(count, STRETCH);
  if (count <= FEW || !seem_to_ascend(needles, count))
    return 0;
  if (*passed < 0 || (*passed > 0 && !is_before(sorted[*passed - 1], *needles, after_equals)))
    take_common_steps(sorted, length, needles, 1, after_equals, passed);
  merging job = {sorted, needles, length, count, *passed, first, positions};
  const int64_t done = merge_by_density(&job, after_equals);
  *passed = job.passed;
  return done;
}

#else
#define merge(sorted, length, needles, count, after_equals, first, passed, positions)              \
  ((void)(passed), 0)
#endif

PP_INLINE void search_side(const element *sorted, int64_t length, const element *needles,
                           int64_t count, bool after_equals, pp_insertion_rule rule,
                           int64_t *positions) {
  for (int64_t at = 0, passed = -1, done; at < count; at += done) {
    done = merge(sorted, length, needles + at, count - at, after_equals, rule.first, &passed,
                 positions + at);
    if (done == 0) {
      done = pp_min(GROUP, count - at);
      passed = bisect(sorted, length, needles + at, done, after_equals, rule, positions + at);
    }
  }
}

static void search(const pp_array *sorted, const void *needles, int64_t count,
                   pp_insertion_rule rule, int64_t *positions) {
  if (rule.after_equals)
    search_side(sorted->data, sorted->length, needles, count, true, rule, positions);
  else
    search_side(sorted->data, sorted->length, needles, count, false, rule, positions);
}

// Each of these needles has a segment of its own, and all take as many steps as the longest needs.
enum { MIXED_GROUP = 64 };

PP_INLINE void bisect_segments(const element *sorted, const int64_t *offsets,
                               const element *needles, const int64_t *codes, int64_t count,
                               bool after_equals, int64_t first, int64_t *positions) {
  // `lasts` are the last elements that are known to be before the needles.
  int64_t lasts[MIXED_GROUP], ends[MIXED_GROUP], lengths = 0;
  for (int64_t i = 0; i < count; i++) {
    const int64_t start = offsets[codes[i]], length = offsets[codes[i] + 1] - start;
    lasts[i] = length ? start - 1 : 0;
    ends[i] = lasts[i] + length;
    lengths |= length;
  }
  for (int64_t step = (INT64_C(1) << pp_bits_for((uint64_t)lengths)) / 2; step > 0; step /= 2) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
      const int64_t probe = pp_min(lasts[i] + step, ends[i]);
      lasts[i] += (probe - lasts[i]) & -(int64_t)is_before(sorted[probe], needles[i], after_equals);
    }
  }
  for (int64_t i = 0; i < count; i++) {
    const int64_t start = offsets[codes[i]];
    const bool has_one = (lasts[i] >= start) & (offsets[codes[i] + 1] > start);
    positions[i] = first + ((lasts[i] + 1) & -(int64_t)has_one);
  }
}

// How many codes at the front are equal, or 0 if they are few.
static int64_t long_run(const int64_t *codes, int64_t count) {
  enum { FEW = 32 };
  int64_t run = 0;
  for (; run + FEW <= count && codes[run + FEW - 1] == codes[0]; run += FEW) {
    int64_t differences = 0;
    for (int at = 0; at < FEW; at++)
      differences |= codes[run + at] ^ codes[0];
    if (differences)
      break;
  }
  while (run > 0 && run < count && codes[run] == codes[0])
    run++;
  return run;
}

static void search_segments(const pp_array *sorted, const int64_t *offsets, const void *values,
                            const int64_t *codes, int64_t count, pp_insertion_rule rule,
                            int64_t *positions) {
  const element *needles = values;
  for (int64_t at = 0, run; at < count; at += run) {
    int64_t *to = positions + at;
    run = long_run(codes + at, count - at);
    if (run > 0) {
      const int64_t start = offsets[codes[at]];
      const pp_array segment = pp_array_view(sorted, start, offsets[codes[at] + 1] - start);
      search(&segment, needles + at, run, (pp_insertion_rule){rule.after_equals, 0, true}, to);
      for (int64_t i = 0; i < run; i++)
        to[i] += rule.first + (to[i] ? start : 0);
      continue;
    }
    run = pp_min(MIXED_GROUP, count - at);
    if (rule.after_equals)
      bisect_segments(sorted->data, offsets, needles + at, codes + at, run, true, rule.first, to);
    else
      bisect_segments(sorted->data, offsets, needles + at, codes + at, run, false, rule.first, to);
  }
}

const pp_searchsorted_kernels PP_KERNEL(searchsorted) = {search, search_segments};
