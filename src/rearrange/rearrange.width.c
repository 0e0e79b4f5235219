#define PP_SIMD_BASICS_ONLY

#include "rearrange/cpu.h"

#include "core/memory.h"
#include "cpu/simd/simd.h"

// Working from both ends at once is slower, so only a reversal in place does.
static void reverse_in_place(word *a, int64_t count) {
  PP_INDEPENDENT
  for (int64_t i = 0; i < count / 2; i++) {
    const word early = a[i];
    a[i] = a[count - 1 - i];
    a[count - 1 - i] = early;
  }
}

static void reverse(const void *a, int64_t count, void *out) {
  if (a == out) {
    reverse_in_place(out, count);
    return;
  }
  const word *restrict from = a;
  word *restrict to = out;
  for (int64_t i = 0; i < count; i++)
    to[i] = from[count - 1 - i];
}

// A tile is a square with one of these to a row. Every instruction set can interleave two at once.
typedef word tile_row __attribute__((vector_size(16), aligned(1), may_alias));

enum { SIDE = 16 / WIDTH };

// The elements of the lower or the upper halves of `a` and `b`, in turn.
PP_INLINE tile_row interleave(tile_row a, tile_row b, int half) {
  tile_row lanes;
#pragma GCC unroll 16
  for (int lane = 0; lane < SIDE; lane++) {
    const int source = (half * SIDE + lane) / 2;
#ifdef __clang__
    lanes[lane] = lane % 2 ? b[source] : a[source];
  }
  return lanes;
#else
    lanes[lane] = (word)(lane % 2 * SIDE + source);
  }
  return __builtin_shuffle(a, b, lanes);
#endif
}

// Reads `rows` whole rows of a tile, and writes `columns` whole columns, in order.
PP_INLINE void transpose_tile(pp_rectangle r, int64_t row, int64_t column, int64_t rows,
                              int64_t columns) {
  const word *from = (const word *)r.from + row * r.from_stride + column;
  word *to = (word *)r.to + column * r.to_stride + row;
  tile_row tile[SIDE], next[SIDE];
#pragma GCC unroll 16
  for (int nth = 0; nth < SIDE; nth++)
    tile[nth] = nth < rows ? *(const tile_row *)(from + nth * r.from_stride) : (tile_row){0};
#pragma GCC unroll 4
  for (int step = 1; step < SIDE; step *= 2) {
#pragma GCC unroll 16
    for (int nth = 0; nth < SIDE; nth++)
      next[nth] = interleave(tile[nth / 2], tile[(nth + SIDE) / 2], nth % 2);
#pragma GCC unroll 16
    for (int nth = 0; nth < SIDE; nth++)
      tile[nth] = next[nth];
  }
#pragma GCC unroll 16
  for (int nth = 0; nth < SIDE; nth++)
    if (nth < columns)
      *(tile_row *)(to + nth * r.to_stride) = tile[nth];
}

// From that row and that column on.
static void transpose_singly(pp_rectangle r, int64_t first_row, int64_t first_column) {
  for (int64_t column = first_column; column < r.columns; column++)
    for (int64_t row = first_row; row < r.rows; row++)
      ((word *)r.to)[column * r.to_stride + row] =
          ((const word *)r.from)[row * r.from_stride + column];
}

// The compiler vectorises these two for a constant count.
PP_INLINE void split_columns(pp_rectangle r, int columns) {
  PP_INDEPENDENT
  for (int64_t row = 0; row < r.rows; row++)
    for (int column = 0; column < columns; column++)
      ((word *)r.to)[column * r.to_stride + row] = ((const word *)r.from)[row * columns + column];
}

PP_INLINE void join_rows(pp_rectangle r, int rows) {
  PP_INDEPENDENT
  for (int64_t column = 0; column < r.columns; column++)
    for (int row = 0; row < rows; row++)
      ((word *)r.to)[column * rows + row] = ((const word *)r.from)[row * r.from_stride + column];
}

// Too thin for a tile, whose rows then read on into the next ones, or whose columns spill into the
// next ones before those are written.
static void transpose_thin(pp_rectangle r) {
  int64_t row = 0, column = 0;
  if (r.columns < SIDE)
    for (; row + SIDE <= r.rows - SIDE; row += SIDE)
      transpose_tile(r, row, 0, SIDE, r.columns);
  else if (r.to_stride == r.rows)
    for (; column + SIDE <= r.columns - SIDE; column += SIDE)
      transpose_tile(r, 0, column, r.rows, SIDE);
  transpose_singly(r, row, column);
}

// For rows that are too short for the hardware's own prefetcher.
PP_INLINE void prefetch_row(const void *start, int64_t first, int64_t count) {
  pp_prefetch_lines(start, first * WIDTH, (size_t)count * WIDTH);
}

// How many rows ahead to prefetch, and the most elements of a row that needs it.
enum { AHEAD = SIDE < 8 ? 8 : SIDE, SHORT_ROW = 128 };

// The last tile of a row or a column overlaps the one before it.
static void transpose_tiles(pp_rectangle r) {
  if (r.rows < SIDE || r.columns < SIDE) {
    transpose_thin(r);
    return;
  }
  const bool has_short_rows = r.rows <= SHORT_ROW && r.to_stride > r.rows; // in the result
  for (int64_t column = 0; column < r.columns; column += SIDE) {
    const int64_t left = pp_min(column, r.columns - SIDE);
    for (int64_t nth = column + AHEAD; has_short_rows && nth < column + AHEAD + SIDE; nth++)
      prefetch_row(r.to, nth * r.to_stride, r.rows);
    for (int64_t row = 0; row < r.rows - SIDE; row += SIDE)
      transpose_tile(r, row, left, SIDE, SIDE);
    transpose_tile(r, r.rows - SIDE, left, SIDE, SIDE);
  }
}

enum { COPIED_ROWS = 64, COPIED_COLUMNS = WIDTH < 8 ? 128 : 64 };

// memcpy would become `rep movsq`, which is slow to start.
PP_INLINE void copy_row(const word *from, word *to) {
  typedef word words PP_VECTOR;
#pragma GCC unroll 32
  for (int at = 0; at < COPIED_COLUMNS; at += PP_LANES(word))
    *(words *)(to + at) = *(const words *)(from + at);
}

// Rows that lie about a power of two apart evict each other from the cache before the tiles have
// used up their lines. So stretches of long rows are first copied side by side.
static void transpose_copies(pp_rectangle r) {
  _Alignas(PP_CACHE_LINE) word copy[COPIED_ROWS][COPIED_COLUMNS];
  for (int64_t column = 0; column < r.columns; column += COPIED_COLUMNS)
    for (int64_t row = 0; row < r.rows; row += COPIED_ROWS) {
      pp_rectangle part = {(const word *)r.from + row * r.from_stride + column,
                           (word *)r.to + column * r.to_stride + row,
                           pp_min(COPIED_ROWS, r.rows - row),
                           pp_min(COPIED_COLUMNS, r.columns - column),
                           r.from_stride,
                           r.to_stride};
      if (part.columns == COPIED_COLUMNS) {
        for (int64_t nth = 0; nth < part.rows; nth++) {
          prefetch_row(part.from, (nth + AHEAD) * r.from_stride, COPIED_COLUMNS);
          copy_row((const word *)part.from + nth * r.from_stride, copy[nth]);
        }
        part.from = copy;
        part.from_stride = COPIED_COLUMNS;
      }
      transpose_tiles(part);
    }
}

static void transpose(const pp_rectangle *rectangle) {
  const pp_rectangle r = *rectangle;
  if (r.from_stride == 2)
    split_columns(r, 2);
  else if (r.from_stride == 3)
    split_columns(r, 3);
  else if (r.from_stride == 4)
    split_columns(r, 4);
  else if (r.to_stride == 2)
    join_rows(r, 2);
  else if (r.to_stride == 3)
    join_rows(r, 3);
  else if (r.to_stride == 4)
    join_rows(r, 4);
  else if (r.rows >= 16 && r.from_stride * WIDTH >= 1024)
    transpose_copies(r);
  else
    transpose_tiles(r);
}

const pp_rearrange_kernels PP_KERNEL(rearrange) = {reverse, transpose};
