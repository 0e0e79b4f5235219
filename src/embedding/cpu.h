#ifndef PP_EMBEDDING_CPU_H
#define PP_EMBEDDING_CPU_H

#include "array/cpu_convert.h"
#include "cpu/prefetch.h"
#include "device/backend.h"

// While a kernel reads one row, it asks the cache for a later one: far enough on to hide the time
// that main memory takes, but not so far as to crowd the first-level cache.
enum { PP_FEWEST_ROWS_AHEAD = 16, PP_MOST_ROWS_AHEAD = 96, PP_BYTES_AHEAD = 9216 };

PP_ALWAYS_INLINE int64_t pp_rows_ahead(int64_t bytes_read) {
  const int64_t rows = PP_BYTES_AHEAD / (bytes_read + PP_CACHE_LINE);
  return pp_max(PP_FEWEST_ROWS_AHEAD, pp_min(rows, PP_MOST_ROWS_AHEAD));
}

// Both ends of it. The hardware's own prefetcher takes over in a long row.
PP_ALWAYS_INLINE void pp_prefetch_row(const uint8_t *row, int64_t bytes) {
  pp_prefetch_lines(row, 0, (size_t)pp_min(bytes, 512));
  pp_prefetch_line(row, bytes - 1);
}

// Addresses of rows, null for none. PP_MOST_ROWS_AHEAD more follow, only to be prefetched.
typedef struct {
  const uint8_t *const *rows;
  int64_t count;
} pp_row_run;

// Neighbouring bags. Only part of the first and of the last may be here.
typedef struct {
  const uint8_t *const *rows; // as in a pp_row_run, but with no nones
  bool are_whole_lines;       // of the cache
  const float *weights;       // or null
  const int64_t *bounds;      // of the bags among the rows: one more than the count
  int64_t count;
  bool resumes; // the first goes on from what its result holds
  float *out;
  int64_t stride; // from one bag's result to the next
  // Of the rows. They are not read, but those of a later window are prefetched.
  const void *indices;
  int64_t index_width;
} pp_bag_run;

typedef struct {
  const void *positions;
  bool are_int32; // only beside rows of under 2^32 bytes; otherwise they are int64
  int64_t count, filled;
  int base;
  bool allows_none;
} pp_row_positions;

typedef enum { PP_ALL_ROWS, PP_SOME_NONES, PP_SOME_AT_FAULT } pp_rows_found;

typedef struct {
  int64_t lanes; // rows with fewer columns are read a value at a time
  // What is not a row's position gives null. Spare addresses follow, up to `filled`.
  pp_rows_found (*find_rows)(const pp_table *table, const pp_row_positions *found,
                             const uint8_t **rows);
  void (*gather)(const pp_row_shape *shape, const pp_row_run *run, float *out);
  // No row is none.
  void (*dot)(const pp_row_shape *shape, const pp_row_run *run, const float *query, float *out);
} pp_embedding_kernels;

typedef struct {
  int64_t lanes; // likewise
  void (*pool)(const pp_row_shape *shape, const pp_bag_run *bags, pp_pool_mode mode);
  // A count of 0 gives zeros.
  void (*divide)(int64_t count, int64_t dim, float *out);
} pp_pooling_kernels;

#endif
