#include "reduce/cpu.h"

#include "array/cpu_convert.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/segments.h"
#include "cpu/threading.h"
#include "expression/cpu.h"
#include "reduce/cpu_moments.h"

PP_KERNELS_BY_DTYPE(pp_reduce_kernels, reduce)
PP_KERNELS_BY_DTYPE(pp_moments_kernels, moments)

const pp_reduce_kernels *pp_reduce_kernels_for(pp_dtype dtype) {
  return reduce_kernels(dtype);
}

typedef struct {
  const pp_reduction *reduction;
  bool wants_index;
  int base;
  const pp_array *a, *out;
  const pp_evaluation *source; // null where `a` has the elements
  pp_cast_kernel widen;        // null where the kernels take a's dtype
  const pp_reduce_kernels *kernels;
  const pp_moments_kernels *moments; // in their place, for a mean or a variance
  int64_t width;                     // of the elements that they take
  int64_t piece;                     // the most that they get at once
  _Atomic int64_t invalid, fault;
} folding;

typedef struct {
  _Alignas(64) char bytes[PP_PIECE_BYTES];
} piece_room;

static bool has_fault_before(const folding *job, int64_t position) {
  return job->fault < pp_fault_code(position, 0);
}

// Null if the source is at fault there, or sooner.
static const void *read_elements(folding *job, int64_t begin, int64_t count, void *room) {
  if (!job->source)
    return pp_array_at(job->a, begin);
  if (has_fault_before(job, begin))
    return NULL;
  int64_t fault = pp_evaluate_range(job->source, begin, count, room);
  if (fault == PP_ALL_VALID)
    return room;
  pp_note_invalid(&job->fault, fault);
  return NULL;
}

static __attribute__((noinline)) const void *read_widened(folding *job, int64_t begin,
                                                          int64_t count, piece_room *room) {
  _Alignas(64) char narrow[PP_PIECE_BYTES / 2];
  const void *elements = read_elements(job, begin, count, narrow);
  if (!elements)
    return NULL;
  job->widen(elements, count, room);
  return room;
}

static const void *read_piece(folding *job, int64_t begin, int64_t count, piece_room *room) {
  return job->widen ? read_widened(job, begin, count, room)
                    : read_elements(job, begin, count, room);
}

typedef union {
  struct {
    pp_partial value;
    int64_t piece; // where the first piece that holds the extreme begins
  };
  pp_total total;   // of a mean
  pp_spread spread; // of a variance
} outcome;

PP_ALWAYS_INLINE outcome start_outcome(const folding *job, int64_t begin) {
  const pp_fold op = job->reduction->op;
  if (op == PP_FOLD_MEAN)
    return (outcome){.total = pp_no_total()};
  if (op == PP_FOLD_VARIANCE)
    return (outcome){.spread = pp_no_spread()};
  return (outcome){.value = pp_identity(op, job->a->dtype), .piece = begin};
}

PP_ALWAYS_INLINE outcome fold_piece(const folding *job, const void *elements, int64_t begin,
                                    int64_t count) {
  const pp_fold op = job->reduction->op;
  if (op == PP_FOLD_MEAN)
    return (outcome){.total = job->moments->total(elements, count)};
  if (op == PP_FOLD_VARIANCE)
    return (outcome){.spread = job->moments->spread(elements, count)};
  return (outcome){.value = job->kernels->fold[op](elements, count), .piece = begin};
}

PP_ALWAYS_INLINE void append(const folding *job, outcome *all, outcome next) {
  const pp_fold op = job->reduction->op;
  if (op == PP_FOLD_MEAN) {
    all->total = pp_merge_totals(all->total, next.total);
  } else if (op == PP_FOLD_VARIANCE) {
    all->spread = pp_merge_spreads(all->spread, next.spread);
  } else {
    if (job->wants_index && pp_beats(op, job->a->dtype, next.value, all->value))
      all->piece = next.piece;
    all->value = pp_combine(op, job->a->dtype, all->value, next.value);
  }
}

// Lets the source add up a chunk's whole pieces of floats, in the lanes that an array's sum has.
// Gives the end of those that are then in `total`.
static int64_t add_up_pieces(const folding *job, int64_t begin, int64_t end, outcome *total) {
  end -= (end - begin) % job->piece;
  pp_totals totals;
  if (begin == end || has_fault_before(job, begin) ||
      !pp_add_up_range(job->source, begin, end - begin, &totals))
    return begin;
  for (int nth = 0; begin < end; nth++, begin += job->piece) {
    double sum = job->kernels->sum_row(totals.rows[nth]);
    if (job->a->dtype == PP_FLOAT32 && !isfinite(sum)) // a lane may have overflowed
      break;
    total->value.real += sum;
  }
  return begin;
}

static outcome fold_chunk(folding *job, int64_t begin, int64_t end) {
  piece_room room;
  outcome total = start_outcome(job, begin);
  if (job->source && job->reduction->op == PP_FOLD_SUM && job->kernels->sum_row)
    begin = add_up_pieces(job, begin, end, &total);
  for (int64_t at = begin; at < end; at += job->piece) {
    int64_t count = pp_min(job->piece, end - at);
    const void *elements = read_piece(job, at, count, &room);
    if (!elements)
      break;
    append(job, &total, fold_piece(job, elements, at, count));
  }
  return total;
}

// The results of the chunks from element `begin` on.
typedef struct {
  folding *job;
  int64_t begin;
  outcome chunks[PP_CHUNKS_A_ROUND];
} round_of_chunks;

static void upsweep(void *context, int64_t begin, int64_t end) {
  round_of_chunks *round = context;
  for (int64_t at = begin; at < end; at += PP_CHUNK)
    round->chunks[at / PP_CHUNK] =
        fold_chunk(round->job, round->begin + at, round->begin + pp_min(at + PP_CHUNK, end));
}

static __attribute__((noinline)) outcome fold_long(folding *job, int64_t begin, int64_t end,
                                                   int threads) {
  const int64_t round_length = (int64_t)PP_CHUNKS_A_ROUND * PP_CHUNK;
  outcome total = start_outcome(job, begin);
  round_of_chunks round;
  round.job = job;
  round.begin = begin;
  for (; round.begin < end && !has_fault_before(job, round.begin); round.begin += round_length) {
    int64_t length = pp_min(round_length, end - round.begin);
    pp_for_ranges(threads, length, PP_CHUNK, upsweep, &round);
    for (int64_t at = 0; at < length; at += PP_CHUNK) // the spine
      append(job, &total, round.chunks[at / PP_CHUNK]);
  }
  return total;
}

// Finds the extreme's value first, which is fast, and then searches one piece for it.
static __attribute__((noinline)) int64_t find_in_long(folding *job, int64_t begin, int64_t end,
                                                      int threads) {
  outcome best = fold_long(job, begin, end, threads);
  piece_room room;
  int64_t count = pp_min(job->piece, end - best.piece);
  const void *elements = read_piece(job, best.piece, count, &room);
  return elements ? best.piece + job->kernels->find(elements, count, best.value) : begin;
}

// Holds those segments of a run that are no longer than a piece.
typedef struct {
  const char *elements;
  int64_t begin; // the index of the first
} window;

PP_ALWAYS_INLINE void reduce_segments(folding *job, const pp_segment_run *run, pp_bounds bounds,
                                      window shown) {
  const pp_array out = *job->out;
  const pp_fold op = job->reduction->op;
  const pp_fold_kernel fold = job->kernels->fold[op];
  const bool sums_many = op == PP_FOLD_SUM && job->kernels->sum_segments && bounds.count > 1;
  const int64_t width = job->width, piece = job->piece;
  for (int64_t segment = run->first, last = run->end; segment < last; segment++) {
    if (sums_many && (segment = job->kernels->sum_segments(shown.elements, shown.begin, bounds,
                                                           segment, last, out.data)) == last)
      return;
    int64_t begin = pp_segment_start(bounds, segment), end = pp_segment_start(bounds, segment + 1);
    pp_partial result = job->reduction->empty;
    if (end - begin > piece) {
      result = fold_long(job, begin, end, run->threads).value;
    } else if (begin < end) {
      result = fold(shown.elements + (begin - shown.begin) * width, end - begin);
    } else if (job->reduction->refuses_empty) {
      pp_note_invalid(&job->invalid, segment);
      return;
    }
    pp_store_partial(out.dtype, out.data, segment, result);
  }
}

PP_ALWAYS_INLINE void find_in_segments(folding *job, const pp_segment_run *run, window shown) {
  const pp_bounds bounds = run->bounds;
  const pp_fold_kernel fold = job->kernels->fold[job->reduction->op];
  int64_t begin = pp_segment_start(bounds, run->first), end;
  for (int64_t segment = run->first; segment < run->end; segment++, begin = end) {
    end = pp_segment_start(bounds, segment + 1);
    int64_t index = -1;
    if (end - begin > job->piece) {
      index = find_in_long(job, begin, end, run->threads);
    } else if (begin < end) {
      const void *elements = shown.elements + (begin - shown.begin) * job->width;
      index = begin + job->kernels->find(elements, end - begin, fold(elements, end - begin));
    }
    pp_store_bits(pp_width(job->out->dtype), job->out->data, segment,
                  (uint64_t)(index + job->base));
  }
}

static void measure_segments(folding *job, const pp_segment_run *run, window shown) {
  const bool is_mean = job->reduction->op == PP_FOLD_MEAN;
  const double ddof = (double)job->reduction->ddof;
  pp_short_segments rest = {run->bounds,    run->first,  run->end,
                            shown.elements, shown.begin, job->out->data};
  for (; rest.first < rest.end; rest.first++) {
    rest.first = is_mean ? job->moments->means(&rest) : job->moments->variances(&rest, ddof);
    if (rest.first == rest.end)
      return;
    const outcome all = fold_long(job, pp_segment_start(run->bounds, rest.first),
                                  pp_segment_start(run->bounds, rest.first + 1), run->threads);
    rest.out[rest.first] = is_mean ? pp_mean_of(all.total) : pp_variance_of(all.spread, ddof);
  }
}

// Short segments take few instructions each, so offsets and widths get a loop of their own.
static __attribute__((noinline, flatten)) void
fold_segments(folding *job, const pp_segment_run *run, window shown) {
  if (job->wants_index)
    find_in_segments(job, run, shown);
  else if (run->bounds.offsets)
    reduce_segments(job, run, run->bounds, shown);
  else
    reduce_segments(job, run, (pp_bounds){NULL, run->bounds.width, run->bounds.count}, shown);
}

static void fold_run(folding *job, const pp_segment_run *run, window shown) {
  (job->moments ? measure_segments : fold_segments)(job, run, shown);
}

static void fold_stored_run(void *context, const pp_segment_run *run) {
  folding *job = context;
  fold_run(job, run, (window){job->a->data, 0});
}

// The run's segments fit in a piece together, or it is one long segment, which computes its own.
static void fold_computed_run(void *context, const pp_segment_run *run) {
  folding *job = context;
  struct {
    char margin[2 * PP_ROW_BYTES]; // which the quickest sums of the first segments read and mask
    piece_room room;
  } padded;
  const int64_t begin = pp_segment_start(run->bounds, run->first);
  const int64_t count = pp_segment_start(run->bounds, run->end) - begin;
  const int64_t margin = (int64_t)sizeof padded.margin / job->width;
  // A ragged end would cost more than the few elements that the next run computes again.
  const int64_t rounded = pp_min(pp_divide_up(count, 64) * 64, job->a->length - begin);
  if (count == 0 || count > job->piece || read_piece(job, begin, rounded, &padded.room))
    fold_run(job, run, (window){(char *)&padded, begin - margin});
}

// Fills in the kernels and what they take, and gives the elements that are worth one thread.
static int64_t choose_kernels(folding *job, bool is_whole) {
  const pp_fold op = job->reduction->op;
  const bool is_moment = pp_fold_is_moment(op);
  const pp_dtype own = job->a->dtype;
  const pp_dtype dtype = is_moment && pp_width(own) < 4 ? PP_FLOAT32 : own; // which is exact
  job->widen = dtype == own ? NULL : pp_caster(own, dtype);
  job->kernels = reduce_kernels(dtype);
  job->moments = is_moment ? moments_kernels(dtype) : NULL;
  job->width = pp_width(dtype);
  job->piece = pp_piece_length(dtype);
  if (is_moment)
    return PP_GRAIN_BYTES / (is_whole ? 4 : 16);
  // Only a product of floats would round in another way if it took a chunk at once.
  if (!job->source && !(op == PP_FOLD_PRODUCT && pp_is_float(dtype)))
    job->piece = PP_CHUNK;
  // Reading alone is twice as fast as moving.
  return 2 * PP_GRAIN_BYTES / pp_width(dtype) / (is_whole ? 1 : 4);
}

static void share_out(folding *job, pp_segments segments) {
  pp_segment_weights weights = pp_folding_weights(choose_kernels(job, pp_is_whole_array(segments)));
  const bool is_computed = job->source || job->widen;
  if (job->source)
    weights.grain = pp_min(weights.grain, job->source->grain);
  if (is_computed)
    weights.longest_run = job->piece;
  pp_for_segment_runs(segments, job->a->length, weights,
                      is_computed ? fold_computed_run : fold_stored_run, job);
}

PP_ALWAYS_INLINE pp_status fold_sequence(const pp_reduction *reduction, bool wants_index, int base,
                                         pp_sequence *a, pp_segments segments, const pp_array *out,
                                         int64_t *invalid, pp_error *error) {
  pp_evaluation source;
  if (a->expression)
    PP_TRY(pp_start_evaluation(&source, a->expression, error));
  folding job = {.reduction = reduction,
                 .wants_index = wants_index,
                 .base = base,
                 .a = a->array,
                 .out = out,
                 .source = a->expression ? &source : NULL,
                 .invalid = PP_ALL_VALID,
                 .fault = PP_ALL_VALID};
  share_out(&job, segments);
  if (a->expression)
    pp_end_evaluation(&source);
  a->fault = job.fault;
  *invalid = job.invalid;
  return PP_OK;
}

pp_status pp_cpu_reduce(const pp_reduction *reduction, pp_sequence *a, pp_segments segments,
                        const pp_array *out, int64_t *invalid, pp_error *error) {
  return fold_sequence(reduction, false, 0, a, segments, out, invalid, error);
}

pp_status pp_cpu_argminmax(pp_fold op, pp_sequence *a, pp_segments segments, int base,
                           const pp_array *out, pp_error *error) {
  int64_t never_invalid;
  return fold_sequence(&(pp_reduction){.op = op}, true, base, a, segments, out, &never_invalid,
                       error);
}
