#ifndef PP_GATHER_CPU_H
#define PP_GATHER_CPU_H

#include "array/cpu_convert.h"
#include "gather/gather.h"

// Up to a batch of positions as int64; a uint64 keeps its bits, and a float goes by pp_position_of.
const int64_t *pp_read_positions(const pp_array *positions, int64_t first, int64_t count,
                                 pp_batch *room);

// Rows of bytes to gather from.
typedef struct {
  const char *data;
  int64_t rows, row_bytes, base;
  uint64_t fallback; // the element for none, repeated to fill eight bytes
  // Or null. An array with an element for each position, which the caller reads between batches.
  // gather_words prefetches it, or it would stand still while the scattered elements come.
  const char *companion;
  int companion_width;
} pp_gather_source;

// By the elements' width, unless noted.
typedef struct {
  // Whatever is not a row's position gives the fallback. The first goes by the rows' own width,
  // takes int32 or int64, and returns how many positions at the front it has seen to be rows, in
  // eights. The second is for other rows.
  int64_t (*gather_words)(const pp_gather_source *source, const void *positions, pp_dtype dtype,
                          int64_t count, void *out);
  void (*gather_rows)(const pp_gather_source *source, const int64_t *positions, int64_t count,
                      void *out);
  // The first position outside the bounds, or `count`. The same in every width.
  int64_t (*first_outside)(const int64_t *positions, int64_t count, int64_t lowest,
                           int64_t highest);
  // `table` has an element for every bit pattern of the indices, which are 1 or 2 bytes wide.
  void (*look_up)(const void *table, const void *indices, int index_width, int64_t count,
                  void *out);
  // Whether each element, less `lowest` and wrapped to its width, is at most `span`.
  bool (*are_within)(const void *a, int64_t count, uint64_t lowest, uint64_t span);
  void (*column)(const void *a, int64_t stride, int64_t count, void *out);
  // Writes results `begin` to `end`, where `begin` lies in the first of the segments given.
  void (*expand)(const void *values, const int64_t *offsets, int64_t begin, int64_t end, void *out);
} pp_gather_kernels;

// Expressions read columns and `x[k]` with these too.
const pp_gather_kernels *pp_gather_kernels_for(int width);

#endif
