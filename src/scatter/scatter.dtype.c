#include "scatter/cpu.h"

#include "cpu/address.h"
#include "cpu/prefetch.h"

// A target that is larger than a near cache is fetched some positions ahead.
enum { CACHED_BYTES = 1 << 20, LOOKAHEAD = 32 };

// So are the positions and values themselves.
enum { GROUP = 8, STREAM_AHEAD = 256 };

#if IS_FLOAT
// Floats order as their bits do when those are signed, unless both are negative.
PP_INLINE word extreme(pp_scatter_op op, word held, word value) {
  const int64_t a = (int64_t)((uint64_t)held << (64 - 8 * WIDTH));
  const int64_t b = (int64_t)((uint64_t)value << (64 - 8 * WIDTH)), flip = (a & b) >> 63;
  const word infinity = (word)(pp_infinity_bits(DTYPE) << 1);
  if (__builtin_expect((word)(held << 1) > infinity || (word)(value << 1) > infinity, 0))
    return (word)pp_scatter_combine(op, DTYPE, held, value);
  const int64_t best =
      op == PP_SCATTER_MIN ? pp_min(a ^ flip, b ^ flip) : pp_max(a ^ flip, b ^ flip);
  return (word)((uint64_t)(best ^ flip) >> (64 - 8 * WIDTH));
}
#else
PP_INLINE word extreme(pp_scatter_op op, word held, word value) {
  const element a = (element)held, b = (element)value;
  return (word)(op == PP_SCATTER_MIN ? (b < a ? b : a) : (b > a ? b : a));
}
#endif

// Gives the element's new bits. False if that is a total which has wrapped, and must not.
PP_INLINE bool combine(pp_scatter_op op, word held, word value, word *result) {
#if !IS_FLOAT
  if (pp_has_wide_totals(op, DTYPE))
    return !__builtin_add_overflow((element)held, (element)value, (element *)result);
#endif
  *result = op == PP_SCATTER_MIN || op == PP_SCATTER_MAX
                ? extreme(op, held, value)
                : (word)pp_scatter_combine(op, DTYPE, held, value);
  return true;
}

// Whether an extreme surely stays as it is.
PP_INLINE bool is_no_better(pp_scatter_op op, word held, word value) {
  element a, b;
  memcpy(&a, &held, sizeof a);
  memcpy(&b, &value, sizeof b);
  if (DTYPE == PP_FLOAT16)
    return extreme(op, held, value) == held;
  return (op == PP_SCATTER_MIN ? b > a : b < a) | (held == value);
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
      word result;
      if (row >= (uint64_t)target.length)
        return first + nth;
      if (is_settled && __builtin_expect(is_no_better(op, elements[row], *values), 1))
        continue;
      if (!combine(op, elements[row], *values, &result))
        return first + nth;
      elements[row] = result;
    }
  }
  return first;
}

// What lands outside the target goes to a spare element, so that it costs no branch.
PP_INLINE int apply(pp_scatter_op op, pp_scatter_target target, const int64_t *positions,
                    const word *values, int64_t stride, int64_t count) {
  const bool is_settled =
      IS_FLOAT && target.is_crowded && (op == PP_SCATTER_MIN || op == PP_SCATTER_MAX);
  int64_t i =
      target.length * WIDTH > CACHED_BYTES
          ? apply_while_plain(op, target, positions, values, stride, count, LOOKAHEAD, false)
      : is_settled ? apply_while_plain(op, target, positions, values, stride, count, 0, true)
                   : apply_while_plain(op, target, positions, values, stride, count, 0, false);
  bool has_stray = false, has_wrapped = false;
  for (; i < count; i++) {
    const uint64_t row = (uint64_t)positions[i] - (uint64_t)target.first_position;
    const uint64_t later = (uint64_t)positions[pp_min(i + LOOKAHEAD, count - 1)];
    pp_prefetch_line(target.data, (int64_t)(later * WIDTH));
    word spare = 0;
    word *held = pp_pick_address(row, (uint64_t)target.length, (uintptr_t)target.data + row * WIDTH,
                                 (uintptr_t)&spare);
    has_stray |= row >= (uint64_t)target.length;
    has_wrapped |= !combine(op, *held, values[i * stride], held);
  }
  return (has_stray ? PP_MET_STRAY : 0) | (has_wrapped ? PP_MET_WRAP : 0);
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

const pp_scatter_kernels PP_KERNEL(scatter) = {scatter};
