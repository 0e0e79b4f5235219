// What a device must be able to do. The ops layer has checked everything that does not depend on
// element values: arrays share a device, and results have their dtype and length and overlap
// nothing (unless noted). Any array may be empty. Positions here start at 0.
//
// A function with a `misfit` argument sets it to the first element at fault, or to PP_NO_MISFIT,
// and still returns PP_OK; the ops layer words the error.
#ifndef PP_DEVICE_BACKEND_H
#define PP_DEVICE_BACKEND_H

#include "array/array.h"
#include "block/block.h"
#include "core/array.h"
#include "device/backend_embedding.h"
#include "device/backend_rank.h"
#include "device/backend_reduce.h"
#include "device/backend_select.h"
#include "device/backend_sort.h"
#include "set/set.h"
#include "subgroup/subgroup.h"
#include "trapezoid/trapezoid.h"

#define PP_NO_MISFIT INT64_MAX

typedef struct {
  // Sets `array->data`, never to null.
  pp_status (*allocate)(pp_array *array, pp_error *error);
  void (*release)(const pp_array *array);
  // Raw bytes. A GPU's backend also copies to and from the CPU and other GPUs.
  pp_status (*copy)(const pp_array *from, const pp_array *to, pp_error *error);
  pp_status (*convert)(const pp_array *from, const pp_array *to, pp_rounding rounding,
                       int64_t *misfit, pp_error *error);

  pp_status (*fill)(pp_element value, const pp_array *out, pp_error *error);
  pp_status (*range)(const pp_range *range, const pp_array *out, pp_error *error);
  pp_status (*random)(const pp_random *random, const pp_array *out, pp_error *error);

  // The int64 offset at fault is a first one that is not 0, or one that is below the one before
  // it, or more than `longest` above it.
  pp_status (*check_offsets)(const pp_array *offsets, int64_t longest, int64_t *misfit,
                             pp_error *error);

  // Inputs are int64; outputs that hold positions are 4 or 8 bytes wide, and wide enough.
  // The total at fault is one that overflows.
  pp_status (*trapezoid_totals)(const pp_array *offsets, int64_t height, const pp_array *totals,
                                int64_t *misfit, pp_error *error);
  pp_status (*trapezoid_pairs)(const pp_pair_window *window, const pp_array *i, const pp_array *j,
                               pp_error *error);
  pp_status (*unravel)(const pp_array *k, int64_t n, int base, const pp_array *i, const pp_array *j,
                       int64_t *misfit, pp_error *error);
  // `i` or `j` may have one element, which then stands for all.
  pp_status (*ravel)(const pp_array *i, const pp_array *j, int64_t n, int base, const pp_array *k,
                     int64_t *misfit, pp_error *error);

  // `out` may be `in`. `edges` is null, or gets one element of each tile.
  pp_status (*shuffle)(const pp_shuffle *shuffle, const pp_array *in, const pp_array *out,
                       const pp_array *edges, pp_error *error);

  // `values` is null for elect; `active` may be null.
  pp_status (*vote)(const pp_vote *vote, const pp_array *values, const pp_array *active,
                    const pp_array *out, pp_error *error);

  // Clears the set's table and inserts the keys. `counts` is null except on the CPU.
  pp_status (*set_insert)(const pp_set *set, const pp_array *keys, pp_insertion *outcome,
                          pp_search_counts *counts, pp_error *error);
  // A bool `out` gets whether each value is there; an integer one gets `base` plus its first
  // position, or `base - 1`.
  pp_status (*set_probe)(const pp_set *set, const pp_array *values, int base, const pp_array *out,
                         pp_search_counts *counts, pp_error *error);
  pp_status (*linear_search)(const pp_array *keys, const pp_array *values, const pp_array *found,
                             pp_search_counts *counts, pp_error *error);

  const pp_select_backend *select;
  const pp_sort_backend *sort;
  const pp_reduce_backend *reduce;
  const pp_rank_backend *rank;
  const pp_embedding_backend *embedding;
} pp_backend;

#endif
