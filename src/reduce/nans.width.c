#include "cpu/kernel.h"
#include "reduce/cpu_nans.h"

#if WIDTH < 4 // the driver widens float16

const pp_nans_kernels PP_KERNEL(nans) = {0};

#else

#include <math.h>

#include "cpu/simd/compress.h"

#if WIDTH == 4
typedef float element;
#else
typedef double element;
#endif

typedef element elements PP_VECTOR;

enum { LANES = PP_LANES(element), STEP = 32 };

// Memory would otherwise stand idle while the piece is folded.
PP_INLINE void prefetch_far(const element *data) {
  pp_prefetch_lines(data, PP_PIECE_BYTES, STEP * sizeof *data);
}

static int64_t replace_nans(const void *from, int64_t count, double filler, void *to) {
  typedef word words PP_VECTOR;
  const element *data = from;
  element *out = to;
  const words fillers = (words)((element)filler - (elements){0});
  words counts = {0};
  for (; count >= STEP; data += STEP, out += STEP, count -= STEP) {
    prefetch_far(data);
#pragma GCC unroll 16
    for (int v = 0; v < STEP / LANES; v++) {
      const elements values = ((const elements *)data)[v];
      const words are_numbers = (words)(values == values);
      counts -= are_numbers;
      ((words *)out)[v] = ((words)values & are_numbers) | (fillers & ~are_numbers);
    }
  }
  int64_t numbers = 0;
  for (int lane = 0; lane < LANES; lane++)
    numbers += (int64_t)counts[lane];
  for (int64_t at = 0; at < count; at++) {
    const bool is_number = !isnan(data[at]);
    numbers += is_number;
    out[at] = is_number ? data[at] : (element)filler;
  }
  return numbers;
}

static int64_t keep_numbers(const void *from, int64_t count, void *to, pp_numbers_map map) {
  const element *data = from;
  element *kept = to;
  uint32_t before = 0, bits;
  for (; count >= STEP; data += STEP, count -= STEP) {
    prefetch_far(data);
    bits = 0;
#pragma GCC unroll 16
    for (int v = 0; v < STEP / LANES; v++) {
      const elements values = ((const elements *)data)[v];
      bits |= pp_lane_bits((pp_bytes)(values == values), WIDTH) << v * LANES;
    }
    map->bits = bits;
    map++->before = before;
    before += (uint32_t)pp_compress(kept + before, data, bits, WIDTH);
  }
  bits = 0;
  for (int at = 0; at < count; at++)
    bits |= (uint32_t)!isnan(data[at]) << at;
  map->bits = bits;
  map->before = before;
  return before + (uint32_t)pp_compress_exactly(kept + before, data, bits, WIDTH);
}

static void map_offsets(const pp_numbers_map map, int64_t begin, pp_bounds bounds, int64_t first,
                        int64_t count, int64_t *offsets) {
  for (int64_t nth = 0; nth <= count; nth++) {
    const uint64_t at = (uint64_t)(pp_segment_start(bounds, first + nth) - begin);
    const uint32_t earlier = map[at / STEP].bits & ((1U << at % STEP) - 1);
    offsets[nth] = map[at / STEP].before + (uint32_t)pp_count_bits(earlier);
  }
}

const pp_nans_kernels PP_KERNEL(nans) = {replace_nans, keep_numbers, map_offsets};

#endif
