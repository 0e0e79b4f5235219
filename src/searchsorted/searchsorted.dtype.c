// Binary searches that take each step together and without a branch.
#include "searchsorted/cpu.h"

#include "cpu/numbers.h"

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

PP_INLINE void search(const element *sorted, int64_t length, const element *needles, int64_t count,
                      bool after_equals, int64_t *restrict before) {
  int64_t start;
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
}

static int64_t count_numbers(const element *sorted, int64_t length) {
  int64_t numbers = 0;
  for (int64_t left = length; left > 0; left /= 2)
    numbers += is_nan(sorted[numbers + left - left / 2 - 1]) ? 0 : left - left / 2;
  return numbers;
}

static void count_before(const pp_array *sorted, const void *needles, int64_t count,
                         bool after_equals, int64_t *before) {
  if (count == 0)
    return;
  if (after_equals)
    search(sorted->data, sorted->length, needles, count, true, before);
  else
    search(sorted->data, sorted->length, needles, count, false, before);
  int64_t before_nan = after_equals ? sorted->length : -1;
  for (int64_t i = 0; i < count; i++) {
    if (!is_nan(((const element *)needles)[i]))
      continue;
    if (before_nan < 0)
      before_nan = count_numbers(sorted->data, sorted->length);
    before[i] = before_nan;
  }
}

const pp_searchsorted_kernels PP_KERNEL(searchsorted) = {count_before};
