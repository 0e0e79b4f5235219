// The filter reads a block of rows once, to decode them and find their lengths. A few queries are
// then multiplied with them one by one, with columns in the lanes. Many go as a matrix product,
// with queries in the lanes. Either way the estimates are tested while they are in registers.
#define PP_AVX512_BYTES 64

#include "cpu/simd/estimates.h"
#include "embedding/cpu_rows.h"
#include "embedding/cpu_search.h"

enum { BLOCK_VECTORS = PP_BLOCK_ROWS / LANES };
_Static_assert(BLOCK_VECTORS > 0, "a block's rows must fill a vector");

// Rows whose sums are under way at once, beside one query.
enum { ROWS_AT_ONCE = 4 };

// A tile of the matrix product has up to so many panels and rows, and its sums stay in registers.
enum { TILE_PANELS = 3, TILE_ROWS = 8, TILE_SUMS = LANES >= 16 ? 24 : 12 };

// One value for each row of a block.
typedef union {
  pp_floats vectors[BLOCK_VECTORS];
  float values[PP_BLOCK_ROWS];
} row_values;

typedef struct {
  row_values factors, addends;
} block_terms;

// What one pass over a block finds.
typedef enum { PRODUCTS = 1, SQUARES = 2, BOTH = PRODUCTS | SQUARES } findings;

typedef struct {
  row_values products, squares;
} block_sums;

// Adds to the sums of ROWS_AT_ONCE rows from `first` on, for the lanes of `kept`. The pass that
// finds the squares is the one that decodes.
PP_INLINE void add_columns(const pp_row_block *block, int first, const uint8_t *const *from,
                           const scaling_lanes *scalings, const float *query, int64_t column,
                           pp_int32s kept, pp_floats *products, pp_floats *squares, findings wanted,
                           pp_row_format format) {
  const pp_floats factors = wanted & PRODUCTS ? *(const pp_floats *)(query + column) : pp_splat(0);
  PP_UNROLLED
  for (int r = 0; r < ROWS_AT_ONCE; r++) {
    const int64_t at = pp_value_bytes(format, column);
    pp_floats values = decode(scalings[r], load_stored(from[r] + at, 0, 1, format), format);
    if (format != PP_ROWS_FLOAT32)
      *(pp_floats *)(block->room + (first + r) * block->shape->dim + column) = values;
    values = pp_evaluate_now((pp_floats)((pp_int32s)values & kept));
    if (wanted == BOTH)
      pp_prefetch_line(block->stored[PP_BLOCK_ROWS + first + r], at);
    if (wanted & PRODUCTS)
      products[r] = pp_estimate_multiply_add(values, factors, products[r]);
    if (wanted & SQUARES)
      squares[r] = pp_estimate_multiply_add(values, values, squares[r]);
  }
}

// For rows of at least one vector. The last vector of a ragged row overlaps the one before it.
PP_INLINE void add_up_rows(const pp_row_block *given, const float *query, block_sums *sums,
                           findings wanted, pp_row_format format) {
  static const int32_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const pp_row_shape shape = *given->shape;
  const int ragged = (int)(shape.dim % LANES);
  const pp_int32s all = (pp_int32s){0} - 1,
                  last = *(const pp_int32s *)lane_numbers >= LANES - ragged;
  pp_floats products[PP_BLOCK_ROWS], squares[PP_BLOCK_ROWS];
  for (int first = 0; first < PP_BLOCK_ROWS; first += ROWS_AT_ONCE) {
    const uint8_t *from[ROWS_AT_ONCE];
    scaling_lanes scalings[ROWS_AT_ONCE];
    pp_floats product[ROWS_AT_ONCE], square[ROWS_AT_ONCE];
    PP_UNROLLED
    for (int r = 0; r < ROWS_AT_ONCE; r++) {
      const uint8_t *row =
          wanted & SQUARES ? given->stored[first + r] : (const uint8_t *)given->rows[first + r];
      from[r] = row + (pp_is_quantised(format) ? shape.values_at : 0);
      scalings[r] = load_scaling(&shape, row, format);
      product[r] = square[r] = pp_splat(0);
    }
    for (int64_t column = 0; column <= shape.dim - LANES; column += LANES)
      add_columns(given, first, from, scalings, query, column, all, product, square, wanted,
                  format);
    if (ragged)
      add_columns(given, first, from, scalings, query, shape.dim - LANES, last, product, square,
                  wanted, format);
    PP_UNROLLED
    for (int r = 0; r < ROWS_AT_ONCE; r++) {
      products[first + r] = product[r];
      squares[first + r] = square[r];
    }
  }
  for (int v = 0; v < BLOCK_VECTORS; v++) {
    if (wanted & PRODUCTS)
      sums->products.vectors[v] = pp_estimate_totals(products + columns_in(v));
    if (wanted & SQUARES)
      sums->squares.vectors[v] = pp_estimate_totals(squares + columns_in(v));
  }
}

PP_INLINE void add_up_narrow_rows(const pp_row_block *block, block_sums *sums,
                                  pp_row_format format) {
  pp_row_shape shape = *block->shape;
  shape.format = format;
  for (int r = 0; r < PP_BLOCK_ROWS; r++) {
    const pp_scaling scaling = pp_load_scaling(&shape, block->stored[r]);
    float square = 0;
    for (int64_t column = 0; column < shape.dim; column++) {
      float value = pp_decode(pp_is_quantised(format), scaling,
                              pp_load_stored(&shape, block->stored[r], column));
      if (format != PP_ROWS_FLOAT32)
        block->room[r * shape.dim + column] = value;
      square += value * value;
    }
    sums->squares.values[r] = square;
  }
}

// Also finds the products with the first query, unless the queries are in panels.
PP_INLINE void decode_block(pp_row_block *block, const pp_filter_queries *queries, block_sums *sums,
                            pp_row_format format) {
  const int64_t dim = block->shape->dim;
  for (int r = 0; r < PP_BLOCK_ROWS; r++)
    block->rows[r] =
        format == PP_ROWS_FLOAT32 ? (const float *)block->stored[r] : block->room + r * dim;
  if (dim < LANES)
    add_up_narrow_rows(block, sums, format);
  else if (queries->are_in_panels)
    add_up_rows(block, NULL, sums, SQUARES, format);
  else
    add_up_rows(block, queries->values, sums, BOTH, format);
}

PP_INLINE void find_terms(const row_values *squares, float slack, block_terms *terms,
                          pp_search_metric metric) {
#pragma GCC unroll 1
  for (int r = 0; r < PP_BLOCK_ROWS; r++) {
    const pp_row_terms own = pp_terms_of_row(metric, slack, squares->values[r]);
    terms->factors.values[r] = own.factor;
    terms->addends.values[r] = own.addend;
  }
}

// A bit for each lane that passes.
PP_INLINE uint32_t passing_lanes(pp_int32s are_out) {
  return (uint32_t)pp_lane_bits((pp_bytes)are_out, sizeof(float)) ^ ((1U << LANES) - 1);
}

static int64_t filter_one_by_one(const pp_row_block *block, const pp_filter_queries *queries,
                                 const block_terms *terms, block_sums *sums,
                                 pp_passed_rows *passed) {
  int64_t count = 0;
  for (int64_t query = 0; query < queries->count; query++) {
    if (query > 0)
      add_up_rows(block, queries->values + query * block->shape->dim, sums, PRODUCTS,
                  PP_ROWS_FLOAT32);
    uint32_t rows = 0;
    for (int v = 0; v < BLOCK_VECTORS; v++) {
      pp_floats bounds = pp_estimate_multiply_add(
          sums->products.vectors[v], terms->factors.vectors[v], terms->addends.vectors[v]);
      rows |= passing_lanes(bounds < queries->limits[query]) << columns_in(v);
    }
    passed[count] = (pp_passed_rows){(uint32_t)query, rows};
    count += rows != 0;
  }
  return count;
}

// Sets a row's bit in `out` for each query that it fails. The first tile of a block asks for a
// cache line of the next block at each column.
PP_INLINE void filter_tile(const pp_row_block *block, int first, const float *panel,
                           const float *limits, const block_terms *terms, pp_int32s *out, int rows,
                           int panels) {
  const int64_t dim = block->shape->dim;
  const float *from[TILE_ROWS];
  pp_floats sums[TILE_ROWS][TILE_PANELS];
  PP_UNROLLED
  for (int r = 0; r < rows; r++) {
    from[r] = block->rows[first + r];
    PP_UNROLLED
    for (int p = 0; p < panels; p++)
      sums[r][p] = pp_splat(0);
  }
  const uint8_t *const *ahead = block->stored + PP_BLOCK_ROWS + first;
  const int64_t step = pp_value_bytes(block->shape->format, 2);
  for (int64_t column = 0; column < dim; column++) {
    pp_prefetch_line(ahead[column & (rows - 1)], column * step >> 1);
    pp_floats factors[TILE_PANELS];
    PP_UNROLLED
    for (int p = 0; p < panels; p++)
      factors[p] = ((const pp_floats *)panel)[p * dim + column];
    PP_UNROLLED
    for (int r = 0; r < rows; r++) {
      const pp_floats value = pp_splat(from[r][column]);
      PP_UNROLLED
      for (int p = 0; p < panels; p++)
        sums[r][p] = pp_estimate_multiply_add(value, factors[p], sums[r][p]);
    }
  }
  PP_UNROLLED
  for (int r = 0; r < rows; r++) {
    const pp_floats factor = pp_splat(terms->factors.values[first + r]);
    const pp_floats addend = pp_splat(terms->addends.values[first + r]);
    PP_UNROLLED
    for (int p = 0; p < panels; p++)
      out[p] |=
          (pp_estimate_multiply_add(sums[r][p], factor, addend) < ((const pp_floats *)limits)[p]) &
          (1 << (first + r));
  }
}

// For so many panels, from that of `query` on.
PP_INLINE pp_passed_rows *filter_panels(const pp_row_block *block, const pp_filter_queries *queries,
                                        int64_t query, const block_terms *terms,
                                        pp_passed_rows *passed, int panels) {
  enum { ALL_ROWS = (1 << PP_BLOCK_ROWS) - 1 };
  const int rows = TILE_ROWS * panels <= TILE_SUMS ? TILE_ROWS : TILE_ROWS / 2;
  pp_int32s out[TILE_PANELS] = {{0}};
#pragma GCC unroll 1
  for (int first = 0; first < PP_BLOCK_ROWS; first += rows)
    filter_tile(block, first, queries->values + query * block->shape->dim, queries->limits + query,
                terms, out, rows, panels);
  for (int p = 0; p < panels; p++, query += LANES) {
    for (uint32_t lanes = passing_lanes(out[p] == ALL_ROWS); lanes; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      if (query + lane < queries->count)
        *passed++ = (pp_passed_rows){(uint32_t)(query + lane), (uint32_t)out[p][lane] ^ ALL_ROWS};
    }
  }
  return passed;
}

static int64_t filter_in_panels(const pp_row_block *block, const pp_filter_queries *queries,
                                const block_terms *terms, pp_passed_rows *passed) {
  _Static_assert(TILE_PANELS == 3, "the panels that are left over are one or two");
  pp_passed_rows *end = passed;
  int64_t query = 0;
  for (; queries->count - query > columns_in(2); query += columns_in(TILE_PANELS))
    end = filter_panels(block, queries, query, terms, end, TILE_PANELS);
  if (queries->count - query > LANES)
    end = filter_panels(block, queries, query, terms, end, 2);
  else if (queries->count > query)
    end = filter_panels(block, queries, query, terms, end, 1);
  return end - passed;
}

static int64_t filter(pp_row_block *block, const pp_filter_queries *queries,
                      pp_passed_rows *passed) {
  block_sums sums = {0};
  WITH_FORMAT(block->shape->format, decode_block, block, queries, &sums);
  const float slack = pp_filter_slack(block->shape->dim);
  block_terms terms;
  if (queries->metric == PP_METRIC_DOT)
    find_terms(&sums.squares, slack, &terms, PP_METRIC_DOT);
  else if (queries->metric == PP_METRIC_COSINE)
    find_terms(&sums.squares, slack, &terms, PP_METRIC_COSINE);
  else
    find_terms(&sums.squares, slack, &terms, PP_METRIC_L2);
  return queries->are_in_panels ? filter_in_panels(block, queries, &terms, passed)
                                : filter_one_by_one(block, queries, &terms, &sums, passed);
}

PP_INLINE double term_of(double a, double b, bool is_distance) {
  return is_distance ? (a - b) * (a - b) : a * b;
}

PP_INLINE double add_terms(const float *a, const float *b, int64_t dim, bool is_distance) {
  double lanes[PP_SCORE_LANES] = {0};
  int64_t column = 0;
  for (; column <= dim - PP_SCORE_LANES; column += PP_SCORE_LANES)
    for (int lane = 0; lane < PP_SCORE_LANES; lane++)
      lanes[lane] += term_of(a[column + lane], b[column + lane], is_distance);
  for (int lane = 0; lane < dim - column; lane++)
    lanes[lane] += term_of(a[column + lane], b[column + lane], is_distance);
  for (int distance = PP_SCORE_LANES / 2; distance > 0; distance /= 2)
    for (int lane = 0; lane < distance; lane++)
      lanes[lane] += lanes[lane + distance];
  return lanes[0];
}

static double add_products(const float *a, const float *b, int64_t dim) {
  return add_terms(a, b, dim, false);
}

static double add_squared_differences(const float *a, const float *b, int64_t dim) {
  return add_terms(a, b, dim, true);
}

const pp_nearest_kernels PP_KERNEL(search) = {LANES, filter, add_products, add_squared_differences};
