#ifndef PP_EMBEDDING_CPU_QUANTISE_H
#define PP_EMBEDDING_CPU_QUANTISE_H

#include "embedding/quantise.h"

// As pp_ordinal_of_float gives them.
typedef struct {
  int32_t low, high;
} pp_ordinal_range;

typedef struct {
  pp_ordinal_range (*widen)(const float *values, int64_t count, pp_ordinal_range range);
  void (*encode)(pp_row_format format, const pp_quantiser *plan, const float *values, int64_t count,
                 uint8_t *codes);
} pp_quantise_kernels;

#endif
