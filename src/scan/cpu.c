#include "scan/cpu.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/segments.h"
#include "cpu/threading.h"
#include "rearrange/cpu.h"
#include "scan/cpu_across.h"
#include "scan/cpu_decay.h"

// Threads read everything twice, so they need more work than usual to pay.
enum { SCAN_GRAIN = 500000 };

// Short segments are scanned in batches of up to this size, which stay in the first-level cache.
enum { BATCH_BYTES = 8192 };

PP_KERNELS_BY_DTYPE(pp_scan_kernels, scan, avx512)
PP_KERNELS(pp_product_kernels, product, avx512)

typedef struct {
  const pp_scanning *scanning;
  const pp_array *a, *out;
  pp_scanner kernels;
  pp_reverse_kernel mirror; // null unless in reverse
} scan_job;

PP_ALWAYS_INLINE bool is_staged(const scan_job *job) {
  return job->a->dtype != job->out->dtype || job->mirror;
}

// Elements as a kernel takes them: those of `a`, or a widened or mirrored copy in `room`.
PP_ALWAYS_INLINE const void *staged(const scan_job *job, int64_t first, int64_t count, void *room) {
  const void *from = pp_array_at(job->a, first);
  if (job->a->dtype != job->out->dtype) {
    pp_caster(job->a->dtype, job->out->dtype)(from, count, room);
    from = room;
  }
  if (job->mirror)
    job->mirror(from, count, room);
  return job->mirror ? room : from;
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

// Moves results, which are still in the cache, on by one.
PP_ALWAYS_INLINE void make_exclusive(const scan_job *job, char *out, int64_t count,
                                     pp_partial before) {
  const int64_t width = pp_width(job->out->dtype);
  memmove(out + width, out, (size_t)((count - 1) * width));
  pp_store_partial(job->out->dtype, out, 0, before);
}

// Integers fold alike however they are cut, so they are widened in the first-level cache.
static __attribute__((noinline)) pp_partial scan_widening(const scan_job *job, int64_t first,
                                                          int64_t count, pp_partial carry) {
  enum { AT_ONCE = 256 };
  _Alignas(PP_CACHE_LINE) int64_t room[AT_ONCE];
  const pp_cast_kernel widen = pp_caster(job->a->dtype, job->out->dtype);
  for (const int64_t end = first + count; first < end; first += AT_ONCE) {
    count = pp_min(AT_ONCE, end - first);
    widen(pp_array_at(job->a, first), count, room);
    carry = job->kernels.scan(room, count, pp_array_at(job->out, first), carry);
  }
  return carry;
}

// `in` is null unless the chunk has been staged.
PP_ALWAYS_INLINE pp_partial scan_chunk(const scan_job *job, const void *in, int64_t first,
                                       int64_t count, pp_partial carry) {
  char *out = pp_array_at(job->out, first);
  const bool widens_integers =
      job->a->dtype != job->out->dtype && !job->mirror && !pp_is_float(job->out->dtype);
  const pp_partial next =
      widens_integers
          ? scan_widening(job, first, count, carry)
          : job->kernels.scan(in ? in : staged(job, first, count, out), count, out, carry);
  if (job->scanning->is_exclusive)
    make_exclusive(job, out, count, carry);
  mirror_back(job, first, count);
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

// Where the order has a say, the chunks are staged in `out`, and stay there for the downsweep.
static void upsweep(void *context, int64_t begin, int64_t end) {
  round_of_chunks *round = context;
  const scan_job *job = round->job;
  const pp_fold_kernel fold = pp_reducer_of(job->scanning->op, job->a->dtype, false)->fold;
  for (int64_t at = begin; at < end; at += PP_CHUNK) {
    const int64_t count = pp_min(PP_CHUNK, end - at), first = chunk_place(round, at, count);
    round->partials[at / PP_CHUNK] =
        job->kernels.running_total
            ? job->kernels.running_total(staged(job, first, count, pp_array_at(job->out, first)),
                                         count)
            : fold(pp_array_at(job->a, first), count);
  }
}

// Where the upsweep has staged the elements from `first` on, or null.
static const void *swept(const scan_job *job, int64_t first) {
  return job->kernels.running_total ? pp_array_at(is_staged(job) ? job->out : job->a, first) : NULL;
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
    carry = scan_chunk(job, NULL, first, count, carry);
  }
}

// Several segments, which are widened, mirrored and moved together.
static void scan_batch(const scan_job *job, const pp_segment_run *run, int64_t begin,
                       int64_t count) {
  _Alignas(PP_CACHE_LINE) char room[BATCH_BYTES];
  const int64_t even_width = run->bounds.offsets ? pp_even_width(run) : run->bounds.width;
  const int64_t *offsets = even_width == 0 ? run->bounds.offsets : NULL;
  const int width = pp_width(job->out->dtype);
  pp_scan_batch batch = {.in = staged(job, begin, count, room),
                         .out = pp_array_at(job->out, begin),
                         .length = count,
                         .init = job->scanning->init,
                         .width = even_width,
                         .offset = offsets ? offsets + (job->mirror ? run->end : run->first) : NULL,
                         .step = job->mirror ? -1 : 1};
  if (batch.in == batch.out)
    batch.in = memcpy(room, batch.in, (size_t)(count * width));
  job->kernels.scan_batch(&batch);
  if (job->scanning->is_exclusive) {
    make_exclusive(job, batch.out, count, batch.init);
    const uint64_t init = pp_load_bits(width, batch.out, 0);
    for (int64_t at = 0; at < count; at += pp_next_length(&batch))
      pp_store_bits(width, batch.out, at, init);
  }
  mirror_back(job, begin, count);
}

static void scan_run(void *context, const pp_segment_run *run) {
  const scan_job *job = context;
  const int64_t begin = pp_segment_start(run->bounds, run->first);
  const int64_t end = pp_segment_start(run->bounds, run->end);
  if (run->threads > 1)
    scan_on_threads(job, begin, end, run->threads);
  else if (run->end == run->first + 1)
    scan_segment(job, begin, end);
  else if (end > begin)
    scan_batch(job, run, begin, end - begin);
}

PP_ALWAYS_INLINE const pp_scanner *scanner_of(pp_fold op, pp_dtype dtype) {
  if (op != PP_FOLD_PRODUCT || !pp_is_float(dtype))
    return &scan_kernels(dtype)->of[op];
  return dtype == PP_FLOAT32 ? &product_kernels()->of_float32 : &product_kernels()->of_float64;
}

PP_ALWAYS_INLINE scan_job job_of(const pp_scanning *scanning, const pp_array *a,
                                 const pp_array *out) {
  return (scan_job){scanning, a, out, *scanner_of(scanning->op, out->dtype),
                    scanning->is_reversed ? pp_reverser(out->dtype) : NULL};
}

static __attribute__((noinline)) void scan_segments(const pp_scanning *scanning, const pp_array *a,
                                                    pp_segments segments, const pp_array *out) {
  scan_job job = job_of(scanning, a, out);
  // Staging, shifting and working in place all have the result in the cache anyway.
  bool is_only_written = !is_staged(&job) && a->data != out->data && !scanning->is_exclusive;
  pp_scan_kernel streaming = scan_kernels(out->dtype)->streaming_sum;
  if (streaming && scanning->op == PP_FOLD_SUM && is_only_written && pp_is_whole_array(segments) &&
      pp_array_bytes(out) >= PP_STREAMED_BYTES)
    job.kernels.scan = streaming;
  pp_segment_weights weights =
      pp_folding_weights(pp_is_whole_array(segments) ? SCAN_GRAIN : SCAN_GRAIN / 2);
  weights.longest_run = BATCH_BYTES / pp_width(out->dtype);
  pp_for_segment_runs(segments, a->length, weights, scan_run, &job);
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
