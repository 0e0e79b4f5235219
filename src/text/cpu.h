// A split marks bytes in a bitmap, and then makes pieces of the marks' positions. The marks are the
// separators or, to skip empty pieces, each start and each end of a piece.
#ifndef PP_TEXT_CPU_H
#define PP_TEXT_CPU_H

#include "strings/pieces.h"

typedef struct {
  const uint8_t *text;
  int64_t length;
  pp_byte_string separators;
  bool skips_empty;
} pp_split_request;

enum { PP_SPLIT_BLOCK = 4096 }; // bytes, whose positions fit on the stack

typedef struct {
  int64_t count; // of its marks
  int64_t last;  // the position of the last one
} pp_block_marks;

typedef struct {
  // Of the blocks from `begin` to `end`. `bitmap` and `blocks` are those of the whole text.
  void (*mark)(const pp_split_request *request, int64_t begin, int64_t end, uint32_t *bitmap,
               pp_block_marks *blocks);
  // Makes the pieces that lie between marks, whose positions count from `origin`.
  void (*pieces)(const uint32_t *marks, int64_t count, bool skips_empty, int64_t origin,
                 int start_bits, uint64_t *words);
} pp_split_kernels;

enum { PP_DIGIT_WINDOW = 16, PP_DIGIT_BATCH = 64 };

// Reads up to a batch of usual pieces that are an optional minus and digits. The others get 0, and
// are listed in `left`; it gives their count. Both have room for a whole batch.
typedef int (*pp_digit_kernel)(const pp_pieces *pieces, int64_t first, int count, uint64_t *values,
                               uint32_t *left);

typedef struct {
  pp_digit_kernel integers; // as int64
  pp_digit_kernel reals;    // as float64, and there may be a point
} pp_digit_kernels;

#endif
