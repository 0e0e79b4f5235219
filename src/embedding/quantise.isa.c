#include "embedding/cpu_quantise.h"

#include "cpu/kernel.h"

static pp_ordinal_range widen(const float *values, int64_t count, pp_ordinal_range range) {
  int32_t low = range.low, high = range.high;
  for (int64_t i = 0; i < count; i++) {
    int32_t ordinal = pp_ordinal_of_float(values[i]);
    low = ordinal < low ? ordinal : low;
    high = ordinal > high ? ordinal : high;
  }
  return (pp_ordinal_range){low, high};
}

static void encode(pp_row_format format, const pp_quantiser *plan, const float *values,
                   int64_t count, uint8_t *restrict codes) {
  const pp_quantiser own = *plan;
  if (format == PP_ROWS_INT8) {
    for (int64_t i = 0; i < count; i++)
      codes[i] = pp_code_of(own, values[i]);
  } else {
    for (int64_t i = 0; i < count / 2; i++)
      codes[i] =
          (uint8_t)(pp_code_of(own, values[2 * i]) | pp_code_of(own, values[2 * i + 1]) << 4);
  }
}

const pp_quantise_kernels PP_KERNEL(quantise) = {widen, encode};
