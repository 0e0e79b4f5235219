#include "reduce/cpu_moments.h"

#include "array/cpu_convert.h"
#include "cpu/isa.h"
#include "cpu/segments.h"
#include "device/backend.h"
#include "expression/cpu.h"

PP_KERNELS_BY_DTYPE(pp_moments_kernels, moments)

typedef struct {
  bool is_mean;
  double ddof;
  const pp_array *a;
  const pp_evaluation *source; // null where `a` has the elements
  pp_cast_kernel widen;        // null where the kernels take the elements as they are
  double *out;
  const pp_moments_kernels *kernels;
  int64_t piece;
  _Atomic int64_t fault;
} averaging;

typedef struct {
  _Alignas(64) char computed[PP_PIECE_BYTES], widened[PP_PIECE_BYTES];
} piece_room;

// Null if the source is at fault there, or sooner.
static const void *read_piece(averaging *job, int64_t begin, int64_t count, piece_room *room) {
  if (job->fault < pp_fault_code(begin, 0))
    return NULL;
  const int64_t fault =
      job->source ? pp_evaluate_range(job->source, begin, count, room->computed) : PP_ALL_VALID;
  if (fault != PP_ALL_VALID) {
    pp_note_invalid(&job->fault, fault);
    return NULL;
  }
  const void *elements = job->source ? room->computed : pp_array_at(job->a, begin);
  if (!job->widen)
    return elements;
  job->widen(elements, count, room->widened);
  return room->widened;
}

typedef union {
  pp_total total;
  pp_spread spread;
} moments;

static moments no_moments(const averaging *job) {
  return job->is_mean ? (moments){.total = pp_no_total()} : (moments){.spread = pp_no_spread()};
}

static moments merge(const averaging *job, moments a, moments b) {
  return job->is_mean ? (moments){.total = pp_merge_totals(a.total, b.total)}
                      : (moments){.spread = pp_merge_spreads(a.spread, b.spread)};
}

static moments measure_chunk(averaging *job, int64_t begin, int64_t end) {
  piece_room room;
  moments all = no_moments(job);
  for (int64_t at = begin; at < end; at += job->piece) {
    const int64_t count = pp_min(job->piece, end - at);
    const void *elements = read_piece(job, at, count, &room);
    if (!elements)
      break;
    if (job->is_mean)
      all.total = pp_merge_totals(all.total, job->kernels->total(elements, count));
    else
      all.spread = pp_merge_spreads(all.spread, job->kernels->spread(elements, count));
  }
  return all;
}

// The results of the chunks from element `begin` on.
typedef struct {
  averaging *job;
  int64_t begin;
  moments chunks[PP_CHUNKS_A_ROUND];
} round_of_chunks;

static void upsweep(void *context, int64_t begin, int64_t end) {
  round_of_chunks *round = context;
  for (int64_t at = begin; at < end; at += PP_CHUNK)
    round->chunks[at / PP_CHUNK] =
        measure_chunk(round->job, round->begin + at, round->begin + pp_min(at + PP_CHUNK, end));
}

static __attribute__((noinline)) double measure_long(averaging *job, int64_t begin, int64_t end,
                                                     int threads) {
  const int64_t round_length = (int64_t)PP_CHUNKS_A_ROUND * PP_CHUNK;
  moments all = no_moments(job);
  round_of_chunks round;
  round.job = job;
  round.begin = begin;
  for (; round.begin < end && job->fault >= pp_fault_code(round.begin, 0);
       round.begin += round_length) {
    const int64_t length = pp_min(round_length, end - round.begin);
    pp_for_ranges(threads, length, PP_CHUNK, upsweep, &round);
    for (int64_t at = 0; at < length; at += PP_CHUNK) // the spine
      all = merge(job, all, round.chunks[at / PP_CHUNK]);
  }
  return job->is_mean ? pp_mean_of(all.total) : pp_variance_of(all.spread, job->ddof);
}

// `elements` starts at the index `begin`, and holds those segments that are no longer than a piece.
static void measure_run(averaging *job, const pp_segment_run *run, const void *elements,
                        int64_t begin) {
  pp_short_segments rest = {run->bounds, run->first, run->end, elements, begin, job->out};
  while (rest.first < rest.end) {
    const int64_t stop =
        job->is_mean ? job->kernels->means(&rest) : job->kernels->variances(&rest, job->ddof);
    if (stop < rest.end)
      job->out[stop] = measure_long(job, pp_segment_start(run->bounds, stop),
                                    pp_segment_start(run->bounds, stop + 1), run->threads);
    rest.first = stop + 1;
  }
}

static void measure_stored_run(void *context, const pp_segment_run *run) {
  averaging *job = context;
  measure_run(job, run, job->a->data, 0);
}

// The run's segments fit in a piece together, or it is one long segment, which computes its own.
static void measure_computed_run(void *context, const pp_segment_run *run) {
  averaging *job = context;
  piece_room room;
  const int64_t begin = pp_segment_start(run->bounds, run->first);
  const int64_t count = pp_segment_start(run->bounds, run->end) - begin;
  const void *elements =
      count == 0 || count > job->piece ? &room : read_piece(job, begin, count, &room);
  if (elements)
    measure_run(job, run, elements, begin);
}

pp_status pp_reduce_to_moments(const pp_reduction *reduction, pp_sequence *a, pp_segments segments,
                               const pp_array *out, pp_error *error) {
  const pp_dtype given = a->array->dtype;
  const pp_dtype dtype = pp_width(given) < 4 ? PP_FLOAT32 : given; // which holds them exactly
  averaging job = {.is_mean = reduction->op == PP_FOLD_MEAN,
                   .ddof = (double)reduction->ddof,
                   .a = a->array,
                   .widen = dtype == given ? NULL : pp_caster(given, dtype),
                   .out = out->data,
                   .kernels = moments_kernels(dtype),
                   .piece = pp_piece_length(dtype),
                   .fault = PP_ALL_VALID};
  pp_segment_weights weights =
      pp_folding_weights(PP_GRAIN_BYTES / (pp_is_whole_array(segments) ? 4 : 16));
  pp_evaluation source;
  if (a->expression) {
    PP_TRY(pp_start_evaluation(&source, a->expression, error));
    job.source = &source;
    weights.grain = pp_min(weights.grain, source.grain);
  }
  const bool is_stored = !job.source && !job.widen;
  weights.longest_run = is_stored ? 0 : job.piece;
  pp_for_segment_runs(segments, a->array->length, weights,
                      is_stored ? measure_stored_run : measure_computed_run, &job);
  if (job.source)
    pp_end_evaluation(&source);
  a->fault = job.fault;
  return PP_OK;
}
