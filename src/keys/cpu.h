// What the CPU's drivers for keys share. They all work a batch of rows at a time.
#ifndef PP_KEYS_CPU_H
#define PP_KEYS_CPU_H

#include "array/cpu_convert.h"
#include "keys/keys.h"

// Rows in a batch, of which a loop holds a few in the first-level cache.
enum { PP_KEY_BATCH = 512 };

// Rows that take about 100 microseconds.
enum { PP_KEY_GRAIN = 1 << 17 };

// Entries of tables that are worth a thread which is awake already.
enum { PP_TABLE_GRAIN = 1 << 15 };

// A batch of codes, each `base` above its bin. They are not checked yet.
typedef struct {
  const void *data; // int32 or int64
  int width;
  int64_t count;
  uint64_t base, bins;
} pp_code_batch;

PP_ALWAYS_INLINE uint64_t pp_bin_at(pp_code_batch batch, int width, int64_t at) {
  const int64_t code =
      width == 4 ? ((const int32_t *)batch.data)[at] : ((const int64_t *)batch.data)[at];
  return (uint64_t)code - batch.base;
}

typedef struct {
  // Writes high * radix + low, in words of 4 or 8 bytes.
  void (*combine)(pp_code_batch high, pp_code_batch low, int width, void *out);
  // Replaces ordinals by their digits.
  void (*to_digits)(const pp_digits *digits, int64_t *ordinals, int64_t count);
  // Integers whose greatest is the values' least or greatest: see pp_extreme_key.
  void (*real_extreme_keys)(const double *values, int64_t flip, int64_t nan_key, int64_t count,
                            int64_t *keys);
} pp_keys_kernels;

const pp_keys_kernels *pp_cpu_keys_kernels(void);

// Orders doubles as integers, with -0 below +0. It is its own inverse.
static inline int64_t pp_extreme_key(int64_t bits) {
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

// Of up to a batch of rows. Both give the keys' own memory if that serves, and else use `room`.
const int64_t *pp_read_ordinals(const pp_digits *digits, int64_t first, int64_t count,
                                int64_t *room);
pp_code_batch pp_read_digits(const pp_digits *digits, int64_t first, int64_t end, int64_t *room);

pp_status pp_refuse_changed_keys(pp_error *error);

// Tables and results of more bytes than this miss the nearer caches. A batch's entries are then
// asked for at once, as many more misses overlap that way than in the loop that uses them.
enum { PP_NEAR_BYTES = 2 << 20 };

PP_ALWAYS_INLINE void pp_prefetch_far(const void *entry) {
  __builtin_prefetch(entry, 0, 2); // into the second level
}

// Rows are cut into slices, each with a table of its own. There are as many as there are threads
// to use, while the tables hold fewer entries than there are rows.
int pp_slices_for(int64_t rows, int64_t table_entries);

static inline int64_t pp_slice_start(int64_t rows, int slices, int64_t slice) {
  return slice == slices ? rows : rows / slices * slice;
}

// Entries from one slice's table to the next, so that no two share a cache line.
static inline int64_t pp_table_stride(int64_t entries) {
  return (entries + 31) / 16 * 16;
}

#endif
