#ifndef PP_SELECT_CPU_H
#define PP_SELECT_CPU_H

#include "select/select.h"

// Marks are kept as one bit an element, lowest first, in words of this many.
enum { PP_MARKS_PER_WORD = 32 };

// The marks of a stretch of elements.
typedef struct {
  const uint32_t *words;
  int64_t length; // in elements
  int64_t count;  // of the set bits
} pp_bitmap;

// By the width of `a`, or of `out` where there is no `a`. None touches anything past its stretch.
typedef struct {
  // These return how many they marked. They fill words in pairs. Only an array's first element has
  // none before it.
  int64_t (*mark_nonzero)(const void *a, int64_t length, pp_dtype dtype, uint32_t *words);
  int64_t (*mark_run_starts)(const void *a, int64_t length, pp_dtype dtype, bool is_first,
                             uint32_t *words);
  // Gives `length` for none.
  int64_t (*first_nonzero)(const void *a, int64_t length, pp_dtype dtype);
  void (*values)(pp_bitmap marks, const void *a, void *out);
  // Marks and writes in one pass over whole pairs of words, and returns the count. Unlike the
  // others, it may spoil a word's worth of elements after its results.
  int64_t (*masked_values)(const uint8_t *mask, const void *a, int64_t length, void *out);
  void (*positions)(pp_bitmap marks, int64_t first, void *out);
  // There is at least one mark, and the next one after them all is at `end`.
  void (*distances)(pp_bitmap marks, int64_t end, void *out);
} pp_select_kernels;

#endif
