// Lists pairs a row at a time: one i beside a run of j. Only the first pair is unravelled.
//
// A store that straddles two cache lines costs as much as two. So rows are joined in a register,
// and each vector of the results is stored once.
#define PP_AVX512_BYTES 64
#define PP_SIMD_BASICS_ONLY

#include "cpu/simd/simd.h"
#include "trapezoid/cpu.h"

typedef uint32_t narrow_positions PP_VECTOR;
typedef pp_uint64s positions; // of either width

PP_INLINE positions plus(positions values, uint64_t amount, int width) {
  return width == 4 ? (positions)((narrow_positions)values + (uint32_t)amount)
                    : (positions)(values + amount);
}

PP_INLINE positions lane_numbers(int width) {
  narrow_positions numbers;
  for (int lane = 0; lane < PP_LANES(uint32_t); lane++)
    numbers[lane] = (uint32_t)(width == 4 ? lane : lane % 2 ? 0 : lane / 2);
  return (positions)numbers;
}

// The first `kept` lanes of `earlier`, and then those of `later`.
PP_INLINE positions joined(positions earlier, positions later, int64_t kept, int width) {
  const pp_int32s is_kept = (pp_int32s)lane_numbers(4) < (int32_t)kept * (width / 4);
  return (positions)pp_select_floats(is_kept, (pp_floats)earlier, (pp_floats)later);
}

PP_INLINE void store(char *out, int64_t at, int width, positions values, int64_t lanes) {
  if (out) {
    pp_prefetch_ahead(out + at * width, PP_VECTOR_BYTES);
    memcpy(out + at * width, &values, (size_t)(lanes * width));
  }
}

// Either result may be null.
PP_INLINE void list_pairs(pp_pair_window window, int64_t first, int64_t count, char *i_out,
                          char *j_out, int width) {
  const int lanes = PP_VECTOR_BYTES / width;
  int64_t group = pp_segment_of(window.totals, 0, window.groups, first), stored = 0;
  pp_pair pair =
      pp_unravel(first - window.totals[group], window.offsets[group + 1] - window.offsets[group]);
  positions held_i = {0}, held_j = {0};
  for (int64_t at = 0; at < count; group++, pair = (pp_pair){0, 1}) {
    const int64_t n = window.offsets[group + 1] - window.offsets[group];
    const int64_t rows = pp_trapezoid_rows(n, window.height);
    const uint64_t origin = (uint64_t)window.offsets[group] + (uint64_t)window.base;
    for (; pair.i < rows && at < count; pair.i++, pair.j = pair.i + 1) {
      const int64_t kept = at - stored;
      const positions i = plus((positions){0}, origin + (uint64_t)pair.i, width);
      positions j = plus(lane_numbers(width), origin + (uint64_t)(pair.j - kept), width);
      held_i = joined(held_i, i, kept, width);
      held_j = joined(held_j, j, kept, width);
      for (at = pp_min(at + n - pair.j, count); stored + lanes <= at; stored += lanes) {
        store(i_out, stored, width, held_i, lanes);
        store(j_out, stored, width, held_j, lanes);
        held_i = i;
        held_j = j = plus(j, (uint64_t)lanes, width);
      }
    }
  }
  store(i_out, stored, width, held_i, count - stored);
  store(j_out, stored, width, held_j, count - stored);
}

static void pairs(const pp_pair_window *window, int64_t first, int64_t count, void *i, void *j,
                  int i_width, int j_width) {
  if (i_width == 8 || j_width == 8)
    list_pairs(*window, first, count, i_width == 8 ? i : NULL, j_width == 8 ? j : NULL, 8);
  if (i_width == 4 || j_width == 4)
    list_pairs(*window, first, count, i_width == 4 ? i : NULL, j_width == 4 ? j : NULL, 4);
}

const pp_trapezoid_kernels PP_KERNEL(trapezoid) = {pairs};
