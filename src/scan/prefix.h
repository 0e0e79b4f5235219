// Running folds within a tile of 64 bytes, which take the same steps whatever a vector's size. This
// is Sklansky's network: each step folds a lower part's last result into the part above it, which
// is as long. So rounding never makes sums step back, and no result depends on a later element.
// For kernels that have defined the type `operand`, of 4 or 8 bytes.
#ifndef PP_SCAN_PREFIX_H
#define PP_SCAN_PREFIX_H

#include "cpu/simd/simd.h"
#include "reduce/floats.h"
#include "reduce/reduce.h"

typedef operand operands PP_VECTOR;

enum { TILE_BYTES = 64, TILE = TILE_BYTES / sizeof(operand) };
enum { TILE_VECTORS = TILE_BYTES / PP_VECTOR_BYTES };
_Static_assert(TILE_VECTORS > 0 && TILE_VECTORS <= 4, "a tile must be one to four vectors");

// Shuffles move quads, which are lanes of 4 bytes.
enum { QUADS = PP_LANES(int32_t), OPERAND_QUADS = sizeof(operand) / 4 };

PP_INLINE pp_int32s pp_quad_numbers(void) {
  static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return *(const pp_int32s *)numbers;
}

// `sources` is constant, and numbers the quads through both vectors.
PP_INLINE operands pp_pick_quads(operands a, operands b, pp_int32s sources) {
#ifdef __clang__
  pp_floats picked;
#pragma clang loop unroll(full)
  for (int quad = 0; quad < QUADS; quad++)
    picked[quad] = ((pp_floats)(sources[quad] < QUADS ? a : b))[sources[quad] % QUADS];
  return (operands)picked;
#else // gcc finds shorter code for floats
  return (operands)__builtin_shuffle((pp_floats)a, (pp_floats)b, sources);
#endif
}

PP_INLINE operands pp_in_each_lane(operand value) {
  return value - (operands){0}; // which keeps -0
}

PP_INLINE operands pp_last_in_each_lane(operands values) {
  return pp_pick_quads(values, values,
                       (pp_quad_numbers() & (OPERAND_QUADS - 1)) + (QUADS - OPERAND_QUADS));
}

// A sum, a product, or for floats the minimum of pp_lesser_real.
PP_INLINE operands pp_fold_lanes(pp_fold op, operands a, operands b) {
  if (op != PP_FOLD_MIN)
    return op == PP_FOLD_SUM ? a + b : a * b;
  return (operands)pp_lesser_lanes((pp_bytes)a, (pp_bytes)b, sizeof(operand));
}

// The step for parts of `span` quads, within a vector.
PP_INLINE operands pp_fold_in_lower_parts(pp_fold op, operands values, int span) {
  if (span < OPERAND_QUADS || span >= QUADS)
    return values;
  if (op == PP_FOLD_SUM && span == 1)
    return values + (operands)((pp_uint64s)values << 32);
  const pp_int32s quads = pp_quad_numbers(), is_upper = (quads & span) != 0;
  const pp_int32s lasts = (quads & -span) - OPERAND_QUADS + (quads & (OPERAND_QUADS - 1));
  const pp_int32s sources = (lasts & is_upper) | (quads & ~is_upper);
  if (op == PP_FOLD_MIN) // which may take a lane twice
    return pp_fold_lanes(op, pp_pick_quads(values, values, sources), values);
  const operands identity = pp_in_each_lane((operand)(op == PP_FOLD_PRODUCT));
  if (span == 2 || QUADS == 16) // one instruction does that
    return pp_fold_lanes(op, pp_pick_quads(identity, values, sources + (is_upper & QUADS)), values);
  const pp_floats spread = (pp_floats)pp_pick_quads(values, values, sources);
  return pp_fold_lanes(op, (operands)pp_select_floats(is_upper, spread, (pp_floats)identity),
                       values);
}

// Whether segments of this width lie in a tile several at once. For offsets the width is 0.
PP_INLINE bool pp_shares_tiles(int64_t width) {
  return width > 0 && width < TILE && (width & (width - 1)) == 0;
}

// Scans each `width` lanes by themselves, in place. Returns the last lane, in every lane.
PP_INLINE operands pp_scan_tile(pp_fold op, operands tile[TILE_VECTORS], int64_t width) {
  PP_UNROLLED
  for (int v = 0; v < TILE_VECTORS; v++) {
    PP_UNROLLED
    for (int step = 0; step < 4; step++)
      if (1 << step < width * OPERAND_QUADS)
        tile[v] = pp_fold_in_lower_parts(op, tile[v], 1 << step);
  }
  PP_UNROLLED
  for (int step = 0; step < 2; step++) {
    PP_UNROLLED
    for (int v = 0; v < TILE_VECTORS; v++)
      if (v >> step & 1 && QUADS << step < width * OPERAND_QUADS)
        tile[v] = pp_fold_lanes(op, pp_last_in_each_lane(tile[(v >> step << step) - 1]), tile[v]);
  }
  return pp_last_in_each_lane(tile[TILE_VECTORS - 1]);
}

// Fewer elements than a tile has, in two copies that may overlap. A call of memcpy takes longer.
PP_INLINE void pp_copy_ragged_end(void *to, const void *from, int64_t count, size_t width) {
  const size_t bytes = (size_t)count * width;
  PP_UNROLLED
  for (int step = 1; step <= 4; step++) {
    const size_t part = (size_t)TILE_BYTES >> step;
    if (part <= width || bytes >= part) {
      memcpy(to, from, part);
      memcpy((char *)to + bytes - part, (const char *)from + bytes - part, part);
      return;
    }
  }
}

#endif
