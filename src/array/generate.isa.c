#define PP_AVX512_BYTES 64

#include "array/cpu_generate.h"
#include "cpu/simd/simd.h"

typedef pp_uint64s lanes;

enum { LANES = PP_LANES(uint64_t), IN_FLIGHT = 2, BLOCKS_AT_ONCE = IN_FLIGHT * LANES };

// pp_philox, with a block in each lane. What is in the upper half of a word has no say.
static void draw_blocks(uint64_t seed, uint64_t first_block, uint64_t *draws) {
  lanes word0[IN_FLIGHT], word1[IN_FLIGHT], word2[IN_FLIGHT] = {0}, word3[IN_FLIGHT] = {0}, numbers;
  for (int lane = 0; lane < LANES; lane++)
    numbers[lane] = (uint64_t)lane;
  for (int v = 0; v < IN_FLIGHT; v++) {
    word0[v] = numbers + (first_block + (uint64_t)v * LANES);
    word1[v] = word0[v] >> 32;
  }
  for (uint64_t round = 0; round < PP_PHILOX_ROUNDS; round++)
    for (int v = 0; v < IN_FLIGHT; v++) {
      const lanes product0 = pp_multiply_wide_by(word0[v], PP_PHILOX_FACTOR0);
      const lanes product2 = pp_multiply_wide_by(word2[v], PP_PHILOX_FACTOR2);
      word0[v] = product2 >> 32 ^ word1[v] ^ (seed + round * PP_PHILOX_STEP0);
      word1[v] = product2;
      word2[v] = product0 >> 32 ^ word3[v] ^ ((seed >> 32) + round * PP_PHILOX_STEP1);
      word3[v] = product0;
    }
  for (int v = 0; v < IN_FLIGHT; v++) {
    const lanes even = (word0[v] & UINT32_MAX) | word1[v] << 32;
    const lanes odd = (word2[v] & UINT32_MAX) | word3[v] << 32;
    for (int lane = 0; lane < LANES; lane++) {
      *draws++ = even[lane];
      *draws++ = odd[lane];
    }
  }
}

static void draw(uint64_t seed, int64_t first, int64_t count, pp_batch *draws) {
  int64_t block = 0;
  for (; block + BLOCKS_AT_ONCE <= count / 2; block += BLOCKS_AT_ONCE)
    draw_blocks(seed, (uint64_t)(first / 2 + block), draws->words + 2 * block);
  for (; block < (count + 1) / 2; block++) {
    pp_draws pair = pp_philox(seed, (uint64_t)(first / 2 + block), 0);
    draws->words[2 * block] = pair.even;
    draws->words[2 * block + 1] = pair.odd;
  }
}

static void range(const pp_range *given, bool reals, int64_t first, int64_t count, void *to) {
  const pp_range own = *given; // which no store can change
  uint64_t integer = pp_range_integer(&own, first);
  for (int64_t i = 0; i < count; i++, integer += own.step) {
    if (reals)
      ((double *)to)[i] = pp_range_real(&own, first + i);
    else
      ((uint64_t *)to)[i] = integer;
  }
}

static void random_values(const pp_random *given, bool reals, int64_t first, int64_t count,
                          const pp_batch *draws, void *to) {
  const pp_random own = *given;
  for (int64_t i = 0; i < count; i++) {
    if (reals)
      ((double *)to)[i] = pp_random_real(&own, draws->words[i]);
    else
      ((uint64_t *)to)[i] = pp_random_integer(&own, first + i, draws->words[i]);
  }
}

static void fill(uint64_t pattern, void *to, size_t bytes) {
  size_t whole = bytes - bytes % sizeof pattern;
  for (size_t at = 0; at < whole; at += sizeof pattern)
    memcpy((char *)to + at, &pattern, sizeof pattern);
  memcpy((char *)to + whole, &pattern, bytes - whole);
}

const pp_generate_kernels PP_KERNEL(generate) = {draw, range, random_values, fill};
