// What the CPU's drivers for keys share. They all work a batch of rows at a time.
#ifndef PP_KEYS_CPU_H
#define PP_KEYS_CPU_H

#include "array/cpu_convert.h"
#include "keys/keys.h"

// Rows in a batch, of which a loop holds a few in the first-level cache.
enum { PP_KEY_BATCH = 512 };

typedef struct {
  // Turns ordinals into digits, in place. None passes `highest`, even if the input has changed.
  void (*to_digits)(const pp_digits *digits, int64_t *ordinals, int64_t count);
  // Writes high * radix + low, in words of 4 or 8 bytes.
  void (*combine)(const int64_t *high, uint64_t radix, const int64_t *low, int64_t count, int width,
                  void *out);
  // Writes each code less `base`, from int32 or int64. False if any names no bin.
  bool (*to_bins)(const void *codes, int width, pp_addressing addressing, int64_t count,
                  int64_t *bins);
  // Integers whose greatest is the values' least or greatest: see pp_extreme_key.
  void (*real_extreme_keys)(const double *values, int64_t flip, int64_t count, int64_t *keys);
} pp_keys_kernels;

const pp_keys_kernels *pp_cpu_keys_kernels(void);

// Orders doubles as integers, with -0 below +0. It is its own inverse.
static inline int64_t pp_extreme_key(int64_t bits) {
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

// Reads the digits of up to a batch of rows, or their ordinals if `highest` is UINT64_MAX.
void pp_read_digits(const pp_digits *digits, int64_t first, int64_t count, int64_t *out);

// Reads the bins, from 0, of up to a batch of rows. False if a code names no bin.
bool pp_read_bins(const pp_bin_codes *bins, int64_t first, int64_t count, int64_t *out);

// For when that has failed: finds the first such code.
pp_status pp_find_invalid_code(const pp_bin_codes *bins, int64_t *invalid, pp_error *error);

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
