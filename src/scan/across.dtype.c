#include "cpu/numbers.h"
#include "scan/cpu_across.h"

// These stand beside the operators.
enum { DECAY = PP_FOLD_COUNT, SUM_OF_BYTES };

// Each `scan_` function goes down a column, over `count` elements from `at` on.

#if IS_FLOAT

// As pp_lesser_real and pp_greater_real, but in the elements' own width.
PP_INLINE element extreme_of(pp_fold op, element a, element b) {
  const word sign = (word)(op == PP_FOLD_MAX ? ~pp_magnitude_bits(DTYPE) : 0);
  union {
    element value;
    word bits;
  } one = {(element)pick_one(op, (number)a, (number)b)},
    other = {(element)pick_one(op, (number)b, (number)a)};
  one.bits = (word)(((one.bits ^ sign) | (other.bits ^ sign)) ^ sign);
  return one.value;
}

PP_INLINE void scan_extreme(pp_fold op, pp_rows r, int64_t column, int64_t at, int64_t count) {
  element *running = (element *)r.running + column;
  if (count == 1 && !IS_HALF) { // quicker on vectors, but slower as a chain
    const element before = *running, after = extreme_of(op, before, ((const element *)r.in)[at]);
    ((element *)r.out)[at] = r.is_exclusive ? before : after;
    *running = after;
    return;
  }
  ordinal best = ordinal_of(op, *running);
  for (; count > 0; count--, at += r.step) {
    const ordinal before = best;
    best = better_ordinal(op, best, ordinal_of(op, ((const element *)r.in)[at]));
    ((element *)r.out)[at] = element_of_ordinal((ordinal)(r.is_exclusive ? before : best));
  }
  *running = element_of_ordinal(best);
}

PP_INLINE void scan_sum(bool decays, pp_rows r, int64_t column, int64_t at, int64_t count) {
  double *running = (double *)r.running + column, sum = *running;
  const double base = decays ? 0 : r.bases[column];
  for (; count > 0; count--, at += r.step) {
    const double before = sum;
    sum = (decays ? r.decays[at] * sum : sum) + ((const element *)r.in)[at];
    ((element *)r.out)[at] = (element)(base + (r.is_exclusive ? before : sum));
  }
  *running = sum;
}

PP_INLINE double value_of(pp_partial product) {
  // Gives the same zeros as underflow does, but quickly.
  if (product.exponent < -1600)
    return isfinite(product.real) ? product.real * 0 : product.real;
  return pp_partial_to_double(product);
}

// Plain multiplication, until the product strays far enough from 1 to need a new exponent.
PP_INLINE void scan_product(pp_rows r, int64_t column, int64_t at, int64_t count) {
  pp_partial *running = (pp_partial *)r.running + column;
  double real = running->real;
  int64_t exponent = running->exponent;
  for (; count > 0; count--, at += r.step) {
    const double factor = ((const element *)r.in)[at], next = real * factor;
    const pp_partial before = {.real = real, .exponent = exponent};
    pp_partial after = {.real = next, .exponent = exponent};
    if (!(fabs(next) > 0x1p-500 && fabs(next) < 0x1p500) && real != 0 && isfinite(real))
      after = pp_multiply_partials(before, pp_real_partial(factor));
    ((element *)r.out)[at] = (element)value_of(r.is_exclusive ? before : after);
    real = after.real, exponent = after.exponent;
  }
  *running = (pp_partial){.real = real, .exponent = exponent};
}

PP_INLINE void scan_column(int op, pp_rows r, int64_t column, int64_t at, int64_t count) {
  if (op == PP_FOLD_SUM || op == DECAY)
    scan_sum(op == DECAY, r, column, at, count);
  else if (op == PP_FOLD_PRODUCT)
    scan_product(r, column, at, count);
  else
    scan_extreme((pp_fold)op, r, column, at, count);
}

#else

PP_INLINE void scan_column(int op, pp_rows r, int64_t column, int64_t at, int64_t count) {
  number *running = (number *)r.running + column, folded = *running;
  for (; count > 0; count--, at += r.step) {
    const number before = folded;
    if (op == SUM_OF_BYTES)
      folded = fold_pair(PP_FOLD_SUM, folded, (number)((const uint8_t *)r.in)[at]);
    else
      folded = fold_pair((pp_fold)op, folded, number_of(((const element *)r.in)[at]));
    ((element *)r.out)[at] = (element)(r.is_exclusive ? before : folded);
  }
  *running = folded;
}

#endif

PP_INLINE void scan_row_by_row(int op, pp_rows r) {
  for (int64_t row = 0; row < r.count; row++) {
    PP_INDEPENDENT
    for (int64_t column = 0; column < r.columns; column++)
      scan_column(op, r, column, r.first + row * r.step + column, 1);
  }
}

// With a constant number of columns, a copy of their sums stays in registers.
PP_INLINE void sum_few_columns(int op, pp_rows r, int64_t columns) {
#if IS_FLOAT
  double *running = r.running, sums[4] = {0}, bases[4];
#else
  number *running = r.running, sums[4] = {0};
  double bases[4];
#endif
#pragma GCC unroll 4
  for (int64_t column = 0; column < columns; column++) {
    sums[column] = running[column];
    bases[column] = IS_FLOAT && op == PP_FOLD_SUM ? r.bases[column] : 0;
  }
  r.running = sums, r.bases = bases, r.columns = columns;
  if (columns == 4) // one vector
    scan_row_by_row(op, r);
  else
    for (int64_t row = 0; row < r.count; row++)
#pragma GCC unroll 3
      for (int64_t column = 0; column < columns; column++)
        scan_column(op, r, column, r.first + row * r.step + column, 1);
  for (int64_t column = 0; column < columns; column++)
    running[column] = sums[column];
}

// Other rows that are too narrow for vectors go a column at a time, in stretches so short that the
// CPU overlaps one column's with the next one's.
enum { NARROW = 8, STRETCH = 16 };

PP_INLINE void scan_rows(int op, pp_rows r) {
  const bool is_sum = op == PP_FOLD_SUM || op == DECAY || op == SUM_OF_BYTES;
  if (r.columns >= NARROW)
    scan_row_by_row(op, r);
  else if (is_sum && r.columns == 4)
    sum_few_columns(op, r, 4);
  else if (is_sum && r.columns == 3)
    sum_few_columns(op, r, 3);
  else if (is_sum && r.columns == 2)
    sum_few_columns(op, r, 2);
  else
    for (int64_t row = 0; row < r.count; row += STRETCH)
      for (int64_t column = 0; column < r.columns; column++)
        scan_column(op, r, column, r.first + row * r.step + column, pp_min(STRETCH, r.count - row));
}

#define DEFINE_KERNEL(name, op)                                                                    \
  static void name(const pp_rows *rows) {                                                          \
    scan_rows(op, *rows);                                                                          \
  }

DEFINE_KERNEL(min, PP_FOLD_MIN)
DEFINE_KERNEL(max, PP_FOLD_MAX)
#if !IS_HALF
DEFINE_KERNEL(sum, PP_FOLD_SUM)
DEFINE_KERNEL(product, PP_FOLD_PRODUCT)
#endif
#if !IS_FLOAT
DEFINE_KERNEL(bit_and, PP_FOLD_AND)
DEFINE_KERNEL(bit_or, PP_FOLD_OR)
DEFINE_KERNEL(bit_xor, PP_FOLD_XOR)
#elif !IS_HALF
DEFINE_KERNEL(decaying_sum, DECAY)
#endif
#if !IS_FLOAT && WIDTH > 1
DEFINE_KERNEL(sum_of_bytes, SUM_OF_BYTES)
#endif

// Wrapping arithmetic has the same bits with a sign or without, so only one of the two is compiled.
#define IF_UNSIGNED(kernel) (DTYPE == PP_BOOL || (element)-1 < 1 ? NULL : (kernel))

const pp_across_kernels PP_KERNEL(scan_across) = {
#if IS_HALF
    .scan = {NULL, NULL, min, max},
#elif IS_FLOAT
    .scan = {sum, product, min, max},
    .decaying_sum = decaying_sum,
#else
    .scan = {IF_UNSIGNED(sum), IF_UNSIGNED(product), min, max,
             DTYPE == PP_BOOL ? min : IF_UNSIGNED(bit_and),
             DTYPE == PP_BOOL ? max : IF_UNSIGNED(bit_or),
             DTYPE == PP_BOOL ? bit_xor : IF_UNSIGNED(bit_xor)},
#endif
#if !IS_FLOAT && WIDTH > 1
    .sum_of_bytes = IF_UNSIGNED(sum_of_bytes),
#endif
};
