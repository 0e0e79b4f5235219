// Keys become *codes*: whole numbers that ascend as the keys do, and are equal just where they are.
// A code names a *bin*, in which rows are then counted, collected or folded.
#ifndef PP_KEYS_KEYS_H
#define PP_KEYS_KEYS_H

#include "gather/gather.h"
#include "reduce/reduce.h"
#include "sort/sort.h"

// A column read as the digits of a radix: each is (ordinal - lowest) >> shift, from 0 to `highest`.
typedef struct {
  const pp_array *values;
  pp_ordering ordering;
  int64_t lowest;
  int shift;
  uint64_t highest;
} pp_digits;

PP_SHARED uint64_t pp_digit_of(const pp_digits *digits, int64_t ordinal) {
  return ((uint64_t)ordinal - (uint64_t)digits->lowest) >> digits->shift;
}

// A request to number keys without sorting them all.
typedef struct {
  pp_digits digits;      // of at least one key; `highest` may be UINT64_MAX for "not measured"
  int64_t most_distinct; // beyond about this many, a sort is quicker
  int64_t most_digits;   // likewise for a table with an entry for every digit
  uint64_t seed;         // for a hash
  int base;              // the lowest code
  bool is_for_argsort;   // whose sort counts a handful of keys by itself, on one thread
} pp_tabulation;

static inline bool pp_has_few_digits(const pp_tabulation *request) {
  return request->digits.highest < (uint64_t)request->most_digits;
}

typedef struct {
  const pp_array *codes;    // of any numeric dtype
  pp_addressing addressing; // `rows` is the number of bins
} pp_bin_codes;

typedef enum {
  PP_BIN_COUNT,
  PP_BIN_SUM,
  PP_BIN_MEAN,
  PP_BIN_MIN,
  PP_BIN_MAX,
  PP_BIN_FIRST_ROW,
  PP_BIN_LAST_ROW,
} pp_bin_op;

// As an int64 index, which is -1 for an empty bin.
PP_SHARED bool pp_gives_rows(pp_bin_op op) {
  return op == PP_BIN_FIRST_ROW || op == PP_BIN_LAST_ROW;
}

typedef struct {
  pp_bin_op op;
  const pp_array *values; // null for a count, and for a row unless NaNs are skipped
  pp_partial empty;       // the min or max of an empty bin
  bool skips_nans;        // only ever for floats
} pp_bin_fold;

// Otherwise its counts only say which bins are empty.
static inline bool pp_counts_rows(const pp_bin_fold *fold) {
  return !fold->skips_nans && !pp_gives_rows(fold->op);
}

// What a backend does for this family, under the rules of device/backend.h. Codes that it writes
// are 4 or 8 bytes wide. The element at fault is a code that names no bin.
// clang-format off
#define PP_BACKEND_keys(X)                                                                         \
  /* Sets `lowest`, `shift` and `highest`, for values that are not empty. `shift` is the number    \
     of low bits that all ordinals share, or 0 if they are all the same. */                        \
  X(measure_digits, pp_digits *digits)                                                             \
  /* Each int32 or int64 is high * (low->highest + 1) + low, which fits. */                        \
  X(combine_digits, const pp_digits *high, const pp_digits *low, const pp_array *out)              \
  /* Writes dense codes, and allocates the blank `firsts`: the int64 index of each code's first    \
     row. To decline, it leaves that blank, with anything in `codes`. */                           \
  X(tabulate, const pp_tabulation *request, const pp_array *codes, pp_array *firsts)               \
  /* Gives each row of `order` the code of the segment that it is in. Both count from `base`, and  \
     no segment is empty. */                                                                       \
  X(code_segments, const pp_array *order, const pp_array *offsets, int base, const pp_array *codes)\
  /* A stable counting sort. `out` gets the values, or for null the positions, which count from    \
     the bins' base. `offsets` is int64. */                                                        \
  X(distribute, const pp_bin_codes *bins, const pp_array *values, const pp_array *out,                  \
    const pp_array *offsets, int64_t *invalid)                                                     \
  /* `counts` gets each bin's rows, as int64, and `out` what `reduce` would give for its values;   \
     for a count `out` is null. Any op but a count may be declined, with nothing written. */       \
  X(fold_bins, const pp_bin_codes *bins, const pp_bin_fold *fold, const pp_array *out,                  \
    const pp_array *counts, bool *is_declined, int64_t *invalid)
// clang-format on

#endif
