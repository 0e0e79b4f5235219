#include "rearrange/cpu.h"

#include "cpu/kernel.h"

static void reverse(const void *a, int64_t count, void *out) {
  const word *restrict from = a;
  word *restrict to = out;
  for (int64_t i = 0; i < count; i++)
    to[i] = from[count - 1 - i];
}

static void transpose(const pp_rectangle *rectangle) {
  const pp_rectangle r = *rectangle;
  const word *from = r.from;
  word *to = r.to;
  for (int64_t column = 0; column < r.columns; column++)
    for (int64_t row = 0; row < r.rows; row++)
      to[column * r.to_stride + row] = from[row * r.from_stride + column];
}

const pp_rearrange_kernels PP_KERNEL(rearrange) = {reverse, transpose};
