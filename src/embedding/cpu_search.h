// The kernels of a search: see embedding/search.h.
#ifndef PP_EMBEDDING_CPU_SEARCH_H
#define PP_EMBEDDING_CPU_SEARCH_H

#include "embedding/search.h"

enum { PP_BLOCK_ROWS = 16 };

typedef struct {
  const pp_row_shape *shape;
  int count; // the last of its rows is repeated to fill it
  // The block's rows, and then the next block's, only to be prefetched.
  const void *stored[2 * PP_BLOCK_ROWS];
  float *room; // for `count` decoded rows, unless they are float32
  // The filter leaves the float32 values of those that pass here.
  const void *rows[PP_BLOCK_ROWS];
} pp_row_block;

// Queries as the filter takes them. They lie one after another, or in *panels* of a vector's
// lanes, column by column. Zeros fill the last panel, and `limits` is as long as the panels.
typedef struct {
  const float *values;
  const float *limits;
  int64_t count;
  bool are_in_panels;
  pp_search_metric metric;
} pp_filter_queries;

// The rows of a block that passed for one query, a bit for each.
typedef struct {
  uint32_t query, rows;
} pp_passed_rows;

typedef struct {
  int64_t lanes;
  // Gives the number of queries for which a row passed. Rows shorter than a vector need panels.
  int64_t (*filter)(pp_row_block *block, const pp_filter_queries *queries, pp_passed_rows *passed);
  // The sums of a score.
  double (*add_products)(const float *a, const float *b, int64_t dim);
  double (*add_squared_differences)(const float *a, const float *b, int64_t dim);
} pp_nearest_kernels;

#endif
