// Segments of 2, 3 or 4 elements go side by side, in blocks. With a constant width, the compiler
// gives each segment a lane. For kernels by dtype.
#ifndef PP_REDUCE_BLOCKS_H
#define PP_REDUCE_BLOCKS_H

#include "cpu/numbers.h"
#include "cpu/simd/simd.h"
#include "reduce/cpu.h"

enum { PP_BLOCK_SEGMENTS = 32, PIECE = PP_PIECE_BYTES / sizeof(number) };

// Stores the results of the block at `data`, whose first segment is `all->first`. False if one
// needs more care.
typedef bool (*pp_block_step)(pp_fold op, const element *data, int width,
                              const pp_reduced_run *all);

PP_INLINE void pp_take_blocks_of(int width, pp_block_step step, pp_fold op, pp_reduced_run *all) {
  const size_t bytes = (size_t)width * PP_BLOCK_SEGMENTS * WIDTH;
  for (; all->first + PP_BLOCK_SEGMENTS <= all->end; all->first += PP_BLOCK_SEGMENTS) {
    const element *data = (const element *)all->elements + (all->first * width - all->begin);
    pp_prefetch_far_ahead(data, bytes);
    if (!step(op, data, width, all))
      break;
  }
}

// Moves `all->first` past the segments that are done.
PP_INLINE void pp_take_blocks(pp_block_step step, pp_fold op, pp_reduced_run *all) {
  const int64_t width = all->bounds.offsets ? 0 : all->bounds.width;
  if (width == 2)
    pp_take_blocks_of(2, step, op, all);
  else if (width == 3)
    pp_take_blocks_of(3, step, op, all);
  else if (width == 4)
    pp_take_blocks_of(4, step, op, all);
}

// Where the segment `all->first` ends in `all->elements`, if it starts at `begin`.
PP_INLINE int64_t pp_end_of_first(const pp_reduced_run *all, int64_t begin) {
  return all->bounds.offsets ? all->bounds.offsets[all->first + 1] - all->begin
                             : begin + all->bounds.width;
}

#endif
