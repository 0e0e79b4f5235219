#include "array/cpu_generate.h"
#include "cpu/kernel.h"

static void draw(uint64_t seed, int64_t first, int64_t count, pp_batch *draws) {
  for (int64_t block = 0; block < (count + 1) / 2; block++) {
    pp_draws pair = pp_philox(seed, (uint64_t)(first / 2 + block), 0);
    draws->words[2 * block] = pair.even;
    draws->words[2 * block + 1] = pair.odd;
  }
}

static void fill(uint64_t pattern, void *to, size_t bytes) {
  size_t whole = bytes - bytes % sizeof pattern;
  for (size_t at = 0; at < whole; at += sizeof pattern)
    memcpy((char *)to + at, &pattern, sizeof pattern);
  memcpy((char *)to + whole, &pattern, bytes - whole);
}

const pp_generate_kernels PP_KERNEL(generate) = {draw, fill};
