// What the CPU's drivers for segments and for columns share: a job, its source, and its results.
#ifndef PP_REDUCE_CPU_FOLDING_H
#define PP_REDUCE_CPU_FOLDING_H

#include "array/cpu_convert.h"
#include "device/backend.h"
#include "expression/cpu.h"
#include "reduce/moments.h"
#include "reduce/reduce.h"

typedef struct {
  const pp_reduction *reduction;
  bool wants_index;
  int base;
  const pp_array *a, *out;
  const pp_evaluation *source; // null where `a` has the elements
  pp_cast_kernel widen;        // null where the kernels take a's dtype
  _Atomic int64_t invalid, fault;
} pp_folding;

static inline bool pp_has_fault_before(const pp_folding *job, int64_t position) {
  return job->fault < pp_fault_code(position, 0);
}

// Null if the source is at fault there, or sooner.
static inline const void *pp_read_elements(pp_folding *job, int64_t begin, int64_t count,
                                           void *room) {
  if (!job->source)
    return pp_array_at(job->a, begin);
  if (pp_has_fault_before(job, begin))
    return NULL;
  int64_t fault = pp_evaluate_range(job->source, begin, count, room);
  if (fault == PP_ALL_VALID)
    return room;
  pp_note_invalid(&job->fault, fault);
  return NULL;
}

// Likewise, as the kernels take them. Elements that are widened are at most PP_PIECE_BYTES / 2.
static __attribute__((noinline, unused)) const void *pp_read_widened(pp_folding *job, int64_t begin,
                                                                     int64_t count, void *room) {
  _Alignas(64) char narrow[PP_PIECE_BYTES / 2];
  const void *elements = pp_read_elements(job, begin, count, narrow);
  if (!elements)
    return NULL;
  job->widen(elements, count, room);
  return room;
}

static inline const void *pp_read_piece(pp_folding *job, int64_t begin, int64_t count, void *room) {
  return job->widen ? pp_read_widened(job, begin, count, room)
                    : pp_read_elements(job, begin, count, room);
}

// Of some of the elements of a segment or a column.
typedef union {
  struct {
    pp_partial value;
    int64_t place; // at or a little before the first extreme; -1 if there were no elements
  };
  pp_total total;   // of a mean
  pp_spread spread; // of a variance
} pp_outcome;

PP_ALWAYS_INLINE pp_outcome pp_no_outcome(const pp_folding *job) {
  const pp_fold op = job->reduction->op;
  if (op == PP_FOLD_MEAN)
    return (pp_outcome){.total = pp_no_total()};
  if (op == PP_FOLD_VARIANCE)
    return (pp_outcome){.spread = pp_no_spread()};
  return (pp_outcome){.value = pp_identity(op, job->a->dtype), .place = -1};
}

PP_ALWAYS_INLINE void pp_add_outcome(const pp_folding *job, pp_outcome *all, pp_outcome next) {
  const pp_fold op = job->reduction->op;
  const pp_dtype dtype = job->a->dtype;
  if (op == PP_FOLD_MEAN) {
    all->total = pp_merge_totals(all->total, next.total);
  } else if (op == PP_FOLD_VARIANCE) {
    all->spread = pp_merge_spreads(all->spread, next.spread);
  } else if (next.place >= 0) {
    if (all->place < 0 || (job->wants_index &&
                           (next.place < all->place ? !pp_beats(op, dtype, all->value, next.value)
                                                    : pp_beats(op, dtype, next.value, all->value))))
      all->place = next.place;
    all->value = pp_combine(op, dtype, all->value, next.value);
  }
}

// `index` is -1 for none.
PP_ALWAYS_INLINE void pp_give_index(const pp_folding *job, int64_t nth, int64_t index) {
  pp_store_bits(pp_width(job->out->dtype), job->out->data, nth, (uint64_t)(index + job->base));
}

// For an index, the place must be exact.
PP_ALWAYS_INLINE void pp_give_outcome(pp_folding *job, int64_t nth, pp_outcome all) {
  const pp_reduction *reduction = job->reduction;
  if (reduction->op == PP_FOLD_MEAN)
    ((double *)job->out->data)[nth] = pp_mean_of(all.total);
  else if (reduction->op == PP_FOLD_VARIANCE)
    ((double *)job->out->data)[nth] = pp_variance_of(all.spread, (double)reduction->ddof);
  else if (job->wants_index)
    pp_give_index(job, nth, all.place);
  else if (all.place < 0 && reduction->refuses_empty)
    pp_note_invalid(&job->invalid, nth);
  else
    pp_store_partial(job->out->dtype, job->out->data, nth,
                     all.place < 0 ? reduction->empty : all.value);
}

#endif
