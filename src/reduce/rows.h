// A short segment is read as the whole row that ends where it does, and what comes too soon is
// masked. So its length costs no branch. For reduce.dtype.c.
#ifndef PP_REDUCE_ROWS_H
#define PP_REDUCE_ROWS_H

#include "reduce/blocks.h"

typedef number numbers PP_VECTOR;
typedef uint64_t real_bits PP_VECTOR;

enum { LANES = PP_LANES(number) };

PP_INLINE numbers load(const number *data) {
  return *(const numbers *)data;
}

// For the vector that starts `back` elements before a row's end: ones in the row's last `count`
// lanes, and zeros in the others. Both are at most PP_ROW_BYTES.
PP_INLINE real_bits mask_of_last(int64_t count, int64_t back) {
  enum { WORDS = PP_ROW_BYTES / sizeof(uint64_t) };
#define FOUR_TIMES(word) word, word, word, word
  static const uint64_t masks[2 * WORDS] = {[WORDS] = FOUR_TIMES(UINT64_MAX),
                                            FOUR_TIMES(UINT64_MAX),
                                            FOUR_TIMES(UINT64_MAX),
                                            FOUR_TIMES(UINT64_MAX)};
  return (real_bits)load((const number *)(masks + WORDS) + (count - back));
}

// Lane l gets lane l ^ distance. Narrow lanes are shifted, as not every CPU can shuffle them.
PP_INLINE numbers swap_lanes(numbers values, int distance) {
  typedef uint16_t pairs PP_VECTOR;
  typedef uint32_t quads PP_VECTOR;
  const int bytes = distance * (int)sizeof(number);
  if (bytes == 1)
    return (numbers)((pairs)values << 8 | (pairs)values >> 8);
  if (bytes == 2)
    return (numbers)((quads)values << 16 | (quads)values >> 16);
  quads swapped;
  PP_UNROLLED
  for (int quad = 0; quad < PP_LANES(uint32_t); quad++)
    swapped[quad] = ((quads)values)[quad ^ bytes / 4];
  return (numbers)swapped;
}

#if !IS_HALF

// Goes before a loop over a vector's lanes. GCC finds their instructions only while it is a loop,
// and clang only once it is not.
#ifdef __clang__
#define OVER_LANES _Pragma("clang loop unroll(full)")
#else
#define OVER_LANES _Pragma("GCC unroll 1")
#endif

// pick_one in each lane. The compiler finds the instruction for integers, but not always for
// floats.
PP_INLINE numbers pick(pp_fold op, numbers a, numbers b) {
#if IS_FLOAT && WIDTH == 4
  return op == PP_FOLD_MIN ? pp_min_floats(a, b) : pp_max_floats(a, b);
#elif IS_FLOAT
  return op == PP_FOLD_MIN ? pp_min_doubles(a, b) : pp_max_doubles(a, b);
#elif defined(__clang__)
  const numbers is_first = (numbers)(op == PP_FOLD_MIN ? a < b : a > b);
  return (a & is_first) | (b & ~is_first);
#else
  if (LANES == 2) // which may have no instruction
    return (numbers){pick_one(op, a[0], b[0]), pick_one(op, a[1], b[1])};
  number picked[LANES];
  OVER_LANES
  for (int lane = 0; lane < LANES; lane++)
    picked[lane] = pick_one(op, a[lane], b[lane]);
  return load(picked);
#endif
}

#if !IS_FLOAT

PP_INLINE number pick_among(pp_fold op, numbers lanes) {
  number picked = number_in(pp_identity(op, DTYPE));
  OVER_LANES
  for (int lane = 0; lane < LANES; lane++)
    picked = pick_one(op, picked, lanes[lane]);
  return picked;
}

#endif

#endif

#endif
