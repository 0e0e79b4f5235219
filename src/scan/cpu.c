#include "scan/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/segments.h"
#include "cpu/threading.h"
#include "rearrange/cpu.h"
#include "scan/cpu_across.h"
#include "scan/cpu_decay.h"

// Threads read everything twice, so they need more work than usual to pay.
enum { SCAN_GRAIN = 500000 };

PP_KERNELS_BY_DTYPE(pp_scan_kernels, scan, avx2)

typedef struct {
  const pp_scanning *scanning;
  const pp_array *a, *out;
  pp_scan_kernel scan;
  pp_fold_kernel total;     // null if a segment cannot be shared out
  pp_reverse_kernel mirror; // null unless in reverse
} scan_job;

PP_ALWAYS_INLINE bool is_staged(const scan_job *job) {
  return job->a->dtype != job->out->dtype || job->mirror;
}

// Elements as a kernel takes them: those of `a`, or a widened or mirrored copy in their place in
// `out`.
PP_ALWAYS_INLINE const void *staged(const scan_job *job, int64_t first, int64_t count) {
  const pp_array *a = job->a, *out = job->out;
  const void *from = pp_array_at(a, first);
  if (!is_staged(job))
    return from;
  void *to = pp_array_at(out, first);
  if (a->dtype != out->dtype) {
    pp_caster(a->dtype, out->dtype)(from, count, to);
    from = to;
  }
  if (job->mirror)
    job->mirror(from, count, to);
  return to;
}

PP_ALWAYS_INLINE void mirror_back(const scan_job *job, int64_t first, int64_t count) {
  if (job->mirror)
    job->mirror(pp_array_at(job->out, first), count, pp_array_at(job->out, first));
}

// Where elements lie whose turn comes at `first`, among those from `begin` to `end`.
PP_ALWAYS_INLINE int64_t place_of(const scan_job *job, int64_t begin, int64_t end, int64_t first,
                                  int64_t count) {
  return job->mirror ? pp_mirrored(begin, end, first, count) : first;
}

PP_ALWAYS_INLINE pp_partial scan_chunk(const scan_job *job, const void *in, int64_t first,
                                       int64_t count, pp_partial carry) {
  char *out = pp_array_at(job->out, first);
  pp_partial next = job->scan(in, count, out, carry);
  if (job->scanning->is_exclusive) { // the chunk is still in the cache
    int64_t width = pp_width(job->out->dtype);
    memmove(out + width, out, (size_t)((count - 1) * width));
    pp_store_partial(job->out->dtype, out, 0, carry);
  }
  return next;
}

// The chunks of a segment from turn `first` on: first their totals, then their carries.
typedef struct {
  const scan_job *job;
  int64_t begin, end, first;
  pp_partial partials[PP_CHUNKS_A_ROUND];
} round_of_chunks;

static int64_t chunk_place(const round_of_chunks *round, int64_t at, int64_t count) {
  return place_of(round->job, round->begin, round->end, round->first + at, count);
}

static void upsweep(void *context, int64_t begin, int64_t end) {
  round_of_chunks *round = context;
  for (int64_t at = begin; at < end; at += PP_CHUNK) {
    int64_t count = pp_min(PP_CHUNK, end - at);
    round->partials[at / PP_CHUNK] =
        round->job->total(staged(round->job, chunk_place(round, at, count), count), count);
  }
}

// Where the upsweep has left the elements from `first` on.
static const void *swept(const scan_job *job, int64_t first) {
  return pp_array_at(is_staged(job) ? job->out : job->a, first);
}

// Turns the totals into carries, and returns the next round's.
static pp_partial spine(round_of_chunks *round, int64_t length, pp_partial carry) {
  const pp_fold op = round->job->scanning->op;
  const pp_dtype dtype = round->job->out->dtype;
  const pp_scan_kernels *kernels = scan_kernels(dtype);
  for (int64_t at = 0; at < length; at += PP_CHUNK) {
    const int64_t count = pp_min(PP_CHUNK, length - at), first = chunk_place(round, at, count);
    pp_partial total = round->partials[at / PP_CHUNK];
    round->partials[at / PP_CHUNK] = carry;
    if (op == PP_FOLD_SUM && kernels->carry_past)
      carry = kernels->carry_past(carry, total, swept(round->job, first), count);
    else
      carry = pp_combine(op, dtype, carry, total);
  }
  return carry;
}

static void downsweep(void *context, int64_t begin, int64_t end) {
  const round_of_chunks *round = context;
  for (int64_t at = begin; at < end; at += PP_CHUNK) {
    const int64_t count = pp_min(PP_CHUNK, end - at), first = chunk_place(round, at, count);
    scan_chunk(round->job, swept(round->job, first), first, count, round->partials[at / PP_CHUNK]);
    mirror_back(round->job, first, count);
  }
}

static void scan_on_threads(const scan_job *job, int64_t begin, int64_t end, int threads) {
  const int64_t round_length = (int64_t)PP_CHUNKS_A_ROUND * PP_CHUNK;
  pp_partial carry = job->scanning->init;
  round_of_chunks round;
  round.job = job, round.begin = begin, round.end = end;
  for (round.first = begin; round.first < end; round.first += round_length) {
    int64_t length = pp_min(round_length, end - round.first);
    pp_for_ranges(threads, length, PP_CHUNK, upsweep, &round);
    carry = spine(&round, length, carry);
    pp_for_ranges(threads, length, PP_CHUNK, downsweep, &round);
  }
}

PP_ALWAYS_INLINE void scan_segment(const scan_job *job, int64_t begin, int64_t end) {
  pp_partial carry = job->scanning->init;
  for (int64_t at = begin; at < end; at += PP_CHUNK) {
    const int64_t count = pp_min(PP_CHUNK, end - at), first = place_of(job, begin, end, at, count);
    carry = scan_chunk(job, staged(job, first, count), first, count, carry);
    mirror_back(job, first, count);
  }
}

// Short segments are widened and mirrored together. Gives the end of those from `first` on, and
// before `end`, that have at most a batch of elements in all.
static int64_t end_of_batched(pp_bounds bounds, int64_t first, int64_t end) {
  if (!bounds.offsets)
    return pp_min(end, first + PP_BATCH / pp_max(bounds.width, 1));
  const int64_t limit = bounds.offsets[first] + PP_BATCH;
  while (first < end && bounds.offsets[first + 1] <= limit)
    first++;
  return first;
}

static void scan_batched(const scan_job *job, pp_bounds bounds, int64_t first, int64_t last) {
  const int64_t begin = pp_segment_start(bounds, first), end = pp_segment_start(bounds, last);
  staged(job, begin, end - begin);
  for (int64_t segment = first; segment < last; segment++) {
    const int64_t count = pp_segment_length(bounds, segment);
    const int64_t at = place_of(job, begin, end, pp_segment_start(bounds, segment), count);
    if (count > 0)
      scan_chunk(job, swept(job, at), at, count, job->scanning->init);
  }
  mirror_back(job, begin, end - begin);
}

static void scan_run(void *context, const pp_segment_run *run) {
  const scan_job *job = context;
  const pp_bounds bounds = run->bounds;
  if (run->threads > 1 && job->total) {
    scan_on_threads(job, pp_segment_start(bounds, run->first), pp_segment_start(bounds, run->end),
                    run->threads);
    return;
  }
  for (int64_t segment = run->first, next; segment < run->end; segment = next) {
    next = pp_max(segment + 1, end_of_batched(bounds, segment, run->end));
    if (next > segment + 1)
      scan_batched(job, bounds, segment, next);
    else
      scan_segment(job, pp_segment_start(bounds, segment), pp_segment_start(bounds, next));
  }
}

// A running product of floats rounds element by element, which no chunk's total can foretell.
static pp_fold_kernel total_kernel(pp_fold op, pp_dtype dtype) {
  if (!pp_is_float(dtype) || pp_fold_is_extreme(op))
    return pp_reduce_kernels_for(dtype)->fold[op];
  return op == PP_FOLD_SUM ? scan_kernels(dtype)->running_total : NULL;
}

PP_ALWAYS_INLINE scan_job job_of(const pp_scanning *scanning, const pp_array *a,
                                 const pp_array *out) {
  const pp_scan_kernels *kernels = scan_kernels(out->dtype);
  return (scan_job){scanning, a,
                    out,      kernels->scan[scanning->op],
                    NULL,     scanning->is_reversed ? pp_reverser(out->dtype) : NULL};
}

static __attribute__((noinline)) void scan_segments(const pp_scanning *scanning, const pp_array *a,
                                                    pp_segments segments, const pp_array *out) {
  scan_job job = job_of(scanning, a, out);
  job.total = total_kernel(scanning->op, out->dtype);
  // Staging, shifting and working in place all have the result in the cache anyway.
  bool is_only_written = !is_staged(&job) && a->data != out->data && !scanning->is_exclusive;
  pp_scan_kernel streaming = scan_kernels(out->dtype)->streaming_sum;
  if (streaming && scanning->op == PP_FOLD_SUM && is_only_written && pp_is_whole_array(segments) &&
      pp_array_bytes(out) >= PP_STREAMED_BYTES)
    job.scan = streaming;
  pp_for_segment_runs(segments, a->length,
                      pp_folding_weights(pp_is_whole_array(segments) ? SCAN_GRAIN : SCAN_GRAIN / 2),
                      scan_run, &job);
}

pp_status pp_cpu_scan(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
                      const pp_array *out, pp_error *error) {
  if (a->length == 0)
    return PP_OK;
  if (scanning->is_across)
    return pp_scan_columns(scanning, a, segments.width, out, error);
  if (scanning->decay) {
    pp_scan_decaying(scanning, a, segments, out);
  } else if (!pp_is_whole_array(segments) || a->length > PP_CHUNK) {
    scan_segments(scanning, a, segments, out);
  } else {
    const scan_job job = job_of(scanning, a, out);
    scan_segment(&job, 0, a->length);
  }
  return PP_OK;
}
