#include "reduce/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/segments.h"
#include "cpu/threading.h"
#include "reduce/cpu_columns.h"
#include "reduce/cpu_moments.h"
#include "reduce/cpu_nans.h"

PP_KERNELS_BY_DTYPE(pp_reduce_kernels, reduce, avx2)
PP_KERNELS_BY_DTYPE(pp_multiply_kernels, multiply, avx512)
PP_KERNELS_BY_DTYPE(pp_moments_kernels, moments, avx2)
PP_KERNELS_BY_WIDTH(pp_nans_kernels, nans, avx2)

const pp_reducer *pp_reducer_of(pp_fold op, pp_dtype dtype, bool skips_nans) {
  return op == PP_FOLD_PRODUCT ? &multiply_kernels(dtype)->of[skips_nans]
                               : &reduce_kernels(dtype)->of[skips_nans][op];
}

typedef struct {
  pp_folding all;
  const pp_reducer *reducer;
  const pp_moments_kernels *moments; // in its place, for a mean or a variance
  int64_t width;                     // of the elements that they take
  int64_t piece;                     // the most that they get at once
} folding;

typedef struct {
  _Alignas(64) char bytes[PP_PIECE_BYTES];
} piece_room;

static const pp_reduce_kernels *kernels_of(const folding *job) {
  return reduce_kernels(job->all.a->dtype);
}

// NaNs that are skipped give way to elements that change no sum: zeros in a mean, and in a variance
// the first number, which the kernel measures from.
static pp_outcome measure_piece(const folding *job, const void *elements, int64_t count,
                                piece_room *room) {
  const bool is_mean = job->all.reduction->op == PP_FOLD_MEAN;
  int64_t numbers = count;
  if (job->all.reduction->skips_nans) {
    double filler = is_mean ? 0 : NAN;
    for (int64_t at = 0; at < count && isnan(filler); at++)
      filler = job->width == 4 ? ((const float *)elements)[at] : ((const double *)elements)[at];
    numbers = nans_kernels((int)job->width)->replace_nans(elements, count, filler, room);
    elements = room;
  }
  if (numbers == 0)
    return pp_no_outcome(&job->all);
  if (!is_mean)
    return (pp_outcome){.spread = job->moments->spread(elements, count, numbers)};
  pp_outcome piece = {.total = job->moments->total(elements, count)};
  piece.total.count = (double)numbers;
  return piece;
}

// Whether a fold's result says that it has skipped all its elements.
PP_ALWAYS_INLINE bool met_no_number(const pp_reduction *reduction, pp_partial result) {
  return reduction->skips_nans && pp_fold_is_extreme(reduction->op) && isnan(result.real);
}

PP_ALWAYS_INLINE pp_outcome fold_piece(const folding *job, const void *elements, int64_t begin,
                                       int64_t count) {
  const pp_partial value = job->reducer->fold(elements, count);
  return (pp_outcome){.value = value,
                      .place = met_no_number(job->all.reduction, value) ? -1 : begin};
}

// Lets the source add up a chunk's whole pieces of floats, in the lanes that an array's sum has.
// Gives the end of those that are then in `total`.
static int64_t add_up_pieces(const folding *job, int64_t begin, int64_t end, pp_outcome *total) {
  end -= (end - begin) % job->piece;
  pp_totals totals;
  if (begin == end || pp_has_fault_before(&job->all, begin) ||
      !pp_add_up_range(job->all.source, begin, end - begin, &totals))
    return begin;
  for (int nth = 0; begin < end; nth++, begin += job->piece) {
    double sum = kernels_of(job)->sum_row(totals.rows[nth]);
    if (job->all.a->dtype == PP_FLOAT32 && !isfinite(sum)) // a lane may have overflowed
      break;
    total->value.real += sum;
    total->place = 0;
  }
  return begin;
}

static pp_outcome fold_chunk(folding *job, int64_t begin, int64_t end) {
  piece_room room;
  pp_outcome total = pp_no_outcome(&job->all);
  if (job->all.source && job->all.reduction->op == PP_FOLD_SUM && kernels_of(job)->sum_row &&
      !job->all.reduction->skips_nans)
    begin = add_up_pieces(job, begin, end, &total);
  for (int64_t at = begin; at < end; at += job->piece) {
    int64_t count = pp_min(job->piece, end - at);
    const void *elements = pp_read_piece(&job->all, at, count, &room);
    if (!elements)
      break;
    pp_add_outcome(&job->all, &total,
                   job->moments ? measure_piece(job, elements, count, &room)
                                : fold_piece(job, elements, at, count));
  }
  return total;
}

// The results of the chunks from element `begin` on.
typedef struct {
  folding *job;
  int64_t begin;
  pp_outcome chunks[PP_CHUNKS_A_ROUND];
} round_of_chunks;

static void upsweep(void *context, int64_t begin, int64_t end) {
  round_of_chunks *round = context;
  for (int64_t at = begin; at < end; at += PP_CHUNK)
    round->chunks[at / PP_CHUNK] =
        fold_chunk(round->job, round->begin + at, round->begin + pp_min(at + PP_CHUNK, end));
}

static __attribute__((noinline)) pp_outcome fold_long(folding *job, int64_t begin, int64_t end,
                                                      int threads) {
  const int64_t round_length = (int64_t)PP_CHUNKS_A_ROUND * PP_CHUNK;
  pp_outcome total = pp_no_outcome(&job->all);
  round_of_chunks round;
  round.job = job;
  round.begin = begin;
  for (; round.begin < end && !pp_has_fault_before(&job->all, round.begin);
       round.begin += round_length) {
    int64_t length = pp_min(round_length, end - round.begin);
    pp_for_ranges(threads, length, PP_CHUNK, upsweep, &round);
    for (int64_t at = 0; at < length; at += PP_CHUNK) // the spine
      pp_add_outcome(&job->all, &total, round.chunks[at / PP_CHUNK]);
  }
  return total;
}

// Finds the extreme's value first, which is fast, and then searches one piece for it.
static __attribute__((noinline)) int64_t find_in_long(folding *job, int64_t begin, int64_t end,
                                                      int threads) {
  pp_outcome best = fold_long(job, begin, end, threads);
  if (best.place < 0)
    return -1;
  piece_room room;
  int64_t count = pp_min(job->piece, end - best.place);
  const void *elements = pp_read_piece(&job->all, best.place, count, &room);
  return elements ? best.place + kernels_of(job)->find(elements, count, best.value) : begin;
}

static __attribute__((noinline)) void give_long(folding *job, const pp_segment_run *run,
                                                int64_t segment) {
  pp_give_outcome(&job->all, segment,
                  fold_long(job, pp_segment_start(run->bounds, segment),
                            pp_segment_start(run->bounds, segment + 1), run->threads));
}

// Holds those segments of a run that are no longer than a piece.
typedef struct {
  const char *elements;
  int64_t begin; // the index of the first
} window;

PP_ALWAYS_INLINE void reduce_segments(folding *job, const pp_segment_run *run, pp_bounds bounds,
                                      window shown) {
  const pp_array out = *job->all.out;
  const pp_fold_kernel fold = job->reducer->fold;
  const pp_segments_kernel many = bounds.count > 1 ? job->reducer->values : (pp_segments_kernel){0};
  const bool may_meet_no_number = met_no_number(job->all.reduction, pp_real_partial(NAN));
  const int64_t width = job->width, piece = job->piece;
  for (int64_t segment = run->first, last = run->end; segment < last; segment++) {
    if (many.run && pp_segment_length(bounds, segment) <= many.longest) {
      const pp_reduced_run rest = {bounds, segment, last, shown.elements, shown.begin, out.data, 0};
      if ((segment = many.run(&rest)) == last)
        return;
    }
    int64_t begin = pp_segment_start(bounds, segment), end = pp_segment_start(bounds, segment + 1);
    pp_partial result = {{0}, 0};
    if (end - begin > piece) {
      give_long(job, run, segment);
      continue;
    }
    if (begin < end)
      result = fold(shown.elements + (begin - shown.begin) * width, end - begin);
    if (begin == end || (__builtin_expect(may_meet_no_number, 0) && isnan(result.real))) {
      if (job->all.reduction->refuses_empty) {
        pp_note_invalid(&job->all.invalid, segment);
        return;
      }
      result = job->all.reduction->empty;
    }
    pp_store_partial(out.dtype, out.data, segment, result);
  }
}

PP_ALWAYS_INLINE void find_in_segments(folding *job, const pp_segment_run *run, pp_bounds bounds,
                                       window shown) {
  const pp_fold_kernel fold = job->reducer->fold;
  const bool skips_nans = job->all.reduction->skips_nans;
  const bool takes_many = bounds.count > 1 && pp_width(job->all.out->dtype) == 8;
  const pp_segments_kernel many = takes_many ? job->reducer->positions : (pp_segments_kernel){0};
  for (int64_t segment = run->first, last = run->end; segment < last; segment++) {
    if (many.run && pp_segment_length(bounds, segment) <= many.longest) {
      const pp_reduced_run rest = {
          bounds, segment, last, shown.elements, shown.begin, job->all.out->data, job->all.base};
      if ((segment = many.run(&rest)) == last)
        return;
    }
    const int64_t begin = pp_segment_start(bounds, segment),
                  end = pp_segment_start(bounds, segment + 1);
    int64_t index = -1;
    if (end - begin > job->piece) {
      index = find_in_long(job, begin, end, run->threads);
    } else if (begin < end) {
      const void *elements = shown.elements + (begin - shown.begin) * job->width;
      const pp_partial best = fold(elements, end - begin);
      if (!(__builtin_expect(skips_nans, 0) && isnan(best.real)))
        index = begin + kernels_of(job)->find(elements, end - begin, best);
    }
    pp_give_index(&job->all, segment, index);
  }
}

// The run's segment 0 has the result `first_result`.
static void measure_segments(folding *job, const pp_segment_run *run, window shown,
                             int64_t first_result) {
  const bool is_mean = job->all.reduction->op == PP_FOLD_MEAN;
  const double ddof = (double)job->all.reduction->ddof;
  pp_reduced_run rest = {run->bounds,
                         run->first,
                         run->end,
                         shown.elements,
                         shown.begin,
                         pp_array_at(job->all.out, first_result),
                         0};
  for (; rest.first < rest.end; rest.first++) {
    rest.first = is_mean ? job->moments->means(&rest) : job->moments->variances(&rest, ddof);
    if (rest.first == rest.end)
      return;
    give_long(job, run, rest.first);
  }
}

// Short segments take few instructions each, so offsets and widths get a loop of their own.
static __attribute__((noinline, flatten)) void
fold_segments(folding *job, const pp_segment_run *run, window shown) {
  const int64_t width = run->bounds.offsets ? pp_even_width(run) : run->bounds.width;
  const int64_t *offsets = width == 0 ? run->bounds.offsets : NULL;
  if (job->all.wants_index)
    find_in_segments(job, run, (pp_bounds){offsets, width, run->bounds.count}, shown);
  else if (offsets)
    reduce_segments(job, run, (pp_bounds){offsets, 0, run->bounds.count}, shown);
  else
    reduce_segments(job, run, (pp_bounds){NULL, width, run->bounds.count}, shown);
}

PP_ALWAYS_INLINE void fold_run(folding *job, const pp_segment_run *run, window shown) {
  if (job->moments)
    measure_segments(job, run, shown, 0);
  else
    fold_segments(job, run, shown);
}

static void fold_stored_run(void *context, const pp_segment_run *run) {
  folding *job = context;
  fold_run(job, run, (window){job->all.a->data, 0});
}

// For a mean or a variance. The `count` elements from `begin` on are the run's, and their numbers
// make shorter segments.
static __attribute__((noinline)) void measure_numbers(folding *job, const pp_segment_run *run,
                                                      window shown, int64_t begin, int64_t count) {
  enum { BATCH = 256 };
  const pp_nans_kernels *nans = nans_kernels((int)job->width);
  piece_room room;
  pp_numbers_map map;
  if (nans->keep_numbers(shown.elements + (begin - shown.begin) * job->width, count, &room, map) ==
      count) {
    fold_run(job, run, shown);
    return;
  }
  for (int64_t first = run->first; first < run->end; first += BATCH) {
    int64_t offsets[BATCH + 1];
    const pp_bounds bounds = {offsets, 0, pp_min(BATCH, run->end - first)};
    nans->map_offsets(map, begin, run->bounds, first, bounds.count, offsets);
    measure_segments(job, &(pp_segment_run){bounds, 0, bounds.count, 1, 0}, (window){room.bytes, 0},
                     first);
  }
}

// The run's segments fit in a piece together, or it is one long segment, which reads its own.
static void fold_computed_run(void *context, const pp_segment_run *run) {
  folding *job = context;
  const int64_t begin = pp_segment_start(run->bounds, run->first);
  const int64_t count = pp_segment_start(run->bounds, run->end) - begin;
  const bool is_short = count > 0 && count <= job->piece;
  struct {
    char margin[2 * PP_ROW_BYTES]; // which the quickest sums of the first segments read and mask
    piece_room room;
  } padded;
  window shown = {(char *)&padded, begin - (int64_t)sizeof padded.margin / job->width};
  // A ragged end would cost more than the few elements that the next run computes again.
  const int64_t rounded = pp_min(pp_divide_up(count, 64) * 64, job->all.a->length - begin);
  if (!job->all.source && !job->all.widen)
    shown = (window){job->all.a->data, 0};
  else if (is_short && !pp_read_piece(&job->all, begin, rounded, &padded.room))
    return;
  if (is_short && job->moments && job->all.reduction->skips_nans)
    measure_numbers(job, run, shown, begin, count);
  else
    fold_run(job, run, shown);
}

// Fills in the kernels and what they take, and gives the elements that are worth one thread.
static int64_t choose_kernels(folding *job, bool is_whole) {
  const pp_fold op = job->all.reduction->op;
  const bool is_moment = pp_fold_is_moment(op);
  const pp_dtype own = job->all.a->dtype;
  const pp_dtype dtype = is_moment && pp_width(own) < 4 ? PP_FLOAT32 : own; // which is exact
  job->all.widen = dtype == own ? NULL : pp_caster(own, dtype);
  job->reducer = is_moment ? NULL : pp_reducer_of(op, dtype, job->all.reduction->skips_nans);
  job->moments = is_moment ? moments_kernels(dtype) : NULL;
  job->width = pp_width(dtype);
  job->piece = pp_piece_length(dtype);
  if (is_moment)
    return PP_GRAIN_BYTES / (is_whole ? 4 : 16);
  // Only a product of floats would round in another way if it took a chunk at once.
  if (!job->all.source && !(op == PP_FOLD_PRODUCT && pp_is_float(dtype)))
    job->piece = PP_CHUNK;
  // Reading alone is twice as fast as moving.
  return 2 * PP_GRAIN_BYTES / pp_width(dtype) / (is_whole ? 1 : 4);
}

static void share_out(folding *job, pp_segments segments) {
  pp_segment_weights weights = pp_folding_weights(choose_kernels(job, pp_is_whole_array(segments)));
  const bool is_computed =
      job->all.source || job->all.widen || (job->moments && job->all.reduction->skips_nans);
  if (job->all.source)
    weights.grain = pp_min(weights.grain, job->all.source->grain);
  if (is_computed)
    weights.longest_run = job->piece;
  pp_for_segment_runs(segments, job->all.a->length, weights,
                      is_computed ? fold_computed_run : fold_stored_run, job);
}

PP_ALWAYS_INLINE pp_status fold_sequence(const pp_reduction *reduction, bool wants_index, int base,
                                         pp_sequence *a, pp_segments segments, const pp_array *out,
                                         int64_t *invalid, pp_error *error) {
  pp_evaluation source;
  if (a->expression)
    PP_TRY(pp_start_evaluation(&source, a->expression, error));
  folding job = {.all = {.reduction = reduction,
                         .wants_index = wants_index,
                         .base = base,
                         .a = a->array,
                         .out = out,
                         .source = a->expression ? &source : NULL,
                         .invalid = PP_ALL_VALID,
                         .fault = PP_ALL_VALID}};
  pp_status status = PP_OK;
  if (reduction->is_across)
    status = pp_fold_columns(&job.all, error);
  else
    share_out(&job, segments);
  if (a->expression)
    pp_end_evaluation(&source);
  a->fault = job.all.fault;
  *invalid = job.all.invalid;
  return status;
}

pp_status pp_cpu_reduce(const pp_reduction *reduction, pp_sequence *a, pp_segments segments,
                        const pp_array *out, int64_t *invalid, pp_error *error) {
  return fold_sequence(reduction, false, 0, a, segments, out, invalid, error);
}

pp_status pp_cpu_argminmax(const pp_reduction *reduction, pp_sequence *a, pp_segments segments,
                           int base, const pp_array *out, pp_error *error) {
  int64_t never_invalid;
  return fold_sequence(reduction, true, base, a, segments, out, &never_invalid, error);
}
