#include "cpu/dealing.h"
#include "cpu/prefetch.h"
#include "cpu/simd/simd.h"

typedef uint64_t words PP_VECTOR;

enum { EIGHT = 8 };

PP_INLINE uint32_t bits_of_eight(const uint64_t *places, uint64_t bit, uint64_t wanted) {
  uint32_t bits = 0;
  PP_UNROLLED
  for (int lane = 0; lane < EIGHT; lane += PP_LANES(uint64_t))
    bits |= (uint32_t)pp_lane_bits((pp_bytes)((*(const words *)(places + lane) & bit) == wanted), 8)
            << lane;
  return bits;
}

PP_INLINE int64_t pick_as(int64_t bytes, pp_dealt_rows rows, uint64_t bit, uint64_t wanted,
                          uint64_t *kept_words, char *kept_values) {
  const char *values = rows.values;
  int64_t kept = 0, at = 0;
  for (; at + EIGHT <= rows.count; at += EIGHT) {
    const uint32_t bits = bits_of_eight(rows.places + at, bit, wanted);
    pp_prefetch_line(rows.words + at, PP_DEALT_BATCH * sizeof *rows.words);
    pp_compress_eight((char *)(kept_words + kept), (const char *)(rows.words + at), bits, 8);
    if (bytes > 0) {
      pp_prefetch_line(values + at * bytes, PP_DEALT_BATCH * bytes);
      pp_compress_eight(kept_values + kept * bytes, values + at * bytes, bits, bytes);
    }
    kept += pp_count_bits(bits);
  }
  for (; at < rows.count; at++) {
    kept_words[kept] = rows.words[at];
    if (bytes > 0)
      memcpy(kept_values + kept * bytes, values + at * bytes, (size_t)bytes);
    kept += (rows.places[at] & bit) == wanted;
  }
  return kept;
}

static int64_t pick(pp_dealt_rows rows, int bytes, uint64_t bit, uint64_t wanted,
                    uint64_t *kept_words, void *kept_values) {
  return bytes == 8   ? pick_as(8, rows, bit, wanted, kept_words, kept_values)
         : bytes == 4 ? pick_as(4, rows, bit, wanted, kept_words, kept_values)
         : bytes == 2 ? pick_as(2, rows, bit, wanted, kept_words, kept_values)
         : bytes == 1 ? pick_as(1, rows, bit, wanted, kept_words, kept_values)
                      : pick_as(0, rows, bit, wanted, kept_words, kept_values);
}

static void number_rows(int64_t first, int64_t count, int64_t *indices) {
  for (int64_t at = 0; at < count; at++)
    indices[at] = first + at;
}

const pp_dealing_kernels PP_KERNEL(dealing) = {pick, number_rows};
