// Lists pairs a row at a time: one i beside a run of j. Only the first pair is unravelled.
#define PP_AVX512_BYTES 64
#define PP_SIMD_BASICS_ONLY

#include "core/scalar.h"
#include "cpu/simd/simd.h"
#include "trapezoid/cpu.h"

typedef uint32_t narrow_positions PP_VECTOR;
typedef uint64_t wide_positions PP_VECTOR;

// Pairs written at once, in whole vectors.
enum { STRIDE = PP_LANES(uint32_t) > 8 ? PP_LANES(uint32_t) : 8 };

enum { FETCH_AHEAD = 1024 }; // bytes; a store that straddles two lines waits for both

PP_INLINE void write_stride(void *out, int width, int64_t at, uint64_t first, uint64_t step) {
  const int lanes = PP_VECTOR_BYTES / width;
  narrow_positions narrow;
  wide_positions wide;
  for (unsigned lane = 0; lane < sizeof narrow / 4; lane++)
    narrow[lane] = lane * (uint32_t)step;
  for (unsigned lane = 0; lane < sizeof wide / 8; lane++)
    wide[lane] = lane * step;
  for (int done = 0; done < STRIDE; done += lanes) {
    void *to = (char *)out + (at + done) * width;
    uint64_t value = first + (uint64_t)done * step;
    if (width == 4)
      *(narrow_positions *)to = narrow + (uint32_t)value;
    else
      *(wide_positions *)to = wide + value;
  }
}

// Whole strides may run into the next row, which then writes over them, but never past `count`.
PP_INLINE void write_row(void *i_out, void *j_out, int i_width, int j_width, int64_t at,
                         int64_t row_end, int64_t count, uint64_t i, uint64_t j) {
  for (int64_t strides_end = pp_min(row_end, count - STRIDE + 1); at < strides_end;) {
    __builtin_prefetch((char *)i_out + at * i_width + FETCH_AHEAD, 1);
    __builtin_prefetch((char *)j_out + at * j_width + FETCH_AHEAD, 1);
    write_stride(i_out, i_width, at, i, 0);
    write_stride(j_out, j_width, at, j, 1);
    at += STRIDE;
    j += STRIDE;
  }
  for (; at < row_end; at++, j++) {
    pp_store_bits(i_width, i_out, at, i);
    pp_store_bits(j_width, j_out, at, j);
  }
}

PP_INLINE void list_pairs(pp_pair_window window, int64_t first, int64_t count, void *i_out,
                          void *j_out, int i_width, int j_width) {
  int64_t group = pp_segment_of(window.totals, 0, window.groups, first);
  pp_pair pair =
      pp_unravel(first - window.totals[group], window.offsets[group + 1] - window.offsets[group]);
  for (int64_t at = 0; at < count; group++, pair = (pp_pair){0, 1}) {
    int64_t n = window.offsets[group + 1] - window.offsets[group];
    int64_t rows = pp_trapezoid_rows(n, window.height);
    uint64_t origin = (uint64_t)window.offsets[group] + (uint64_t)window.base;
    for (; pair.i < rows && at < count; pair.i++, pair.j = pair.i + 1) {
      int64_t row_end = pp_min(at + n - pair.j, count);
      write_row(i_out, j_out, i_width, j_width, at, row_end, count, origin + (uint64_t)pair.i,
                origin + (uint64_t)pair.j);
      at = row_end;
    }
  }
}

static void pairs(const pp_pair_window *window, int64_t first, int64_t count, void *i, void *j,
                  int i_width, int j_width) {
  if (i_width == 8 && j_width == 8)
    list_pairs(*window, first, count, i, j, 8, 8);
  else if (i_width == 4 && j_width == 4)
    list_pairs(*window, first, count, i, j, 4, 4);
  else
    list_pairs(*window, first, count, i, j, i_width, j_width);
}

const pp_trapezoid_kernels PP_KERNEL(trapezoid) = {pairs};
