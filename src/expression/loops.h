// The passes that only move elements or count positions.
#ifndef PP_EXPRESSION_LOOPS_H
#define PP_EXPRESSION_LOOPS_H

#include "core/scalar.h"
#include "core/segments.h"

// How far `spread` may write beyond its count, in elements.
enum { PP_SPREAD_SLACK = 16 };

// Some positions among segments. A loop moves `row` on to that of the last one.
typedef struct {
  pp_bounds bounds;
  int64_t first, count;
  int64_t row; // holds `first`, or ends there
} pp_span;

// Each position gets `table[starts[row] + shift + column]`, counted from 0.
typedef struct {
  const pp_array *table, *starts; // the starts are int32 or int64
  uint64_t shift;
  const pp_array *other; // or null. For floats, the position gets its difference from `other[row]`
  bool is_reversed;      // that comes first
} pp_ranges;

// By the elements' width. A stride is in elements.
typedef struct {
  void (*fill)(pp_element value, int64_t count, void *to);
  void (*store)(const void *from, int64_t count, void *to, int64_t stride);
  // Each position's row or column; or with a table, its element at that index, or 0 for none.
  void (*spread)(pp_span *span, bool by_row, const pp_array *table, void *to);
  // False if a position has no such element. It may write as far beyond its count as `spread`.
  bool (*read_ranges)(pp_span *span, const pp_ranges *ranges, void *to);
} pp_loop_kernels;

#endif
