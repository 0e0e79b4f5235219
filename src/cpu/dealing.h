// For threads that update one table at random places. The table is cut into parts, and rows are
// dealt to the parts that they land in. One thread at a time then takes a part's rows, in their
// order, so the table ends as it would on one thread.
#ifndef PP_CPU_DEALING_H
#define PP_CPU_DEALING_H

#include "core/common.h"

enum { PP_DEALT_BATCH = 1024 };

// With fewer threads it does not pay to deal rows whose updates stay in a near cache.
enum { PP_THREADS_TO_DEAL_IN_CACHE = 32 };

// Dealing is extra work: this many threads that deal are about as fast as one that does not.
enum { PP_DEALERS_PER_THREAD = 3 };

// Up to a batch of rows.
typedef struct {
  const uint64_t *words;
  const void *values; // from `read`, null stands for the rows' indices, as int64
  int64_t count;
  const uint64_t *places; // from `read` only: where in the table they land. It may be `words`
} pp_dealt_rows;

typedef struct {
  int64_t rows, table_bytes;
  int threads; // 1 where it would not pay to deal, and then the rest is not set
  int parts;   // a power of two
  int shift;   // a place's part is (place >> shift) % parts
} pp_dealing_plan;

// Its parts take turns along the table, so that rows which crowd still spread out.
pp_dealing_plan pp_plan_dealing(int64_t rows, int64_t entries, int entry_bytes);

typedef struct {
  int value_bytes; // 0, 1, 2, 4 or 8
  // `room` is for two batches of words.
  pp_dealt_rows (*read)(void *context, int64_t first, int64_t count, bool needs_places, void *room);
  void (*take)(void *context, int part, pp_dealt_rows rows);
  void *context;
} pp_dealing;

// Writes `first` and the indices after it.
void pp_number_rows(int64_t first, int64_t count, int64_t *indices);

// False, with nothing done, if there is one thread or no memory.
bool pp_deal(const pp_dealing_plan *plan, const pp_dealing *dealing);

typedef struct {
  // Copies the rows whose places, masked by `bit`, are `wanted`, and gives how many those are.
  int64_t (*pick)(pp_dealt_rows rows, int value_bytes, uint64_t bit, uint64_t wanted,
                  uint64_t *words, void *values);
  void (*number_rows)(int64_t first, int64_t count, int64_t *indices);
} pp_dealing_kernels;

#endif
