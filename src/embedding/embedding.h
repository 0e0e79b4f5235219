// How an embedding table's rows lie in memory, and the arithmetic of one pooled value.
#ifndef PP_EMBEDDING_EMBEDDING_H
#define PP_EMBEDDING_EMBEDDING_H

#include "gather/gather.h"

typedef enum { PP_ROWS_FLOAT32, PP_ROWS_FLOAT16, PP_ROWS_INT8, PP_ROWS_INT4 } pp_row_format;

// PyTorch puts a quantised row's scale and bias after its codes, and FBGEMM before them.
typedef enum { PP_LAYOUT_TORCH, PP_LAYOUT_FBGEMM } pp_row_layout;

typedef struct {
  pp_row_format format;
  pp_row_layout layout;
  int64_t dim;
  int64_t bytes;
  int64_t values_at, scaling_at; // in bytes from the row's start
} pp_row_shape;

typedef struct {
  pp_array array;
  pp_row_shape row;
  int64_t rows;
  int64_t column; // where its values start in a row of its batch's result
} pp_table;

typedef struct {
  float scale, bias;
} pp_scaling;

typedef enum { PP_POOL_SUM, PP_POOL_MEAN, PP_POOL_MAX } pp_pool_mode;

// The indices of a look-up. They and the offsets and weights may have any dtype but bool.
typedef struct {
  const pp_array *indices;
  int base;
  bool skips_none;
} pp_row_picks;

typedef struct {
  const pp_table *tables;
  int64_t table_count;
  int64_t width;             // of a result row: the sum of the tables' dims
  int64_t tables_per_thread; // 0 where threads share out the bags instead, as a lone table's do
} pp_table_batch;

typedef struct {
  pp_row_picks picks;
  const pp_array *offsets;
  const pp_array *weights; // or null
  pp_pool_mode mode;
  bool counts_skipped;
} pp_bags;

typedef enum { PP_METRIC_DOT, PP_METRIC_COSINE, PP_METRIC_L2 } pp_search_metric;

// A search among `row_count` rows: those in `allowed`, or all if that is null.
typedef struct {
  const pp_table *table;
  const int64_t *allowed; // ascending, from 0
  int64_t row_count;
  const float *queries;
  int64_t query_count, k;
  pp_search_metric metric;
  int base;
} pp_nearest;

PP_SHARED bool pp_is_quantised(pp_row_format format) {
  return format >= PP_ROWS_INT8;
}

// The bytes that so many values take; in int4, an even number of them.
PP_SHARED int64_t pp_value_bytes(pp_row_format format, int64_t count) {
  if (format == PP_ROWS_INT4)
    return count >> 1;
  return count * (format == PP_ROWS_FLOAT32 ? 4 : format == PP_ROWS_FLOAT16 ? 2 : 1);
}

// Otherwise a quantised row's scale and bias are float16.
PP_SHARED bool pp_has_wide_scaling(pp_row_format format, pp_row_layout layout) {
  return format == PP_ROWS_INT8 && layout == PP_LAYOUT_TORCH;
}

PP_SHARED pp_row_shape pp_shape_rows(pp_row_format format, pp_row_layout layout, int64_t dim) {
  int64_t values = pp_value_bytes(format, dim);
  int64_t scaling = !pp_is_quantised(format) ? 0 : pp_has_wide_scaling(format, layout) ? 8 : 4;
  bool scaling_leads = layout == PP_LAYOUT_FBGEMM;
  pp_row_shape shape = {format,
                        layout,
                        dim,
                        values + scaling,
                        scaling_leads ? scaling : 0,
                        scaling_leads ? 0 : values};
  return shape;
}

PP_SHARED uint8_t *pp_row_at(const pp_table *table, int64_t row) {
  return (uint8_t *)table->array.data + row * table->row.bytes;
}

PP_SHARED pp_scaling pp_load_scaling(const pp_row_shape *shape, const uint8_t *row) {
  pp_scaling scaling = {1, 0};
  if (pp_has_wide_scaling(shape->format, shape->layout)) {
    memcpy(&scaling, row + shape->scaling_at, sizeof scaling);
  } else if (pp_is_quantised(shape->format)) {
    uint32_t halves;
    memcpy(&halves, row + shape->scaling_at, sizeof halves);
    scaling.scale = pp_half_to_float((uint16_t)halves);
    scaling.bias = pp_half_to_float((uint16_t)(halves >> 16));
  }
  return scaling;
}

// What is stored for one column: a value, or a code.
PP_SHARED float pp_load_stored(const pp_row_shape *shape, const uint8_t *row, int64_t column) {
  const uint8_t *values = row + shape->values_at;
  if (shape->format == PP_ROWS_FLOAT32)
    return ((const float *)values)[column];
  if (shape->format == PP_ROWS_FLOAT16)
    return pp_half_to_float(((const uint16_t *)values)[column]);
  if (shape->format == PP_ROWS_INT8)
    return values[column];
  return (float)(values[column >> 1] >> (column & 1) * 4 & 15);
}

PP_SHARED float pp_decode(bool is_quantised, pp_scaling scaling, float stored) {
  return is_quantised ? fmaf(scaling.scale, stored, scaling.bias) : stored;
}

// The roundings are those of PyTorch's kernels.
PP_SHARED float pp_pool_add(bool is_quantised, pp_scaling scaling, float stored, float weight,
                            float sum) {
  if (is_quantised)
    return fmaf(weight * scaling.scale, stored, sum + weight * scaling.bias);
  return fmaf(weight, stored, sum);
}

// A NaN stays, wherever it comes.
PP_SHARED float pp_pool_max(float value, float highest) {
  return value > highest || value != value ? value : highest;
}

PP_SHARED float pp_pool_start(pp_pool_mode mode) {
  return mode == PP_POOL_MAX ? -INFINITY : 0;
}

// `count` is the rows that were pooled, or for a mean its divisor.
PP_SHARED float pp_pool_finish(pp_pool_mode mode, float pooled, int64_t count) {
  if (count == 0)
    return 0;
  return mode == PP_POOL_MEAN ? pooled / (float)count : pooled;
}

// An index or an offset. What is no whole number is PP_NOT_A_POSITION.
PP_SHARED int64_t pp_load_position(pp_dtype dtype, const void *data, int64_t at) {
  if (dtype == PP_INT64)
    return ((const int64_t *)data)[at];
  if (dtype == PP_INT32)
    return ((const int32_t *)data)[at];
  return pp_position_of(pp_scalar_load(dtype, data, at));
}

// A weight, or a value to quantise.
PP_SHARED float pp_load_float(pp_dtype dtype, const void *data, int64_t at) {
  if (dtype == PP_FLOAT32)
    return ((const float *)data)[at];
  return (float)pp_scalar_to_double(pp_scalar_load(dtype, data, at));
}

// What a backend does for this family, under the rules of device/backend.h.
// Results are float32. Indices, offsets and weights are read in the dtypes that they have, and the
// index at fault is one that is outside its table.
// clang-format off
#define PP_BACKEND_embedding(X)                                                                    \
  /* The value at fault is one that is not finite as a float32. In a row that has none, and        \
     whose scale or bias is too large, it is the first. */                                         \
  X(quantise, const pp_array *values, const pp_table *table, int64_t *invalid)                      \
  /* Between two layouts of one format. The row at fault is one whose scale or bias is too large. */   \
  X(repack, const pp_table *from, const pp_row_shape *to, const pp_array *out, int64_t *invalid)    \
  /* Whether there is at least one offset, and they are whole and rise from 0 to `end`. */         \
  X(check_bags, const pp_array *offsets, int64_t end, bool *are_right)                             \
  /* The offsets have been checked. */                                                             \
  X(embedding_lookup, const pp_table_batch *batch, const pp_bags *bags, const pp_array *out,       \
    int64_t *invalid)                                                                               \
  X(embedding_gather, const pp_table *table, const pp_row_picks *picks, const pp_array *out,       \
    int64_t *invalid)                                                                               \
  /* `query` is float32. Null indices stand for every row. */                                      \
  X(embedding_dot, const pp_table *table, const pp_row_picks *picks, const pp_array *query,        \
    const pp_array *out, int64_t *invalid)                                                         \
  /* There is a query, and `k` is from 1 to the count of rows. See embedding/search.h. */          \
  X(embedding_search, const pp_nearest *search, const pp_array *scores, const pp_array *positions)
// clang-format on

#endif
