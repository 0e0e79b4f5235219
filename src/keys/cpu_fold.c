// Folds values straight into their bins, with no grouping. Slices of the rows fold into tables of
// their own, which are then merged. Floats add up in the order of their rows instead, so that a
// bin's sum depends on its own values alone. For those, and for many bins, rows are dealt.
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "keys/cpu_codes.h"
#include "keys/cpu_ends.h"
#include "keys/cpu_sharing.h"
#include "reduce/moments.h"

// SUM_OF_NUMBERS only picks a loop: a sum that skips NaNs has the step REAL_SUM everywhere else.
typedef enum { COUNT, INTEGER_SUM, GREATEST, REAL_SUM, SUM_OF_NUMBERS } step;

// A real sum starts afresh after a block of values, so that its error does not grow with its
// length. It lies beside a countdown, and one vector addition updates both. The countdown rises
// from -BLOCK, and its fraction, in units of PLACE, is 0 or the place of the bin's total.
enum { BLOCK = 1024 };
#define PLACE 0x1p-32
enum { COUNTDOWN, SUM };
typedef double running_sum __attribute__((vector_size(2 * sizeof(double))));
typedef int64_t running_mask __attribute__((vector_size(sizeof(running_sum))));

typedef union {
  struct {
    int64_t count;
    union {
      int64_t integer;
      uint64_t bits;
      double real;
    };
  };
  running_sum running;
} tally;

// Of a bin's full blocks.
typedef struct {
  double sum, lost; // what rounding took from the sum
  int64_t blocks;
} block_total;

typedef struct {
  _Atomic int64_t used;
  int64_t most;
  block_total places[]; // zeros, and then room for one a block
} block_totals;

typedef struct {
  const pp_bin_codes *bins;
  const pp_bin_fold *fold;
  step step;
  int64_t flip; // the bits to invert, so that the greatest integer is the extreme
  bool is_scaled;
  int slices;
  tally *tables;
  int64_t stride;
  block_totals *totals;
  const pp_array *out;
  int64_t *counts;
  _Atomic bool has_failed, has_odd_sum; // the latter is one of reals that is not finite
} folding;

// A code that changes in mid-call may be dealt twice, or bring two threads to one bin. There may
// then be too many blocks, or a countdown that has passed 0.
PP_ALWAYS_INLINE running_sum end_block(running_sum full, block_totals *totals) {
  int64_t place = pp_min((int64_t)(full[COUNTDOWN] / PLACE), totals->most);
  if (place == 0) {
    place = pp_min(++totals->used, totals->most);
    totals->places[place] = (block_total){0, 0, 0};
  }
  block_total *total = totals->places + place;
  total->blocks++;
  const pp_double_double sum = pp_two_sum(total->sum, full[SUM]);
  if (isfinite(sum.high))
    total->lost += sum.low;
  total->sum = sum.high;
  return (running_sum){(double)place * PLACE - BLOCK, 0};
}

typedef struct {
  const void *values; // a batch of them, 8 bytes each
  int64_t flip;
  tally *tallies;
  block_totals *totals;
} operands;

PP_ALWAYS_INLINE void fold_one(step how, operands all, int64_t at, tally *into) {
  if (how < REAL_SUM)
    into->count++;
  if (how == INTEGER_SUM)
    into->bits += ((const uint64_t *)all.values)[at];
  if (how == GREATEST)
    into->integer = pp_max(into->integer, ((const int64_t *)all.values)[at] ^ all.flip);
  if (how < REAL_SUM)
    return;
  const double value = ((const double *)all.values)[at];
  const running_sum next = {1, value}, both = {value, value};
  const running_mask is_number = (running_mask)(both == both); // NOLINT(*-redundant-expression)
  into->running += how == REAL_SUM ? next : (running_sum)((running_mask)next & is_number);
  if (__builtin_expect(into->running[COUNTDOWN] >= 0, 0))
    into->running = end_block(into->running, all.totals);
}

// Each update of a bin waits for the one before it to pass through memory. So a bin that has nearly
// all of a batch is kept in registers.
PP_ALWAYS_INLINE bool fold_batch(step how, pp_code_batch codes, operands all) {
  const uint64_t common = pp_bin_at(codes, codes.width, 0);
  bool is_common = common < codes.bins;
  for (int eighth = 1; eighth <= 8 && is_common; eighth++)
    is_common = pp_bin_at(codes, codes.width, (codes.count - 1) * eighth / 8) == common;
  if (!is_common) {
    PP_FOR_BINS(codes, {
      if (how != COUNT && at % 8 == 0)
        pp_prefetch_line(all.values, at * 8 + PP_KEYS_AHEAD);
      fold_one(how, all, at, all.tallies + bin);
    });
    return true;
  }
  tally held = all.tallies[common];
  for (int64_t at = 0; at < codes.count; at++) {
    const uint64_t bin = pp_bin_at(codes, codes.width, at);
    if (__builtin_expect(bin == common, 1))
      fold_one(how, all, at, &held);
    else if (bin < codes.bins)
      fold_one(how, all, at, all.tallies + bin);
    else
      return false;
  }
  all.tallies[common] = held;
  return true;
}

static const double *read_addends(const folding *job, const pp_array *values, int64_t first,
                                  int64_t count, pp_batch *room) {
  const double *reals = pp_read_reals(values, first, count, room);
  for (int64_t at = 0; job->is_scaled && at < count; at++)
    room->reals[at] = reals[at] * PP_SHRINK;
  return job->is_scaled ? room->reals : reals;
}

static bool fold_rows(const folding *job, pp_code_batch codes, const pp_array *values,
                      int64_t first, tally *tallies) {
  operands all = {.tallies = tallies, .totals = job->totals};
  pp_batch room;
  if (job->step == COUNT)
    return fold_batch(COUNT, codes, all);
  if (job->step == REAL_SUM) {
    all.values = read_addends(job, values, first, codes.count, &room);
    return job->fold->skips_nans ? fold_batch(SUM_OF_NUMBERS, codes, all)
                                 : fold_batch(REAL_SUM, codes, all);
  }
  if (pp_is_float(values->dtype)) {
    pp_cpu_keys_kernels()->real_extreme_keys(
        pp_read_reals(values, first, codes.count, &room), job->flip,
        job->fold->skips_nans ? INT64_MIN : INT64_MAX, codes.count, room.integers);
    all.values = room.integers;
  } else {
    all.values = pp_read_integers(values, first, codes.count, &room);
    all.flip = job->flip;
  }
  return job->step == GREATEST ? fold_batch(GREATEST, codes, all)
                               : fold_batch(INTEGER_SUM, codes, all);
}

static void clear_tallies(const folding *job, tally *tallies, int64_t count) {
  tally nothing = {.integer = job->step == GREATEST ? INT64_MIN : 0};
  if (job->step == REAL_SUM)
    nothing.running = (running_sum){-BLOCK, 0};
  for (int64_t bin = 0; bin < count; bin++)
    tallies[bin] = nothing;
}

static void clear_range(void *context, int64_t begin, int64_t end) {
  const folding *job = context;
  clear_tallies(job, job->tables + begin, end - begin);
}

static void fold_dealt(void *context, pp_code_batch codes, const void *values) {
  folding *job = context;
  const pp_dtype dtype = job->fold->values ? job->fold->values->dtype : PP_INT64;
  const pp_array batch = pp_borrow((void *)values, codes.count, dtype, PP_CPU);
  if (!fold_rows(job, codes, &batch, 0, job->tables))
    job->has_failed = true;
}

static void fold_slice(void *context, int64_t slice) {
  folding *job = context;
  tally *tallies = job->tables + slice * job->stride;
  clear_tallies(job, tallies, job->bins->addressing.rows);
  const int64_t rows = job->bins->codes->length, end = pp_slice_start(rows, job->slices, slice + 1);
  pp_batch room;
  for (int64_t first = pp_slice_start(rows, job->slices, slice); first < end && !job->has_failed;
       first += PP_BATCH)
    if (!fold_rows(job, pp_read_codes(job->bins, first, end, &room), job->fold->values, first,
                   tallies))
      job->has_failed = true;
}

PP_ALWAYS_INLINE tally merged_tally(const folding *job, int64_t bin) {
  tally all = job->tables[bin];
  if (job->step == REAL_SUM) {
    const double counted = all.running[COUNTDOWN] + BLOCK, sum = all.running[SUM];
    const int64_t count = (int64_t)counted;
    const block_total *total = job->totals->places + (int64_t)((counted - (double)count) / PLACE);
    all.count = total->blocks * BLOCK + count;
    all.real = total->sum + (total->lost + sum);
  }
  for (int slice = 1; slice < job->slices; slice++) {
    tally next = job->tables[slice * job->stride + bin];
    all.count += next.count;
    all.bits =
        job->step == GREATEST ? (uint64_t)pp_max(all.integer, next.integer) : all.bits + next.bits;
  }
  if (job->fold->skips_nans && job->step == GREATEST && all.integer == INT64_MIN)
    all.count = 0;
  return all;
}

// The bits of an integer, or of a double.
PP_ALWAYS_INLINE uint64_t result_of(const folding *job, tally all) {
  if (job->fold->op == PP_BIN_MEAN)
    return pp_bits_of_double(all.count ? all.real / (double)all.count : NAN);
  if (job->step != GREATEST)
    return all.bits;
  if (all.count == 0)
    return job->fold->empty.bits;
  if (!pp_is_float(job->fold->values->dtype))
    return all.bits ^ (uint64_t)job->flip;
  return all.integer == INT64_MAX ? pp_bits_of_double(NAN)
                                  : (uint64_t)pp_extreme_key(all.integer ^ job->flip);
}

static void write_results(void *context, int64_t begin, int64_t end) {
  folding *job = context;
  const pp_array *out = job->out;
  int64_t *counts = job->counts;
  bool has_odd_sum = false;
  pp_batch results;
  for (int64_t first = begin; first < end; first += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, end - first);
    for (int64_t at = 0; at < count; at++) {
      tally all = merged_tally(job, first + at);
      counts[first + at] = all.count;
      results.words[at] = result_of(job, all);
      has_odd_sum |= job->step == REAL_SUM && all.count > 0 && !isfinite(results.reals[at]);
    }
    if (out)
      pp_caster(pp_is_float(out->dtype) ? PP_FLOAT64 : PP_INT64,
                out->dtype)(&results, count, pp_array_at(out, first));
  }
  if (has_odd_sum)
    job->has_odd_sum = true;
}

// A result can be finite although a sum on the way to it was not.
static void mend_overflows(folding *job, double *results) {
  job->is_scaled = true;
  job->totals->used = 0;
  fold_slice(job, 0);
  for (int64_t bin = 0; bin < job->bins->addressing.rows; bin++)
    if (!isfinite(results[bin]))
      results[bin] = pp_double_of_bits(result_of(job, merged_tally(job, bin))) / PP_SHRINK;
}

static step step_for(const pp_bin_fold *fold) {
  if (fold->op == PP_BIN_COUNT)
    return COUNT;
  if (fold->op == PP_BIN_MIN || fold->op == PP_BIN_MAX)
    return GREATEST;
  return fold->op == PP_BIN_MEAN || pp_is_float(fold->values->dtype) ? REAL_SUM : INTEGER_SUM;
}

pp_status pp_cpu_fold_bins(const pp_bin_codes *bins, const pp_bin_fold *fold, const pp_array *out,
                           const pp_array *counts, bool *is_declined, int64_t *invalid,
                           pp_error *error) {
  *is_declined = false;
  if (pp_gives_rows(fold->op))
    return pp_cpu_find_ends(bins, fold, out->data, counts->data, invalid, error);
  folding job = {.bins = bins,
                 .fold = fold,
                 .step = step_for(fold),
                 .flip = fold->op == PP_BIN_MIN ? -1 : 0,
                 .stride = pp_table_stride(bins->addressing.rows),
                 .out = out,
                 .counts = counts->data};
  if (job.step == GREATEST && fold->values->dtype == PP_UINT64)
    job.flip ^= INT64_MIN;
  job.slices = job.step == REAL_SUM ? 1 : pp_slices_for(bins->codes->length, job.stride);
  const int64_t bin_count = bins->addressing.rows;
  const pp_dealing_plan plan =
      pp_plan_instead_of_slices(bins->codes->length, bin_count, sizeof(tally), &job.slices);
  const size_t totals = 2 + (size_t)(job.step == REAL_SUM ? bins->codes->length / BLOCK : 0);
  void *memory;
  PP_TRY(pp_allocate((size_t)(job.slices * job.stride) * sizeof(tally) + sizeof(block_totals) +
                         totals * sizeof(block_total),
                     &memory, error));
  job.tables = memory;
  job.totals = (block_totals *)(job.tables + job.slices * job.stride);
  job.totals->used = 0;
  job.totals->most = (int64_t)totals - 1;
  job.totals->places[0] = (block_total){0, 0, 0};
  if (plan.threads > 1)
    pp_for_elements(bin_count, PP_TABLE_GRAIN, clear_range, &job);
  if (!pp_deal_codes(&plan, (pp_code_dealing){bins, fold->values, false, fold_dealt, &job}))
    pp_pool_run(job.slices, job.slices, fold_slice, &job);
  if (!job.has_failed)
    pp_for_ranges(pp_threads_for(bin_count * job.slices, PP_TABLE_GRAIN), bin_count, PP_BATCH,
                  write_results, &job);
  if (job.has_odd_sum && fold->values->dtype == PP_FLOAT64)
    mend_overflows(&job, out->data);
  pp_release(memory);
  *invalid = PP_ALL_VALID;
  return job.has_failed ? pp_find_invalid_code(bins, invalid, error) : PP_OK;
}
