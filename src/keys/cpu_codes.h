// Loops over codes, for drivers that update a table with an entry for each bin.
#ifndef PP_KEYS_CPU_CODES_H
#define PP_KEYS_CPU_CODES_H

#include "cpu/prefetch.h"
#include "keys/cpu.h"

// Up to PP_BATCH. Other dtypes go through `room`. A code that is no whole number makes the batch
// have no bins.
static inline pp_code_batch pp_read_codes(const pp_bin_codes *bins, int64_t first, int64_t end,
                                          pp_batch *room) {
  const pp_dtype dtype = bins->codes->dtype;
  pp_code_batch batch = {pp_array_at(bins->codes, first), dtype == PP_INT32 ? 4 : 8,
                         pp_min(PP_BATCH, end - first), (uint64_t)bins->addressing.base,
                         (uint64_t)bins->addressing.rows};
  if (dtype == PP_INT32 || dtype == PP_INT64)
    return batch;
  if (!pp_checked_cast(dtype, batch.data, batch.count, PP_INT64, room, PP_EXACT))
    batch.bins = 0;
  batch.data = room;
  return batch;
}

// How many bytes ahead a loop asks for its codes and values.
enum { PP_KEYS_AHEAD = 2048 };

// Runs the statement for each row `at` and its `bin`. At a code that names no bin, it returns false
// from the function. Each code is read once, as another thread may be changing it, and eight are
// read before any is used, so that no load waits for the stores before it.
#define PP_FOR_BINS_OF_WIDTH(batch, width, ...)                                                    \
  do {                                                                                             \
    int64_t first_of_eight = 0;                                                                    \
    for (; first_of_eight + 8 <= (batch).count; first_of_eight += 8) {                             \
      uint64_t eight[8];                                                                           \
      pp_prefetch_line((batch).data, (width)*first_of_eight + PP_KEYS_AHEAD);                      \
      _Pragma("GCC unroll 8") for (int nth = 0; nth < 8; nth++) {                                  \
        eight[nth] = pp_bin_at(batch, width, first_of_eight + nth);                                \
        if (eight[nth] >= (batch).bins)                                                            \
          return false;                                                                            \
      }                                                                                            \
      _Pragma("GCC unroll 8") for (int nth = 0; nth < 8; nth++) {                                  \
        const int64_t at = first_of_eight + nth, bin = (int64_t)eight[nth];                        \
        (void)at;                                                                                  \
        __VA_ARGS__;                                                                               \
      }                                                                                            \
    }                                                                                              \
    for (int64_t at = first_of_eight; at < (batch).count; at++) {                                  \
      const int64_t bin = (int64_t)pp_bin_at(batch, width, at);                                    \
      if ((uint64_t)bin >= (batch).bins)                                                           \
        return false;                                                                              \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  } while (0)

#define PP_FOR_BINS(batch, ...)                                                                    \
  do {                                                                                             \
    if ((batch).width == 4)                                                                        \
      PP_FOR_BINS_OF_WIDTH(batch, 4, __VA_ARGS__);                                                 \
    else                                                                                           \
      PP_FOR_BINS_OF_WIDTH(batch, 8, __VA_ARGS__);                                                 \
  } while (0)

// For when such a loop has failed: finds the first code at fault.
pp_status pp_find_invalid_code(const pp_bin_codes *bins, int64_t *invalid, pp_error *error);

#endif
