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
  pp_prefetch_line(row, 0);
  for (int64_t byte = PP_CACHE_LINE; byte < pp_min(bytes, 512); byte += PP_CACHE_LINE)
    pp_prefetch_line(row, byte);
  pp_prefetch_line(row, bytes - 1);
}

// Addresses of rows, null for none. `spare` more follow, only to be prefetched.
typedef struct {
  const uint8_t *const *rows;
  int64_t count, spare;
} pp_row_run;

// Neighbouring bags. Only part of the first and of the last may be here.
typedef struct {
  const uint8_t *const *rows; // as in a pp_row_run, but with no nones
  int64_t spare;              // likewise
  bool are_whole_lines;       // of the cache
  const float *weights;       // or null
  const int64_t *bounds;      // of the bags among the rows: one more than the count
  int64_t count;
  bool resumes; // the first goes on from what its result holds
  float *out;
  int64_t stride;            // from one bag's result to the next
  const void *later_indices; // to be prefetched, or null
  int64_t index_width;
} pp_bag_run;

typedef struct {
  const void *positions;
  bool are_int32; // only beside rows of under 2^32 bytes; otherwise they are int64
  int64_t count;
  int base;
  bool allows_none;
} pp_row_positions;

// Which positions are not none: a bit for each, and the set bits before each word of them.
typedef struct {
  uint32_t words[PP_BATCH / 32 + 1], before[PP_BATCH / 32 + 1];
} pp_row_marks;

typedef struct {
  int64_t lanes; // rows with fewer columns are read a value at a time
  // None gives null. False if any other position is not a row's, and then `rows` is junk.
  bool (*find_rows)(const pp_table *table, const pp_row_positions *found, const uint8_t **rows);
  // Gives how many are marked.
  int64_t (*mark_rows)(const pp_row_positions *found, pp_row_marks *marks);
  // Of `count` elements of 4 or 8 bytes. `out` has room for all of them, and may be `in`.
  void (*keep_marked)(const pp_row_marks *marks, const void *in, int64_t count, int width,
                      void *out);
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
