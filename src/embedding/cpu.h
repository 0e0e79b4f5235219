#ifndef PP_EMBEDDING_CPU_H
#define PP_EMBEDDING_CPU_H

#include "array/cpu_convert.h"
#include "device/backend.h"

// While a kernel reads one row, it asks the cache for the one this many places on.
enum { PP_ROWS_AHEAD = 16 };

// Addresses of rows, null for none. PP_ROWS_AHEAD more follow the last, only to be prefetched.
typedef struct {
  const uint8_t *const *rows;
  const float *weights; // or null
  int64_t count;
} pp_row_run;

typedef struct {
  const void *positions;
  bool are_int32; // only beside rows of under 2^32 bytes; otherwise they are int64
  int64_t count;
  int base;
  bool allows_none;
} pp_row_positions;

typedef struct {
  // What is not a row's position gives null. False if one is at fault.
  bool (*find_rows)(const pp_table *table, const pp_row_positions *found, const uint8_t **rows);
  // Pools the rows into `out`, on top of what it holds if `resumes`. Gives how many were not none.
  int64_t (*pool)(const pp_row_shape *shape, const pp_row_run *run, pp_pool_mode mode, bool resumes,
                  float *out);
  void (*finish)(pp_pool_mode mode, int64_t count, int64_t dim, float *out);
  void (*gather)(const pp_row_shape *shape, const pp_row_run *run, float *out);
  // No row is none.
  void (*dot)(const pp_row_shape *shape, const pp_row_run *run, const float *query, float *out);
} pp_embedding_kernels;

#endif
