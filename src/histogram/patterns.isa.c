// Counts the bit patterns of elements of 1 or 2 bytes. An increment of memory is the cost, so two
// bytes share one. Increments of one counter wait for each other, so common elements are first
// counted on vectors, and taken out.
#include "cpu/simd/compress.h"
#include "histogram/cpu.h"

typedef uint16_t pairs PP_VECTOR;

enum { BLOCK_BYTES = 8192, CANDIDATES = 8, STREAMS = 8 };

PP_INLINE uint32_t element_at(const uint8_t *data, int64_t at, int width) {
  uint16_t pair = 0;
  memcpy(&pair, data + at * width, (size_t)width);
  return pair;
}

// A bit for each of a vector's elements.
PP_INLINE uint32_t equal_bits(const uint8_t *data, uint32_t element, int width) {
  return pp_lane_bits(width == 1 ? (pp_bytes)(*(const pp_bytes *)data == (uint8_t)element)
                                 : (pp_bytes)(*(const pairs *)data == (uint16_t)element),
                      width);
}

// Tries a few elements on a sample. Gives how many are common, or 0 if together they are too few.
PP_INLINE int find_common(const uint8_t *data, int64_t count, int width, uint32_t *common) {
  enum { PLACES = 4, PLACE_BYTES = 32, SAMPLE = PLACES * PLACE_BYTES };
  const int64_t stride = count / PLACES;
  int found = 0, covered = 0;
  for (int64_t nth = 0; nth < CANDIDATES && stride >= PLACE_BYTES; nth++) {
    const uint32_t element = element_at(data, nth % PLACES * stride + nth, width);
    int bytes = 0;
    for (int64_t place = 0; place < PLACES; place++)
      for (int at = 0; at < PLACE_BYTES; at += PP_VECTOR_BYTES)
        bytes +=
            width * pp_count_bits(equal_bits(data + place * stride * width + at, element, width));
    bool is_new = bytes >= SAMPLE / 8;
    for (int other = 0; other < found; other++)
      is_new &= common[other] != element;
    if (is_new) {
      common[found++] = element;
      covered += bytes;
    }
  }
  return covered * width >= SAMPLE * 2 / 5 ? found : 0;
}

// Counts the common elements, writes the others to `rest`, and gives how many those are.
PP_INLINE int64_t take_out(const uint8_t *data, int64_t count, int width, const uint32_t *common,
                           int common_count, uint32_t *totals, uint8_t *rest) {
  const int64_t lanes = PP_VECTOR_BYTES / width;
  const int64_t steps = count / (2 * lanes);
  uint64_t others[BLOCK_BYTES / (2 * PP_VECTOR_BYTES)];
  memset(others, 0xff, sizeof others);
  for (int nth = 0; nth < common_count; nth++) {
    int equal = 0;
    for (int64_t step = 0; step < steps; step++) {
      const uint8_t *from = data + step * 2 * PP_VECTOR_BYTES;
      const uint32_t low = equal_bits(from, common[nth], width),
                     high = equal_bits(from + PP_VECTOR_BYTES, common[nth], width);
      equal += pp_count_bits(low) + pp_count_bits(high);
      others[step] &= ~(low | (uint64_t)high << lanes);
    }
    totals[common[nth]] += (uint32_t)equal;
  }
  int64_t kept = 0;
  for (int64_t step = 0; step < steps; step++) {
    const char *from = (const char *)data + step * 2 * PP_VECTOR_BYTES;
    const uint64_t own = others[step];
    if (own << (64 - 2 * lanes) == 0)
      continue;
    PP_UNROLLED
    for (int64_t first = 0; first < 2 * lanes; first += 8) {
      const uint32_t bits = own >> first & 0xff;
      pp_compress_eight((char *)rest + kept * width, from + first * width, bits, width);
      kept += pp_count_bits(bits);
    }
  }
  const int64_t done = steps * 2 * lanes;
  memcpy(rest + kept * width, data + done * width, (size_t)((count - done) * width));
  return kept + count - done;
}

// Neighbours are often equal, so it takes turns among streams that are far apart.
PP_INLINE void count_pairs(const uint8_t *data, int64_t count, int width, uint32_t *counters,
                           uint32_t *totals) {
  const int64_t stride = width == 2 || counters ? count * width / STREAMS / 8 * 8 : 0;
  for (int64_t at = 0; at < stride; at += 8) {
    uint64_t words[STREAMS];
    pp_prefetch_line(data, BLOCK_BYTES + at * STREAMS);
    PP_UNROLLED
    for (int stream = 0; stream < STREAMS; stream++)
      memcpy(words + stream, data + stream * stride + at, 8);
    PP_UNROLLED
    for (int shift = 0; shift < 64; shift += 16) {
      PP_UNROLLED
      for (int stream = 0; stream < STREAMS; stream++)
        counters[(uint16_t)(words[stream] >> shift)]++;
    }
  }
#pragma GCC unroll 8
  for (int64_t at = STREAMS * stride / width; at < count; at++)
    totals[element_at(data, at, width)]++;
}

PP_INLINE void count_as(int width, const uint8_t *data, int64_t length, uint32_t *counters,
                        uint32_t *totals) {
  uint8_t rest[BLOCK_BYTES];
  for (int64_t first = 0; first < length; first += BLOCK_BYTES / width) {
    const uint8_t *block = data + first * width;
    int64_t count = pp_min(BLOCK_BYTES / width, length - first);
    uint32_t common[CANDIDATES];
    const int common_count = find_common(block, count, width, common);
    if (common_count > 0)
      count = take_out(block, count, width, common, common_count, totals, rest);
    count_pairs(common_count > 0 ? rest : block, count, width, counters, totals);
  }
}

// A counter stands for its row's byte and for its column's.
static void add_rows_and_columns(const uint32_t *restrict counters, uint32_t *restrict totals) {
  for (int row = 0; row < 256; row++, counters += 256) {
    uint32_t sum = 0;
    for (int column = 0; column < 256; column++) {
      sum += counters[column];
      totals[column] += counters[column];
    }
    totals[row] += sum;
  }
}

static void count_patterns(const pp_array *a, uint32_t *totals, uint32_t *pair_counters) {
  if (pp_width(a->dtype) == 2) {
    count_as(2, a->data, a->length, totals, totals);
    return;
  }
  count_as(1, a->data, a->length, pair_counters, totals);
  if (pair_counters)
    add_rows_and_columns(pair_counters, totals);
}

const pp_pattern_kernels PP_KERNEL(patterns) = {count_patterns};
