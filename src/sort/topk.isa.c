// A key holds an ordinal's top bits above its index, so no two are equal. Each pick is then one
// pass of minima over the keys, with no branch on their values.
#define PP_AVX512_BYTES 64
#define PP_SIMD_BASICS_ONLY

#include "sort/cpu_topk.h"

#include "cpu/simd/simd.h"

enum { ORDINAL_BITS = 32 - PP_PICK_INDEX_BITS, STEP = 16 };
enum { IS_WIDE = PP_LANES(uint32_t) >= 8 };

// Keys below `floor` wrap around to the top.
PP_INLINE uint32_t lowest_from(const uint32_t *keys, int64_t count, uint32_t floor) {
  uint32_t lowest = UINT32_MAX;
  for (int64_t at = 0; at < count; at++)
    lowest = keys[at] - floor < lowest ? keys[at] - floor : lowest;
  return lowest + floor;
}

// Equal ordinals have equal top bits, and so are in the order of their indices.
static bool are_lowest(const int64_t *ordinals, int64_t count, const int64_t *picks, int64_t k) {
  const int64_t last = ordinals[picks[k - 1]];
  int64_t descents = 0, lower_left = 0;
  for (int64_t at = 0; at < count; at++)
    lower_left += ordinals[at] < last;
  for (int64_t place = 0; place + 1 < k; place++) {
    descents += ordinals[picks[place]] > ordinals[picks[place + 1]];
    lower_left -= ordinals[picks[place]] < last;
  }
  return descents == 0 && lower_left == 0;
}

static bool pick_lowest(const int64_t *ordinals, int64_t count, pp_extent extent, int64_t k,
                        int64_t *picks) {
  const uint64_t lowest = (uint64_t)extent.lowest;
  const int dropped = (int)pp_max(0, pp_bits_for((uint64_t)extent.highest - lowest) - ORDINAL_BITS);
  uint32_t keys[PP_MOST_PICKED_FROM + STEP], floor = 0;
  for (int32_t at = 0; at < (int32_t)count; at++)
    keys[at] = (uint32_t)(((uint64_t)ordinals[at] - lowest) >> dropped) << PP_PICK_INDEX_BITS |
               (uint32_t)at;
  for (int at = 0; at < STEP; at++)
    keys[count + at] = UINT32_MAX;
  for (int64_t place = 0; place < k; place++) {
    const uint32_t key = lowest_from(keys, (count + STEP - 1) & -STEP, floor);
    picks[place] = key & (PP_MOST_PICKED_FROM - 1);
    floor = key + 1;
  }
  return dropped == 0 || are_lowest(ordinals, count, picks, k);
}

const pp_topk_kernels PP_KERNEL(topk) = {IS_WIDE ? 16 : 4, PP_MOST_PICKED_FROM / (IS_WIDE ? 1 : 2),
                                         pick_lowest};
