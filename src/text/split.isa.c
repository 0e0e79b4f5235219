#include "text/cpu.h"

#include "cpu/simd/byte_set.h"

enum { GROUP = 32, LANES = PP_LANES(uint8_t) };
_Static_assert(GROUP % LANES == 0, "a group must fill whole vectors");

PP_INLINE uint32_t separators_in_group(const pp_byte_set *set, const uint8_t *bytes) {
  uint32_t bits = 0;
  for (int lane = 0; lane < GROUP; lane += LANES)
    bits |= pp_lane_bits(pp_bytes_in_set(set, *(const pp_bytes *)(bytes + lane)), 1) << lane;
  return bits;
}

PP_INLINE pp_block_marks mark_block(const pp_byte_set *set, const uint8_t *text, int64_t first,
                                    int64_t length, bool skips_empty, uint32_t *restrict bitmap) {
  uint32_t before = first == 0 || set->has[text[first - 1]], *word = bitmap;
  pp_block_marks marks = {0, -1};
  int64_t at = 0;
#pragma GCC unroll 2
  for (; at + GROUP <= length; at += GROUP) {
    pp_prefetch_ahead(text + first + at, 1);
    const uint32_t bits = separators_in_group(set, text + first + at);
    *word = skips_empty ? bits ^ (bits << 1 | before) : bits;
    before = bits >> (GROUP - 1);
    marks.count += pp_count_bits(*word++);
  }
  if (at < length) {
    uint32_t bits = 0;
    for (int64_t lane = 0; at + lane < length; lane++)
      bits |= (uint32_t)set->has[text[first + at + lane]] << lane;
    *word = (skips_empty ? bits ^ (bits << 1 | before) : bits) & ~(UINT32_MAX << (length - at));
    marks.count += pp_count_bits(*word++);
  }
  while (marks.count > 0 && marks.last < 0)
    if (*--word)
      marks.last = first + (word - bitmap) * GROUP + GROUP - 1 - __builtin_clz(*word);
  return marks;
}

static void mark(const pp_split_request *request, int64_t begin, int64_t end, uint32_t *bitmap,
                 pp_block_marks *blocks) {
  pp_byte_set set = {0};
  for (size_t at = 0; at < request->separators.length; at++)
    pp_add_to_byte_set(&set, (uint8_t)request->separators.bytes[at]);
  for (int64_t block = begin; block < end; block++) {
    const int64_t first = block * PP_SPLIT_BLOCK;
    const int64_t length = pp_min(PP_SPLIT_BLOCK, request->length - first);
    uint32_t *words = bitmap + first / GROUP;
    blocks[block] = request->skips_empty
                        ? mark_block(&set, request->text, first, length, true, words)
                        : mark_block(&set, request->text, first, length, false, words);
  }
}

static void pieces(const uint32_t *marks, int64_t count, bool skips_empty, int64_t origin,
                   int start_bits, uint64_t *restrict words) {
  if (skips_empty) {
    for (int64_t at = 0; at < count / 2; at++) {
      uint64_t pair;
      memcpy(&pair, marks + 2 * at, sizeof pair);
      const int64_t start = (uint32_t)pair;
      words[at] = pp_piece_word(origin + start, (int64_t)(pair >> 32) - start, start_bits);
    }
  } else {
    for (int64_t at = 0; at < count - 1; at++)
      words[at] = pp_piece_word(origin + 1 + marks[at], marks[at + 1] - marks[at] - 1, start_bits);
  }
}

const pp_split_kernels PP_KERNEL(split) = {mark, pieces};
