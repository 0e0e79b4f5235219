// How kernels read a table's rows, a vector of columns at a time. Each `format` is a constant.
#ifndef PP_EMBEDDING_CPU_ROWS_H
#define PP_EMBEDDING_CPU_ROWS_H

#include "cpu/simd/simd.h"
#include "embedding/embedding.h"

enum { LANES = PP_LANES(float) };

// Calls `function` with its last argument, the rows' format, as a constant.
#define WITH_FORMAT(format, function, ...)                                                         \
  ((format) == PP_ROWS_FLOAT32   ? function(__VA_ARGS__, PP_ROWS_FLOAT32)                          \
   : (format) == PP_ROWS_FLOAT16 ? function(__VA_ARGS__, PP_ROWS_FLOAT16)                          \
   : (format) == PP_ROWS_INT8    ? function(__VA_ARGS__, PP_ROWS_INT8)                             \
                                 : function(__VA_ARGS__, PP_ROWS_INT4))

PP_INLINE int64_t columns_in(int64_t vectors) {
  return vectors * LANES;
}

typedef struct {
  pp_floats scale, bias;
} scaling_lanes;

PP_INLINE scaling_lanes load_scaling(const pp_row_shape *shape, const uint8_t *row,
                                     pp_row_format format) {
  scaling_lanes lanes = {{0}, {0}};
  if (pp_has_wide_scaling(format, shape->layout)) {
    const uint8_t *pair = row + shape->scaling_at;
    lanes = (scaling_lanes){pp_splat_from(pair), pp_splat_from(pair + sizeof(float))};
  } else if (pp_is_quantised(format)) {
    pp_splat_halves(row + shape->scaling_at, &lanes.scale, &lanes.bias);
  }
  return lanes;
}

// Vector `v` of the `vectors` that start at `run`.
PP_INLINE pp_floats load_stored(const uint8_t *run, int v, int vectors, pp_row_format format) {
  if (format == PP_ROWS_FLOAT32)
    return ((const pp_floats *)run)[v];
  if (format == PP_ROWS_FLOAT16)
    return pp_load_halves(run + pp_value_bytes(format, columns_in(v)));
  if (format == PP_ROWS_INT8)
    return pp_load_bytes(run + columns_in(v));
  return pp_load_nibbles(run, v, vectors);
}

PP_INLINE int64_t place_of(const pp_row_shape *shape, int64_t column, pp_row_format format) {
  return shape->values_at + pp_value_bytes(format, column);
}

PP_INLINE pp_floats decode(scaling_lanes scaling, pp_floats stored, pp_row_format format) {
  if (pp_is_quantised(format))
    return pp_multiply_add(scaling.scale, stored, scaling.bias);
  return stored;
}

static inline float decode_one(const pp_row_shape *shape, const uint8_t *row, int64_t column) {
  return pp_decode(pp_is_quantised(shape->format), pp_load_scaling(shape, row),
                   pp_load_stored(shape, row, column));
}

#endif
