#include "scan/cpu_decay.h"

#include "cpu/isa.h"
#include "cpu/segments.h"

enum { DECAY_GRAIN = 250000 };

PP_KERNELS(pp_decay_kernels, decay, avx2)

typedef struct {
  const pp_scanning *scanning;
  const pp_array *out;
  pp_decay_operands operands;
} decay_job;

// Sets the earliest or the latest of `count` results from `first` on.
static void set_result(const decay_job *job, int64_t first, int64_t count, bool is_latest,
                       double result) {
  const int64_t at = is_latest == job->scanning->is_reversed ? first : first + count - 1;
  pp_store_float(job->out->dtype, job->out->data, at, pp_float_scalar(result));
}

static void make_exclusive(const decay_job *job, int64_t first, int64_t count, double before) {
  const int64_t from = first + job->scanning->is_reversed, to = first + !job->scanning->is_reversed;
  memmove(pp_array_at(job->out, to), pp_array_at(job->out, from),
          (size_t)((count - 1) * pp_width(job->out->dtype)));
  set_result(job, first, count, false, before);
}

// What a chunk does to the result before it. The gain keeps its exponent apart, so that it is 0
// only if a decay is.
typedef struct {
  pp_partial gain;
  double sum;
} pair;

static pp_partial gain_of_batch(const pp_array *decays, int64_t first) {
  return pp_reducer_of(PP_FOLD_PRODUCT, decays->dtype, false)
      ->fold(pp_array_at(decays, first), PP_BATCH);
}

static pp_partial gain_of_constant_chunk(double decay) {
  _Static_assert((PP_CHUNK & (PP_CHUNK - 1)) == 0 && PP_CHUNK % PP_BATCH == 0,
                 "it squares up to that");
  pp_partial power = pp_real_partial(decay);
  for (int exponent = 1; exponent < PP_CHUNK; exponent *= 2)
    power = pp_multiply_partials(power, power);
  return power;
}

// False where two huge terms might cancel, or overflow either way. The result after such a chunk is
// then that of going through it.
static bool can_skip(pair chunk, double before) {
  return isnan(before) || (isfinite(chunk.sum) && fabs(pp_partial_to_double(chunk.gain)) < 256);
}

static double skip(pair chunk, double before) {
  const pp_partial carried = pp_multiply_partials(chunk.gain, pp_real_partial(before));
  return pp_unless_vanished(pp_partial_to_double(carried) + chunk.sum);
}

// The chunk whose turn comes at `first`, in the segment from `begin` to `end`. Moves `*result` past
// it, and returns its pair unless it is the last.
static pair scan_chunk(const decay_job *job, int64_t begin, int64_t end, int64_t first,
                       bool will_store, double *result) {
  const int64_t stop = pp_min(first + PP_CHUNK, end);
  const pp_array *decays = job->scanning->decay->each;
  pair chunk = {decays || stop == end ? pp_real_partial(1)
                                      : gain_of_constant_chunk(job->operands.constant),
                0};
  double before = *result;
  pp_decay_operands operands = job->operands;
  operands.out = will_store ? operands.out : NULL;
  for (int64_t at = first; at < stop; at += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, stop - at);
    const int64_t place = operands.is_reversed ? pp_mirrored(begin, end, at, count) : at;
    double after =
        pp_unless_vanished(decay_kernels()->scan(&operands, place, count, before, &chunk.sum));
    chunk.sum = pp_unless_vanished(chunk.sum);
    if (decays && stop < end)
      chunk.gain = pp_multiply_partials(chunk.gain, gain_of_batch(decays, place));
    if (stop < end && at + count == stop && can_skip(chunk, *result))
      after = skip(chunk, *result); // as the spine does
    if (will_store && job->scanning->is_exclusive)
      make_exclusive(job, place, count, before);
    else if (will_store && at + count < end)
      set_result(job, place, count, true, after); // the very one that an exclusive scan has next
    before = after;
  }
  *result = before;
  return chunk;
}

// The chunks of a segment from turn `first` on.
typedef struct {
  const decay_job *job;
  int64_t begin, end, first;
  pair pairs[PP_CHUNKS_A_ROUND];
  double befores[PP_CHUNKS_A_ROUND];
} round_of_chunks;

static pair scan_nth_chunk(const round_of_chunks *round, int64_t nth, bool will_store,
                           double *result) {
  return scan_chunk(round->job, round->begin, round->end, round->first + nth * PP_CHUNK, will_store,
                    result);
}

static void upsweep(void *context, int64_t nth, int64_t end) {
  round_of_chunks *round = context;
  for (; nth < end; nth++)
    round->pairs[nth] = scan_nth_chunk(round, nth, false, &(double){0});
}

static void downsweep(void *context, int64_t nth, int64_t end) {
  round_of_chunks *round = context;
  for (; nth < end; nth++)
    scan_nth_chunk(round, nth, true, &round->befores[nth]);
}

static void scan_on_threads(const decay_job *job, int64_t begin, int64_t end, int threads) {
  const int64_t round_length = (int64_t)PP_CHUNKS_A_ROUND * PP_CHUNK;
  double result = job->scanning->init.real;
  round_of_chunks round;
  round.job = job, round.begin = begin, round.end = end;
  for (round.first = begin; round.first < end; round.first += round_length) {
    const int64_t chunks = pp_divide_up(pp_min(round_length, end - round.first), PP_CHUNK);
    pp_for_ranges(threads, chunks, 1, upsweep, &round);
    for (int64_t nth = 0; nth < chunks; nth++) {
      round.befores[nth] = result;
      if (can_skip(round.pairs[nth], result))
        result = skip(round.pairs[nth], result);
      else
        scan_nth_chunk(&round, nth, false, &result);
    }
    pp_for_ranges(threads, chunks, 1, downsweep, &round);
  }
}

static void scan_run(void *context, const pp_segment_run *run) {
  const decay_job *job = context;
  const pp_decay_kernels *kernels = decay_kernels();
  const bool is_exclusive = job->scanning->is_exclusive;
  int64_t begin = pp_segment_start(run->bounds, run->first), end;
  for (int64_t segment = run->first; segment < run->end; segment++, begin = end) {
    end = pp_segment_start(run->bounds, segment + 1);
    double result = job->scanning->init.real;
    if (end - begin <= PP_BATCH) {
      kernels->scan(&job->operands, begin, end - begin, result, &(double){0});
      if (is_exclusive && end > begin)
        make_exclusive(job, begin, end - begin, result);
    } else if (run->threads > 2) { // an upsweep takes nearly as long as a scan
      scan_on_threads(job, begin, end, run->threads);
    } else {
      for (int64_t first = begin; first < end; first += PP_CHUNK)
        scan_chunk(job, begin, end, first, true, &result);
    }
  }
}

void pp_scan_decaying(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
                      const pp_array *out) {
  const pp_array *decays = scanning->decay->each;
  decay_job job = {scanning,
                   out,
                   {.in = a->data,
                    .decays = decays ? decays->data : NULL,
                    .out = out->data,
                    .constant = scanning->decay->constant,
                    .is_narrow = a->dtype == PP_FLOAT32,
                    .has_narrow_decays = decays && decays->dtype == PP_FLOAT32,
                    .is_reversed = scanning->is_reversed}};
  pp_for_segment_runs(segments, a->length, pp_folding_weights(DECAY_GRAIN), scan_run, &job);
}
