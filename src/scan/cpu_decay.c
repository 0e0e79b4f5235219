#include "scan/cpu_decay.h"

#include "cpu/isa.h"
#include "cpu/segments.h"

enum { DECAY_GRAIN = 200000 };

PP_KERNELS(pp_decay_kernels, decay)

typedef struct {
  const pp_scanning *scanning;
  const pp_array *a, *out;
  pp_mirror_kernel mirror; // null unless in reverse
} decay_job;

// Elements from `first` on, as the kernel takes them.
typedef struct {
  int64_t first, count;
  const double *in, *decays;
  double *out;
  pp_batch room, room_for_decays;
} batch;

static const double *in_turn(const decay_job *job, const pp_array *array, const batch *b,
                             pp_batch *room) {
  const double *reals = pp_read_reals(array, b->first, b->count, room);
  if (!job->mirror)
    return reals;
  job->mirror(reals, b->count, room->reals);
  return room->reals;
}

static void load(const decay_job *job, int64_t first, int64_t count, bool will_store, batch *b) {
  const pp_array *decays = job->scanning->decay->each;
  b->first = first, b->count = count;
  b->in = in_turn(job, job->a, b, &b->room);
  b->decays = decays ? in_turn(job, decays, b, &b->room_for_decays) : NULL;
  const bool is_direct = will_store && job->out->dtype == PP_FLOAT64 && !job->mirror;
  b->out = is_direct ? pp_array_at(job->out, first) : b->room.reals;
}

static void store(const decay_job *job, const batch *b) {
  void *out = pp_array_at(job->out, b->first);
  const bool is_narrow = job->out->dtype != PP_FLOAT64;
  if (job->mirror)
    job->mirror(b->out, b->count, is_narrow ? b->out : out);
  if (is_narrow)
    pp_caster(PP_FLOAT64, job->out->dtype)(b->out, b->count, out);
}

PP_ALWAYS_INLINE pp_decayed scan_part(const decay_job *job, const batch *b, int64_t at,
                                      int64_t count, pp_decayed before) {
  return decay_kernels()->scan(b->in + at, b->decays ? b->decays + at : NULL,
                               job->scanning->decay->constant, count, b->out + at, before);
}

PP_ALWAYS_INLINE void shift_if_exclusive(const decay_job *job, double *results, int64_t count,
                                         double before) {
  if (!job->scanning->is_exclusive)
    return;
  memmove(results + 1, results, (size_t)(count - 1) * sizeof *results);
  results[0] = before;
}

// The segments from `first` to before `last`, which have at most a batch of elements.
static void scan_batched(const decay_job *job, pp_bounds bounds, int64_t first, int64_t last) {
  const int64_t begin = pp_segment_start(bounds, first);
  const double init = job->scanning->init.real;
  batch b;
  load(job, begin, pp_segment_start(bounds, last) - begin, true, &b);
  for (int64_t segment = first; segment < last; segment++) {
    const int64_t count = pp_segment_length(bounds, segment);
    const int64_t start = pp_segment_start(bounds, segment) - begin;
    const int64_t at = job->mirror ? pp_mirrored(0, b.count, start, count) : start;
    if (count == 0)
      continue;
    scan_part(job, &b, at, count, (pp_decayed){init, 0});
    shift_if_exclusive(job, b.out + at, count, init);
  }
  store(job, &b);
}

// What a chunk does to the result before it. The gain keeps its exponent apart, so that it is 0
// only if a decay is.
typedef struct {
  pp_partial gain;
  double sum;
} pair;

static pp_partial gain_of_batch(const decay_job *job, const batch *b) {
  _Static_assert((PP_BATCH & (PP_BATCH - 1)) == 0 && PP_CHUNK % PP_BATCH == 0, "for the squaring");
  if (b->decays)
    return pp_reduce_kernels_for(PP_FLOAT64)->fold[PP_FOLD_PRODUCT](b->decays, PP_BATCH);
  pp_partial power = pp_real_partial(job->scanning->decay->constant);
  for (int exponent = 1; exponent < PP_BATCH; exponent *= 2)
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
  pair chunk = {pp_real_partial(1), 0};
  double before = *result;
  batch b;
  for (int64_t at = first; at < stop; at += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, stop - at);
    load(job, job->mirror ? pp_mirrored(begin, end, at, count) : at, count, will_store, &b);
    const pp_decayed last = scan_part(job, &b, 0, count, (pp_decayed){before, chunk.sum});
    chunk.sum = pp_unless_vanished(last.sum);
    double after = pp_unless_vanished(last.result);
    if (stop < end)
      chunk.gain = pp_multiply_partials(chunk.gain, gain_of_batch(job, &b));
    if (stop < end && at + count == stop && can_skip(chunk, *result))
      after = skip(chunk, *result); // as the spine does
    if (at + count < end)
      b.out[count - 1] = after;
    if (will_store) {
      shift_if_exclusive(job, b.out, count, before);
      store(job, &b);
    }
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

static void scan_segment(const decay_job *job, int64_t begin, int64_t end, int threads) {
  // An upsweep takes as long as a scan, so two threads would gain nothing.
  if (threads > 2) {
    scan_on_threads(job, begin, end, threads);
    return;
  }
  double result = job->scanning->init.real;
  for (int64_t first = begin; first < end; first += PP_CHUNK)
    scan_chunk(job, begin, end, first, true, &result);
}

static void scan_run(void *context, const pp_segment_run *run) {
  const pp_bounds bounds = run->bounds;
  for (int64_t segment = run->first, next; segment < run->end; segment = next) {
    next = pp_max(segment + 1, pp_end_of_batched(bounds, segment, run->end));
    if (next > segment + 1)
      scan_batched(context, bounds, segment, next);
    else
      scan_segment(context, pp_segment_start(bounds, segment), pp_segment_start(bounds, next),
                   run->threads);
  }
}

void pp_scan_decaying(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
                      const pp_array *out, pp_mirror_kernel mirror) {
  decay_job job = {scanning, a, out, scanning->is_reversed ? mirror : NULL};
  pp_for_segment_runs(segments, a->length, pp_folding_weights(DECAY_GRAIN), scan_run, &job);
}
