// Ranges of one text, as a string column holds them. A piece is one word: its length above its
// start. So the calls that move elements can move pieces too.
#ifndef PP_STRINGS_PIECES_H
#define PP_STRINGS_PIECES_H

#include "core/common.h"

// It borrows its memory.
typedef struct {
  const char *text;
  int64_t text_length;
  const char *appendix; // holds the pieces that start beyond the text's end: gather's defaults
  const uint64_t *words;
  int64_t count, stride;
  int start_bits;
} pp_pieces;

enum { PP_USUAL_START_BITS = 32 };

// Leaves at least as many starts to the appendix as the text takes.
static inline int pp_start_bits_for(int64_t text_length) {
  return text_length < INT32_MAX ? PP_USUAL_START_BITS
                                 : 65 - __builtin_clzll((uint64_t)text_length);
}

static inline int64_t pp_longest_piece(int start_bits) {
  return (int64_t)(UINT64_MAX >> start_bits);
}

static inline uint64_t pp_piece_word(int64_t start, int64_t length, int start_bits) {
  return (uint64_t)length << start_bits | (uint64_t)start;
}

static inline int64_t pp_piece_start(const pp_pieces *pieces, int64_t index) {
  return (int64_t)(pieces->words[index * pieces->stride] & ~(UINT64_MAX << pieces->start_bits));
}

static inline int64_t pp_piece_length(const pp_pieces *pieces, int64_t index) {
  return (int64_t)(pieces->words[index * pieces->stride] >> pieces->start_bits);
}

static inline pp_byte_string pp_piece(const pp_pieces *pieces, int64_t index) {
  const int64_t start = pp_piece_start(pieces, index), beyond = start - pieces->text_length - 1;
  return (pp_byte_string){beyond < 0 ? pieces->text + start : pieces->appendix + beyond,
                          (size_t)pp_piece_length(pieces, index)};
}

// Whether starts and lengths take 32 bits each, and the text has at least `window` bytes.
static inline bool pp_are_usual_pieces(const pp_pieces *pieces, int64_t window) {
  return pieces->start_bits == PP_USUAL_START_BITS && pieces->text_length >= window;
}

// For a loop that works on `count` usual pieces from `first`: asks for the bytes of those a `batch`
// later, and for the words of those after them. Many such requests in a row would only wait.
PP_ALWAYS_INLINE void pp_prefetch_pieces(pp_pieces pieces, int64_t first, int count,
                                         int64_t batch) {
  if (first + count + 2 * batch > pieces.count)
    return;
#pragma GCC unroll 8
  for (int at = 0; at < count; at++) {
    const uint64_t *word = pieces.words + (first + at + batch) * pieces.stride;
    __builtin_prefetch(pieces.text + (uint32_t)*word);
    __builtin_prefetch(word + batch * pieces.stride);
  }
}

#endif
