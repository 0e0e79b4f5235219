#include "scatter/cpu.h"

#include <math.h>

#include "cpu/address.h"
#include "cpu/prefetch.h"

// A target that is larger than a near cache is fetched some positions ahead.
enum { CACHED_BYTES = 1 << 20, LOOKAHEAD = 64 };

// So are the positions and values themselves.
enum { GROUP = 8, STREAM_AHEAD = 256 };

// Elements are read as numbers, or the compiler would choose between their bits with a branch.
typedef element number __attribute__((may_alias));

// A comparison of floats would miss a NaN among the values, and take -0 for +0.
PP_INLINE bool may_compare(pp_scatter_op op, const word *held, const word *value) {
  return !IS_FLOAT ||
         (WIDTH > 2 && !isnan((double)*(const number *)value) &&
          *(op == PP_SCATTER_MIN ? value : held) != (word)(UINT64_C(1) << (8 * WIDTH - 1)));
}

PP_INLINE void keep_extreme(pp_scatter_op op, word *held, const word *value) {
  const element before = *(number *)held, given = *(const number *)value;
  if (__builtin_expect(!may_compare(op, held, value), 0))
    *held = (word)pp_scatter_combine(op, DTYPE, *held, *value);
  else if (op == PP_SCATTER_MIN)
    *(number *)held = (element)(given < before ? given : before);
  else
    *(number *)held = (element)(given > before ? given : before);
}

// Whether an extreme surely stays as it is.
PP_INLINE bool is_no_better(pp_scatter_op op, const word *held, const word *value) {
  const element before = *(const number *)held, given = *(const number *)value;
  return (op == PP_SCATTER_MIN ? given > before : given < before) | (*held == *value);
}

// False for a total that wraps, and must not. It is then stored only with `stores_wrapped`.
PP_INLINE bool update(pp_scatter_op op, word *held, const word *value, bool stores_wrapped) {
#if !IS_FLOAT
  if (pp_has_wide_totals(op, DTYPE)) {
    element total;
    const bool wraps = __builtin_add_overflow((element)*held, (element)*value, &total);
    if (!wraps || stores_wrapped)
      *held = (word)total;
    return !wraps;
  }
#endif
  if (op == PP_SCATTER_MIN || op == PP_SCATTER_MAX)
    keep_extreme(op, held, value);
  else
    *held = (word)pp_scatter_combine(op, DTYPE, *held, *value);
  return true;
}

// Stops at a position outside the target, or a total that would wrap, and gives how many it did.
// `ahead` is 0 or LOOKAHEAD. With `is_settled`, few values are expected to change an extreme.
PP_INLINE int64_t apply_while_plain(pp_scatter_op op, pp_scatter_target target,
                                    const int64_t *positions, const word *values, int64_t stride,
                                    int64_t count, int64_t ahead, bool is_settled) {
  word *const elements = target.data;
  int64_t first = 0;
  for (; first + GROUP <= count; first += GROUP) {
    const int64_t *later = positions + pp_min(first + ahead, count - GROUP);
    pp_prefetch_line(positions + first, STREAM_AHEAD * sizeof *positions);
    pp_prefetch_line(values, STREAM_AHEAD * sizeof *values);
#pragma GCC unroll 8
    for (int nth = 0; nth < GROUP; nth++, values += stride) {
      const uint64_t row = (uint64_t)positions[first + nth] - (uint64_t)target.first_position;
      if (ahead)
        pp_prefetch_line(elements, (int64_t)((uint64_t)later[nth] * WIDTH));
      if (row >= (uint64_t)target.length)
        return first + nth;
      if (is_settled && __builtin_expect(is_no_better(op, elements + row, values), 1))
        continue;
      if (!update(op, elements + row, values, false))
        return first + nth;
    }
  }
  return first;
}

// What lands outside the target goes to a spare element, so that it costs no branch. There are
// several, so that one update need not wait for the last.
PP_INLINE int apply_with(pp_scatter_op op, pp_scatter_target target, const int64_t *positions,
                         const word *values, int64_t stride, int64_t count, int64_t ahead) {
  uint64_t highest_row = 0;
  bool has_wrapped = false;
  word spares[GROUP] = {0};
  const bool is_settled = IS_FLOAT && WIDTH > 2 && !ahead && target.is_crowded &&
                          (op == PP_SCATTER_MIN || op == PP_SCATTER_MAX);
  int64_t i = is_settled
                  ? apply_while_plain(op, target, positions, values, stride, count, 0, true)
                  : apply_while_plain(op, target, positions, values, stride, count, ahead, false);
  for (; i < count; i++) {
    const uint64_t row = (uint64_t)positions[i] - (uint64_t)target.first_position;
    if (ahead)
      pp_prefetch_line(target.data,
                       (int64_t)((uint64_t)positions[pp_min(i + ahead, count - 1)] * WIDTH));
    word *const spare = spares + (uint64_t)i % GROUP;
    word *held = pp_pick_address(row, (uint64_t)target.length, (uintptr_t)target.data + row * WIDTH,
                                 (uintptr_t)spare);
    highest_row = row > highest_row ? row : highest_row;
    has_wrapped |= !update(op, held, values + i * stride, true);
    if (pp_has_wide_totals(op, DTYPE))
      *spare = 0; // so that it never wraps
  }
  return (highest_row >= (uint64_t)target.length ? PP_MET_STRAY : 0) |
         (has_wrapped ? PP_MET_WRAP : 0);
}

PP_INLINE int apply(pp_scatter_op op, pp_scatter_target target, const int64_t *positions,
                    const word *values, int64_t stride, int64_t count) {
  return target.length * WIDTH > CACHED_BYTES
             ? apply_with(op, target, positions, values, stride, count, LOOKAHEAD)
             : apply_with(op, target, positions, values, stride, count, 0);
}

static int scatter(pp_scatter_op op, pp_scatter_target target, const int64_t *positions,
                   const void *values, int64_t stride, int64_t count) {
  if (op == PP_SCATTER_SET)
    return apply(PP_SCATTER_SET, target, positions, values, stride, count);
  if (op == PP_SCATTER_SUM && (!IS_FLOAT || WIDTH == 8))
    return apply(PP_SCATTER_SUM, target, positions, values, stride, count);
  if (op == PP_SCATTER_MIN)
    return apply(PP_SCATTER_MIN, target, positions, values, stride, count);
  return apply(PP_SCATTER_MAX, target, positions, values, stride, count);
}

#if IS_FLOAT && WIDTH == 4
// A pass that widened the values first would leave the positions' stream standing still.
static int64_t add_to_doubles(pp_scatter_target target, const int64_t *positions,
                              const float *values, int64_t count) {
  double *const totals = target.data;
  if (target.length * (int64_t)sizeof *totals > CACHED_BYTES)
    return 0;
  int64_t first = 0;
  for (; first + GROUP <= count; first += GROUP) {
    pp_prefetch_line(positions + first, STREAM_AHEAD * sizeof *positions);
    pp_prefetch_line(values + first, STREAM_AHEAD * sizeof *values);
#pragma GCC unroll 8
    for (int64_t at = first; at < first + GROUP; at++) {
      const uint64_t row = (uint64_t)positions[at] - (uint64_t)target.first_position;
      if (row >= (uint64_t)target.length)
        return at;
      totals[row] += (double)values[at];
    }
  }
  return first;
}

const pp_scatter_kernels PP_KERNEL(scatter) = {scatter, add_to_doubles};
#else
const pp_scatter_kernels PP_KERNEL(scatter) = {scatter, NULL};
#endif
