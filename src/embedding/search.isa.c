// The filter takes a block of rows, and finds their lengths. A few queries are multiplied with them
// one by one, with columns in the lanes; a lone query decodes only the rows that pass. Many queries
// go as a matrix product, with queries in the lanes, whose sums are tested while in registers.
#define PP_AVX512_BYTES 64

#include "cpu/simd/estimates.h"
#include "embedding/cpu_rows.h"
#include "embedding/cpu_search.h"

enum { BLOCK_VECTORS = PP_BLOCK_ROWS / LANES, ALL_ROWS = (1 << PP_BLOCK_ROWS) - 1 };
_Static_assert(BLOCK_VECTORS > 0, "a block's rows must fill a vector");

// Rows whose sums are under way at once, beside one query.
enum { ROWS_AT_ONCE = 4 };

// How far ahead a pass asks for rows.
enum { BYTES_AHEAD = 6144 };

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

// The hot loops need nearly every register, so each is compiled apart from its callers.
#define HOT_LOOP static __attribute__((noinline))

PP_INLINE void decode_in_format(const pp_row_shape *given, const uint8_t *row, float *out,
                                pp_row_format format) {
  pp_row_shape shape = *given;
  shape.format = format;
  if (shape.dim < LANES) {
    for (int64_t column = 0; column < shape.dim; column++)
      out[column] = decode_one(&shape, row, column);
    return;
  }
  const scaling_lanes scaling = load_scaling(&shape, row, format);
  for (int64_t next = 0; next < shape.dim; next += LANES) {
    const int64_t column = pp_min(next, shape.dim - LANES);
    *(pp_floats *)(out + column) =
        decode(scaling, load_stored(row + place_of(&shape, column, format), 0, 1, format), format);
  }
}

// Finds the values of the rows whose bit is set.
static void decode_rows(pp_row_block *block, uint32_t rows) {
  const pp_row_shape *shape = block->shape;
  if (shape->format == PP_ROWS_FLOAT32) {
    memcpy(block->rows, block->stored, sizeof block->rows);
    return;
  }
  for (; rows; rows &= rows - 1) {
    const int r = __builtin_ctz(rows);
    float *out = block->room + pp_min(r, block->count - 1) * shape->dim;
    WITH_FORMAT(shape->format, decode_in_format, shape, block->stored[r], out);
    block->rows[r] = out;
  }
}

typedef struct {
  const uint8_t *values;
  scaling_lanes scaling;
  pp_floats product, square;
} row_in_progress;

// One vector of each row, of which only the lanes of `kept` count.
PP_INLINE void add_columns(row_in_progress *rows, int count, const float *query, int64_t column,
                           pp_int32s kept, findings wanted, pp_row_format format) {
  const pp_floats factors = wanted & PRODUCTS ? *(const pp_floats *)(query + column) : pp_splat(0);
  PP_UNROLLED
  for (row_in_progress *row = rows; row < rows + count; row++) {
    const pp_floats stored =
        load_stored(row->values + pp_value_bytes(format, column), 0, 1, format);
    const pp_floats values = (pp_floats)((pp_int32s)decode(row->scaling, stored, format) & kept);
    if (wanted & PRODUCTS)
      row->product = pp_estimate_multiply_add(values, factors, row->product);
    if (wanted & SQUARES)
      row->square = pp_estimate_multiply_add(values, values, row->square);
  }
}

// For rows of at least one vector. The last vector of a ragged row overlaps the one before it.
// A pass that finds both sums is the first over these rows, and prefetches later ones.
PP_INLINE void add_up_rows(const pp_row_shape *given, const void *const *from, const float *query,
                           block_sums *sums, findings wanted, pp_row_format format) {
  static const int32_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const pp_row_shape shape = *given;
  const int ragged = (int)(shape.dim % LANES);
  const pp_int32s all = (pp_int32s){0} - 1;
  const pp_int32s last = *(const pp_int32s *)lane_numbers >= LANES - ragged;
  const int64_t line_columns = INT64_C(2) * PP_CACHE_LINE / pp_value_bytes(format, 2);
  // Memory is fastest in order, and for float32 it is memory that takes the time.
  const int at_once = wanted == BOTH && format == PP_ROWS_FLOAT32 ? 1 : ROWS_AT_ONCE;
  const int64_t ahead = pp_min(pp_max(BYTES_AHEAD / shape.bytes, at_once), PP_BLOCK_ROWS);
  pp_floats products[PP_BLOCK_ROWS], squares[PP_BLOCK_ROWS];
#pragma GCC unroll 1
  for (int first = 0; first < PP_BLOCK_ROWS; first += at_once) {
    row_in_progress rows[ROWS_AT_ONCE];
    PP_UNROLLED
    for (int r = 0; r < at_once; r++) {
      const uint8_t *row = from[first + r];
      rows[r] = (row_in_progress){row + (pp_is_quantised(format) ? shape.values_at : 0),
                                  load_scaling(&shape, row, format), pp_splat(0), pp_splat(0)};
    }
    for (int64_t column = 0; column <= shape.dim - LANES; column += LANES) {
      if (wanted == BOTH && column % line_columns == 0) {
        PP_UNROLLED
        for (int r = 0; r < at_once; r++)
          pp_prefetch_line(from[first + r + ahead], pp_value_bytes(format, column));
      }
      add_columns(rows, at_once, query, column, all, wanted, format);
    }
    if (ragged)
      add_columns(rows, at_once, query, shape.dim - LANES, last, wanted, format);
    PP_UNROLLED
    for (int r = 0; r < at_once; r++) {
      products[first + r] = rows[r].product;
      squares[first + r] = rows[r].square;
    }
  }
  for (int v = 0; v < BLOCK_VECTORS; v++) {
    if (wanted & PRODUCTS)
      sums->products.vectors[v] = pp_estimate_totals(products + columns_in(v));
    if (wanted & SQUARES)
      sums->squares.vectors[v] = pp_estimate_totals(squares + columns_in(v));
  }
}

// This one reads the rows as they are stored; the next two need them decoded.
HOT_LOOP void find_both(const pp_row_block *block, const float *query, block_sums *sums) {
  WITH_FORMAT(block->shape->format, add_up_rows, block->shape, block->stored, query, sums, BOTH);
}

HOT_LOOP void find_products(const pp_row_block *block, const float *query, block_sums *sums) {
  add_up_rows(block->shape, block->rows, query, sums, PRODUCTS, PP_ROWS_FLOAT32);
}

HOT_LOOP void find_squares(const pp_row_block *block, block_sums *sums) {
  const int64_t dim = block->shape->dim;
  if (dim >= LANES) {
    add_up_rows(block->shape, block->rows, NULL, sums, SQUARES, PP_ROWS_FLOAT32);
    return;
  }
  for (int r = 0; r < PP_BLOCK_ROWS; r++) {
    const float *row = block->rows[r];
    float square = 0;
    for (int64_t column = 0; column < dim; column++)
      square += row[column] * row[column];
    sums->squares.values[r] = square;
  }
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
      find_products(block, queries->values + query * block->shape->dim, sums);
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

PP_INLINE int rows_beside(int panels) {
  return TILE_ROWS * panels <= TILE_SUMS ? TILE_ROWS : TILE_ROWS / 2;
}

// Adds the products of one column to a tile's sums.
PP_INLINE void add_column(const float *const *from, const pp_floats *panel, int64_t dim,
                          int64_t column, pp_floats (*sums)[TILE_PANELS], int rows, int panels) {
  pp_floats factors[TILE_PANELS];
  PP_UNROLLED
  for (int p = 0; p < panels; p++)
    factors[p] = panel[p * dim + column];
  PP_UNROLLED
  for (int r = 0; r < rows; r++) {
    const pp_floats value = pp_splat(from[r][column]);
    PP_UNROLLED
    for (int p = 0; p < panels; p++)
      sums[r][p] = pp_estimate_multiply_add(value, factors[p], sums[r][p]);
  }
}

// Sets a row's bit in `out` for each query that it fails. A block's first panel also fetches the
// next block, a little at a time.
PP_INLINE void filter_tile(const pp_row_block *block, int first, const pp_filter_queries *queries,
                           int64_t query, const block_terms *terms, pp_int32s *out, int rows,
                           int panels) {
  enum { LINE_COLUMNS = PP_CACHE_LINE / sizeof(float) };
  const int64_t dim = block->shape->dim;
  const pp_floats *panel = (const pp_floats *)(queries->values + query * dim);
  const float *from[TILE_ROWS];
  pp_floats sums[TILE_ROWS][TILE_PANELS];
  PP_UNROLLED
  for (int r = 0; r < rows; r++) {
    from[r] = block->rows[first + r];
    PP_UNROLLED
    for (int p = 0; p < panels; p++)
      sums[r][p] = pp_splat(0);
  }
  for (int64_t column = 0; column < dim;) {
    const int64_t end = query == 0 ? pp_min(column + LINE_COLUMNS, dim) : dim;
    for (int r = 0; r < rows && query == 0; r++)
      pp_prefetch_line(block->stored[PP_BLOCK_ROWS + first + r],
                       pp_value_bytes(block->shape->format, column));
    for (; column < end; column++)
      add_column(from, panel, dim, column, sums, rows, panels);
  }
  const pp_floats *limits = (const pp_floats *)(queries->limits + query);
  PP_UNROLLED
  for (int r = 0; r < rows; r++) {
    const int32_t bit = 1 << (first + r);
    const pp_floats factor = pp_splat(terms->factors.values[first + r]);
    const pp_floats addend = pp_splat(terms->addends.values[first + r]);
    PP_UNROLLED
    for (int p = 0; p < panels; p++)
      out[p] |= (pp_estimate_multiply_add(sums[r][p], factor, addend) < limits[p]) & bit;
  }
}

HOT_LOOP void filter_any_tile(const pp_row_block *block, int first,
                              const pp_filter_queries *queries, int64_t query,
                              const block_terms *terms, pp_int32s *out, int panels) {
  _Static_assert(TILE_PANELS == 3, "each count of panels has its loop");
  if (panels == 3)
    filter_tile(block, first, queries, query, terms, out, rows_beside(3), 3);
  else if (panels == 2)
    filter_tile(block, first, queries, query, terms, out, rows_beside(2), 2);
  else
    filter_tile(block, first, queries, query, terms, out, rows_beside(1), 1);
}

static int64_t filter_in_panels(const pp_row_block *block, const pp_filter_queries *queries,
                                const block_terms *terms, pp_passed_rows *passed) {
  int64_t count = 0;
  for (int64_t query = 0; query < queries->count;) {
    const int panels = (int)pp_min(pp_divide_up(queries->count - query, LANES), TILE_PANELS);
    pp_int32s out[TILE_PANELS] = {{0}};
    for (int first = 0; first < PP_BLOCK_ROWS; first += rows_beside(panels))
      filter_any_tile(block, first, queries, query, terms, out, panels);
    for (int p = 0; p < panels; p++, query += LANES) {
      for (uint32_t lanes = passing_lanes(out[p] == ALL_ROWS); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        if (query + lane < queries->count)
          passed[count++] =
              (pp_passed_rows){(uint32_t)(query + lane), (uint32_t)out[p][lane] ^ ALL_ROWS};
      }
    }
  }
  return count;
}

static int64_t filter(pp_row_block *block, const pp_filter_queries *queries,
                      pp_passed_rows *passed) {
  const bool is_one_pass = queries->count == 1 && !queries->are_in_panels;
  block_sums sums;
  if (!is_one_pass)
    decode_rows(block, ALL_ROWS);
  if (queries->are_in_panels)
    find_squares(block, &sums);
  else
    find_both(block, queries->values, &sums);
  const float slack = pp_filter_slack(block->shape->dim);
  block_terms terms;
  if (queries->metric == PP_METRIC_DOT)
    find_terms(&sums.squares, slack, &terms, PP_METRIC_DOT);
  else if (queries->metric == PP_METRIC_COSINE)
    find_terms(&sums.squares, slack, &terms, PP_METRIC_COSINE);
  else
    find_terms(&sums.squares, slack, &terms, PP_METRIC_L2);
  if (queries->are_in_panels)
    return filter_in_panels(block, queries, &terms, passed);
  const int64_t count = filter_one_by_one(block, queries, &terms, &sums, passed);
  if (is_one_pass && count > 0)
    decode_rows(block, passed->rows);
  return count;
}

enum { SCORE_VECTORS = PP_SCORE_LANES / PP_LANES(double) };

PP_INLINE pp_doubles widen(const float *from) {
  pp_doubles wide;
  for (int lane = 0; lane < PP_LANES(double); lane++)
    wide[lane] = from[lane];
  return wide;
}

PP_INLINE double add_lanes(const pp_doubles *sums) {
  typedef double two __attribute__((vector_size(16)));
  two pairs[PP_SCORE_LANES / 2];
  memcpy(pairs, sums, sizeof pairs);
  const two all = ((pairs[0] + pairs[4]) + (pairs[2] + pairs[6])) +
                  ((pairs[1] + pairs[5]) + (pairs[3] + pairs[7]));
  return all[0] + all[1];
}

PP_INLINE double add_terms(const float *a, const float *b, int64_t dim, bool is_distance) {
  pp_doubles sums[SCORE_VECTORS] = {{0}};
  int64_t column = 0;
  for (; column <= dim - PP_SCORE_LANES; column += PP_SCORE_LANES) {
    PP_UNROLLED
    for (int64_t v = 0; v < SCORE_VECTORS; v++) {
      const int64_t at = column + v * PP_LANES(double);
      const pp_doubles x = widen(a + at), y = widen(b + at);
      sums[v] += is_distance ? (x - y) * (x - y) : x * y;
    }
  }
  double total = add_lanes(sums);
  for (; column < dim; column++)
    total += pp_score_term(is_distance, a[column], b[column]);
  return total;
}

static double add_products(const float *a, const float *b, int64_t dim) {
  return add_terms(a, b, dim, false);
}

static double add_squared_differences(const float *a, const float *b, int64_t dim) {
  return add_terms(a, b, dim, true);
}

const pp_nearest_kernels PP_KERNEL(search) = {LANES, filter, add_products, add_squared_differences};
