#include "cpu/set_bits.h"

#define BIT(mask, index) ((uint64_t)(mask) >> (index)&1)

// Each folds one bit into what the higher bits gave.
#define INDEX(mask, index, higher) ((higher) << 8 * BIT(mask, index) | (index)*BIT(mask, index))
#define COUNT(mask, index, higher) ((higher) + BIT(mask, index))
#define FOLD(F, m)                                                                                 \
  F(m, 0, F(m, 1, F(m, 2, F(m, 3, F(m, 4, F(m, 5, F(m, 6, F(m, 7, UINT64_C(0)))))))))

#define MASKS_4(F, m) FOLD(F, m), FOLD(F, (m) + 1), FOLD(F, (m) + 2), FOLD(F, (m) + 3)
#define MASKS_16(F, m) MASKS_4(F, m), MASKS_4(F, (m) + 4), MASKS_4(F, (m) + 8), MASKS_4(F, (m) + 12)
#define MASKS_64(F, m)                                                                             \
  MASKS_16(F, m), MASKS_16(F, (m) + 16), MASKS_16(F, (m) + 32), MASKS_16(F, (m) + 48)
#define ALL_MASKS(F) MASKS_64(F, 0), MASKS_64(F, 64), MASKS_64(F, 128), MASKS_64(F, 192)

const uint64_t pp_set_bit_indices[256] = {ALL_MASKS(INDEX)};
const uint8_t pp_set_bit_counts[256] = {ALL_MASKS(COUNT)};
