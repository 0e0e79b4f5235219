// Each word holds an ordinal above an index, so sorting the words orders ties by index. Where an
// ordinal does not fit, the words hold its top bits, and those that tie are sorted again by the
// next ones.
#include "sort/cpu_argsort.h"

#include <stdatomic.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "sort/cpu.h"
#include "sort/cpu_quicksort.h"
#include "sort/cpu_short_segments.h"

enum { MOST_PIECES = 256 };

PP_KERNELS(pp_argsort_kernels, argsort, avx512)

static void set_extent(pp_ordering_job *job, pp_extent all) {
  job->lowest = all.lowest;
  job->top_bit = pp_bits_for(((uint64_t)all.highest - (uint64_t)all.lowest) | 1);
  // Only an input that changes in mid-call can make the first bit that varies seem any higher.
  job->low_bit = all.varying ? (int)pp_min(__builtin_ctzll(all.varying), job->top_bit - 1) : 0;
}

typedef struct {
  const pp_ordering_job *job;
  _Atomic int64_t lowest, inverted_highest;
  _Atomic uint64_t varying;
} measuring;

static void lower_to(_Atomic int64_t *least, int64_t value) {
  for (int64_t known = *least; value < known;)
    if (atomic_compare_exchange_weak(least, &known, value))
      return;
}

static void measure_range(void *context, int64_t begin, int64_t end) {
  measuring *all = context;
  pp_extent own = {INT64_MAX, INT64_MIN, 0};
  _Alignas(PP_CACHE_LINE) int64_t ordinals[PP_ORDINAL_BATCH];
  for (int64_t first = pp_max(begin, PP_ORDINAL_BATCH); first < end; first += PP_ORDINAL_BATCH) {
    const pp_extent next = pp_ordinal_batch(all->job, first, ordinals);
    own = (pp_extent){pp_min(own.lowest, next.lowest), pp_max(own.highest, next.highest),
                      own.varying | next.varying | (uint64_t)(ordinals[0] ^ all->job->order[0])};
  }
  lower_to(&all->lowest, own.lowest);
  lower_to(&all->inverted_highest, ~own.highest);
  all->varying |= own.varying;
}

// Leaves the first batch of ordinals in `order`. Narrow ones fit beside their indices anyway, so
// the rest are read only if they might be counted.
static void measure_ordinals(pp_ordering_job *job, int threads) {
  const pp_extent first = pp_ordinal_batch(job, 0, job->order);
  set_extent(job, first);
  if (job->count <= PP_ORDINAL_BATCH)
    return;
  if (pp_width(job->ordering->dtype) <= 4 && job->index_bits < 32 &&
      job->top_bit - job->low_bit > PP_SLOT_BITS) {
    set_extent(job, (pp_extent){INT32_MIN, INT32_MAX, UINT64_MAX});
    return;
  }
  measuring all = {job, first.lowest, ~first.highest, first.varying};
  pp_for_ranges(threads, job->count, PP_CHUNK, measure_range, &all);
  set_extent(job, (pp_extent){all.lowest, ~all.inverted_highest, all.varying});
}

static int64_t index_mask(const pp_ordering_job *job) {
  return (INT64_C(1) << job->index_bits) - 1;
}

// A word holds an ordinal's bits from below `top_bit` down to this one.
static int next_top_bit(const pp_ordering_job *job, int top_bit) {
  return (int)pp_max(job->low_bit, top_bit - (63 - job->index_bits));
}

static pp_packing packing_below(const pp_ordering_job *job, int top_bit) {
  int ordinal_bits = top_bit - next_top_bit(job, top_bit);
  return (pp_packing){job->lowest, 64 - top_bit, 64 - ordinal_bits - job->index_bits,
                      index_mask(job)};
}

static void pack_range(void *context, int64_t begin, int64_t end) {
  const pp_ordering_job *job = context;
  for (int64_t first = begin; first < end; first += PP_ORDINAL_BATCH) {
    if (first > 0)
      pp_ordinal_batch(job, first, job->order + first);
    argsort_kernels()->pack(packing_below(job, job->top_bit), first, job->order + first,
                            pp_min(PP_ORDINAL_BATCH, end - first));
  }
}

static void unpack_range(void *context, int64_t begin, int64_t end) {
  const pp_ordering_job *job = context;
  argsort_kernels()->unpack(index_mask(job), job->first_position, job->order + begin,
                            job->order + begin, end - begin);
}

// Sorted words that hold the bits of their ordinals down to `top_bit`, but not those below it.
typedef struct {
  const pp_ordering_job *job;
  int top_bit;
  int64_t *words;
} tied_words;

// Of at most a window of words. Narrower elements than of 4 bytes always fit in a word.
static void gather_ordinals(const pp_ordering_job *job, const int64_t *words, int64_t count,
                            int64_t *ordinals) {
  union {
    int32_t narrow[PP_TIE_WINDOW];
    int64_t wide[PP_TIE_WINDOW];
  } elements;
  const int64_t mask = index_mask(job);
  const void *values = job->values;
  if (pp_width(job->ordering->dtype) == 8)
    for (int64_t at = 0; at < count; at++)
      elements.wide[at] = ((const int64_t *)values)[words[at] & mask];
  else
    for (int64_t at = 0; at < count; at++)
      elements.narrow[at] = ((const int32_t *)values)[words[at] & mask];
  pp_ordering_kernels_for(job->ordering)->ordinal(job->ordering, &elements, count, ordinals);
}

// To sort each short run of ties on its own would cost several times the first sort. So all those
// in a window are sorted at once.
static __attribute__((noinline)) void sort_short_runs(tied_words all, int64_t count) {
  pp_short_runs runs;
  argsort_kernels()->collect_runs(index_mask(all.job), all.words, count, &runs);
  int64_t keys[PP_TIE_WINDOW];
  gather_ordinals(all.job, runs.words, runs.count, keys);
  if (!argsort_kernels()->key_runs(&runs, all.job->lowest, all.top_bit, keys))
    return;
  pp_quicksort(keys, sizeof *keys, runs.count, 1);
  for (int64_t nth = 0; nth < runs.count; nth++)
    all.words[runs.places[nth]] = runs.words[keys[nth] & (PP_TIE_WINDOW - 1)];
}

static void repack_range(void *context, int64_t begin, int64_t end) {
  const tied_words *run = context;
  const pp_packing packing = packing_below(run->job, run->top_bit);
  for (int64_t first = begin; first < end; first += PP_TIE_WINDOW) {
    int64_t ordinals[PP_TIE_WINDOW], *words = run->words + first;
    int64_t count = pp_min(PP_TIE_WINDOW, end - first);
    gather_ordinals(run->job, words, count, ordinals);
    argsort_kernels()->repack(packing, ordinals, words, count);
  }
}

// NOLINTBEGIN(misc-no-recursion): each round uses up at least 23 of 64 bits
static void sort_in_rounds(const pp_ordering_job *job, int top_bit, int64_t *words, int64_t count,
                           int threads);

static void sort_long_run(tied_words run, int64_t count, int threads) {
  threads = count > PP_CHUNK ? threads : 1;
  pp_for_ranges(threads, count, PP_CHUNK, repack_range, &run);
  sort_in_rounds(run.job, run.top_bit, run.words, count, threads);
}

// The first place from `begin` to `end` whose word is above `most`, or `end`.
static int64_t first_above(const int64_t *words, int64_t begin, int64_t end, int64_t most) {
  while (begin < end) {
    int64_t middle = begin + (end - begin) / 2;
    if (words[middle] > most)
      end = middle;
    else
      begin = middle + 1;
  }
  return begin;
}

static void break_ties(tied_words all, int64_t begin, int64_t end) {
  const int64_t mask = index_mask(all.job), *words = all.words;
  while ((begin = argsort_kernels()->find_tie(mask, words, begin, end)) < end) {
    tied_words next = {all.job, all.top_bit, all.words + begin};
    int64_t stop = pp_min(begin + PP_TIE_WINDOW, end);
    while (stop > begin && stop < end && (words[stop - 1] ^ words[stop]) <= mask)
      stop--;
    if (stop > begin) {
      sort_short_runs(next, stop - begin);
    } else {
      for (stop = begin + PP_TIE_WINDOW; stop < end && (words[begin] ^ words[stop]) <= mask;)
        stop++;
      sort_long_run(next, stop - begin, 1);
    }
    begin = stop;
  }
}

// Each piece but the last is followed by one whole run, so no other run crosses between pieces.
// Several pieces may name the same run, and those after the first are then empty.
typedef struct {
  tied_words all;
  int64_t count, piece_count;
  int64_t begins[MOST_PIECES], ends[MOST_PIECES];
} pieces;

static void find_run_after(void *context, int64_t nth) {
  pieces *cut = context;
  const int64_t mask = index_mask(cut->all.job), *words = cut->all.words;
  const int64_t at = cut->count / cut->piece_count * (nth + 1);
  cut->ends[nth] = first_above(words, 0, at, (words[at] & ~mask) - 1);
  cut->begins[nth + 1] = first_above(words, at, cut->count, words[at] | mask);
}

static void break_ties_of_piece(void *context, int64_t nth) {
  const pieces *cut = context;
  if (cut->begins[nth] < cut->ends[nth])
    break_ties(cut->all, cut->begins[nth], cut->ends[nth]);
  const bool is_last = nth + 1 == cut->piece_count;
  if (!is_last && cut->begins[nth] <= cut->ends[nth] &&
      cut->begins[nth + 1] - cut->ends[nth] <= PP_CHUNK)
    break_ties(cut->all, cut->ends[nth], cut->begins[nth + 1]);
}

static __attribute__((noinline)) void break_ties_on_threads(tied_words all, int64_t count,
                                                            int threads) {
  pieces cut = {all, count, pp_min(MOST_PIECES, 4 * (int64_t)threads), {0}, {0}};
  const int64_t last = cut.piece_count - 1;
  cut.ends[last] = count;
  pp_pool_run(threads, last, find_run_after, &cut);
  pp_pool_run(threads, cut.piece_count, break_ties_of_piece, &cut);
  for (int64_t nth = 0; nth < last; nth++)
    if (cut.begins[nth] <= cut.ends[nth] && cut.begins[nth + 1] - cut.ends[nth] > PP_CHUNK)
      sort_long_run((tied_words){all.job, all.top_bit, all.words + cut.ends[nth]},
                    cut.begins[nth + 1] - cut.ends[nth], threads);
}

// Sorts words that hold the bits of their ordinals from `top_bit` down.
static void sort_in_rounds(const pp_ordering_job *job, int top_bit, int64_t *words, int64_t count,
                           int threads) {
  pp_quicksort(words, sizeof *words, count, threads);
  tied_words all = {job, next_top_bit(job, top_bit), words};
  if (all.top_bit == job->low_bit)
    return;
  if (threads > 1)
    break_ties_on_threads(all, count, threads);
  else
    break_ties(all, 0, count);
}
// NOLINTEND(misc-no-recursion)

void pp_order_stably(const pp_ordering *ordering, const void *values, int64_t count,
                     int64_t first_position, int64_t *order, int threads) {
  if (count == 0)
    return;
  pp_ordering_job job = {.ordering = ordering,
                         .values = values,
                         .count = count,
                         .first_position = first_position,
                         .order = order,
                         .index_bits = pp_bits_for((uint64_t)count - 1)};
  measure_ordinals(&job, threads);
  if (pp_order_by_counting(&job, threads))
    return;
  pp_for_ranges(threads, count, PP_CHUNK, pack_range, &job);
  if (next_top_bit(&job, job.top_bit) == job.low_bit) {
    pp_quicksort_then(order, sizeof *order, count, threads, unpack_range, &job);
    return;
  }
  sort_in_rounds(&job, job.top_bit, order, count, threads);
  pp_for_ranges(threads, count, PP_CHUNK, unpack_range, &job);
}

typedef struct {
  const pp_sorting *sorting;
  void *positions;
  int64_t *scratch; // null if the positions are wide enough to be sorted where they are
} request;

typedef struct {
  const int64_t *order;
  uint32_t *positions;
} narrowing;

static void narrow_range(void *context, int64_t begin, int64_t end) {
  const narrowing job = *(const narrowing *)context;
  for (int64_t at = begin; at < end; at++)
    job.positions[at] = (uint32_t)job.order[at];
}

// Orders the short segments from `first` on, as far as a batch goes, and gives the next segment.
static __attribute__((noinline)) int64_t
order_batch(const pp_sorting *sorting, const pp_segment_run *run, int64_t first, int64_t *order) {
  pp_short_segments batch;
  int64_t ordinals[PP_SHORT_ROOM], indices[PP_SHORT_ROOM];
  pp_take_segments_up_to(run->bounds, first, run->end, pp_longest_short_segment(), &batch);
  pp_order_short_segments(&batch, &sorting->ordering, sorting->values->data, ordinals, indices);
  argsort_kernels()->unpack(INT64_MAX, batch.begin + sorting->base, indices, order, batch.count);
  return batch.end;
}

static void order_run(void *context, const pp_segment_run *run) {
  const request *all = context;
  const pp_sorting *sorting = all->sorting;
  const pp_bounds bounds = run->bounds;
  const int64_t start = pp_segment_start(bounds, run->first);
  const int64_t longest_short = pp_longest_short_segment();
  int64_t *order = all->scratch ? all->scratch + run->slot : (int64_t *)all->positions + start;
  for (int64_t segment = run->first; segment < run->end;) {
    const int64_t begin = pp_segment_start(bounds, segment);
    if (segment + 1 < run->end && pp_segment_length(bounds, segment) <= longest_short &&
        pp_segment_length(bounds, segment + 1) <= longest_short)
      segment = order_batch(sorting, run, segment, order + (begin - start));
    else
      pp_order_stably(&sorting->ordering, pp_array_at(sorting->values, begin),
                      pp_segment_length(bounds, segment++), begin + sorting->base,
                      order + (begin - start), run->threads);
  }
  if (all->scratch)
    pp_for_ranges(run->threads, pp_segment_start(bounds, run->end) - start, PP_CHUNK, narrow_range,
                  &(narrowing){order, (uint32_t *)all->positions + start});
}

pp_status pp_cpu_argsort(const pp_sorting *sorting, const pp_array *positions, pp_error *error) {
  void *scratch = NULL;
  if (pp_width(positions->dtype) < 8)
    PP_TRY(pp_allocate((size_t)positions->length * sizeof(int64_t), &scratch, error));
  pp_for_sorting_runs(sorting, PP_SORT_GRAIN, order_run,
                      &(request){sorting, positions->data, scratch});
  pp_release(scratch);
  return PP_OK;
}
