// Every reduction but products, means and variances. The headers have the sums, the extremes and
// the short segments. Here are the search for an extreme, the bit operations, and the table.
#include "reduce/extremes.h"
#include "reduce/short_folds.h"
#include "reduce/sums.h"

static pp_partial min(const void *data, int64_t count) {
  return extreme(PP_FOLD_MIN, data, count, false);
}

static pp_partial max(const void *data, int64_t count) {
  return extreme(PP_FOLD_MAX, data, count, false);
}

typedef element elements_vector PP_VECTOR;

// How many elements surely come before the first that equals `wanted`. This goes through all
// groups from the last to the first, as leaving early would cost a wrong branch.
PP_INLINE int64_t skip_unequal(const element *data, int64_t count, element wanted) {
  enum { STEP = PP_LANES(element), GROUP = WIDTH == 1 ? 32 : 16 };
  int64_t first = count < GROUP ? 0 : count;
  for (int64_t end = first; end > 0; end -= GROUP) {
    const int64_t at = pp_max(end - GROUP, 0);
    uint32_t matches = 0;
    PP_UNROLLED
    for (int lane = 0; lane < GROUP; lane += STEP)
      matches |=
          pp_lane_bits((pp_bytes)(*(const elements_vector *)(data + at + lane) == wanted), WIDTH)
          << lane;
    const int64_t found = at + __builtin_ctzll(matches | UINT64_C(1) << 32);
    first ^= (first ^ found) & -(int64_t)(matches != 0);
  }
  return first;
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

#else

static pp_partial bit_and(const void *data, int64_t count) {
  return fold_bits(PP_FOLD_AND, data, count);
}

static pp_partial bit_or(const void *data, int64_t count) {
  return fold_bits(PP_FOLD_OR, data, count);
}

static pp_partial bit_xor(const void *data, int64_t count) {
  return fold_bits(PP_FOLD_XOR, data, count);
}

#endif

const pp_reduce_kernels PP_KERNEL(reduce) = {
    .of[0][PP_FOLD_SUM] = {sum, {sum_segments, PIECE}, {NULL, 0}},
    .of[0][PP_FOLD_MIN] = {min, {min_segments, PIECE}, {argmin_segments, SHORT}},
    .of[0][PP_FOLD_MAX] = {max, {max_segments, PIECE}, {argmax_segments, SHORT}},
#if IS_FLOAT
    .of[1][PP_FOLD_SUM] = {sum_of_numbers, {sum_segments_of_numbers, PIECE}, {NULL, 0}},
    .of[1][PP_FOLD_MIN] = {.fold = min_of_numbers},
    .of[1][PP_FOLD_MAX] = {.fold = max_of_numbers},
#if !IS_HALF
    .sum_row = sum_row,
#endif
#else
    .of[0][PP_FOLD_AND] = {bit_and, {and_segments, PIECE}, {NULL, 0}},
    .of[0][PP_FOLD_OR] = {bit_or, {or_segments, PIECE}, {NULL, 0}},
    .of[0][PP_FOLD_XOR] = {bit_xor, {xor_segments, PIECE}, {NULL, 0}},
#endif
    .find = find,
};
