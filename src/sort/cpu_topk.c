// A threshold filter. One pass finds the best ordinal in each block of elements. The k best blocks
// hold the whole answer, and nothing worse than the last one's best is part of it. So only those
// blocks are read again, and the few elements that pass are sorted. Unlike a running threshold,
// this takes about as long whatever order the elements come in.
//
// From a few hundred elements, a few are picked one by one. Short segments are ordered in batches.
#include "sort/cpu_topk.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/kernel.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "sort/cpu.h"
#include "sort/cpu_quicksort.h"
#include "sort/cpu_short_segments.h"

enum {
  SHORTEST_FILTERED = 257,
  LEAST_SURPLUS = 16,
  LONGEST_BLOCK = 4096,
  LEAST_PICKED_SURPLUS = 6
};

PP_KERNELS(pp_topk_kernels, topk, avx512)

typedef struct {
  pp_ordering ordering;
  const char *values;
  int64_t count;
} topk_input;

static topk_input input_of_ordinals(const int64_t *ordinals, int64_t count) {
  return (topk_input){pp_plan_ordering(PP_INT64, false), (const char *)ordinals, count};
}

static bool is_picked(int64_t count, int64_t k) {
  return count <= topk_kernels()->longest && k <= topk_kernels()->most_picks &&
         count / LEAST_PICKED_SURPLUS >= k;
}

static bool is_filtered(int64_t count, int64_t k) {
  return count >= SHORTEST_FILTERED && count / LEAST_SURPLUS >= k;
}

// Near the square root of count / k, so that there are as many blocks as elements to read again.
static int64_t block_length(int64_t count, int64_t k) {
  return pp_min(LONGEST_BLOCK, INT64_C(1) << pp_bits_for((uint64_t)(count / k)) / 2);
}

// The words that choose_best needs: never above two an element, which its own calls rely on.
static int64_t words_needed(int64_t count, int64_t k) {
  if (!is_filtered(count, k))
    return count;
  int64_t block = block_length(count, k);
  return k + pp_max(3 * pp_divide_up(count, block), 4 * k * block);
}

typedef struct {
  const topk_input *all;
  int64_t block;
  int64_t *minima;
} minima_job;

static void find_minima(void *context, int64_t begin, int64_t end) {
  const minima_job *job = context;
  const pp_ordering *ordering = &job->all->ordering;
  pp_ordering_kernels_for(ordering)->block_minima(
      ordering, job->all->values + begin * pp_width(ordering->dtype), end - begin, job->block,
      job->minima + begin / job->block);
}

// Keeps the ordinal and index of each element of these blocks that is no worse than the threshold.
static int64_t filter(const topk_input *all, const int64_t *blocks, int64_t k, int64_t block,
                      int64_t threshold, int64_t *ordinals, int64_t *indices) {
  const pp_ordering *ordering = &all->ordering;
  int64_t kept = 0;
  for (int64_t chosen = 0; chosen < k; chosen++) {
    int64_t first = blocks[chosen] * block, count = pp_min(block, all->count - first);
    const int64_t *fresh = ordinals + kept;
    pp_ordering_kernels_for(ordering)->ordinal(
        ordering, all->values + first * pp_width(ordering->dtype), count, ordinals + kept);
    for (int64_t at = 0; at < count; at++) {
      if (fresh[at] <= threshold) {
        ordinals[kept] = fresh[at];
        indices[kept++] = first + at;
      }
    }
  }
  return kept;
}

// The quick way to a few of a short input. Not inlined, as its caller recurses.
static __attribute__((noinline)) bool pick(const topk_input *all, int64_t k, int64_t *picks) {
  int64_t ordinals[PP_MOST_PICKED_FROM];
  const pp_extent extent = pp_ordering_kernels_for(&all->ordering)
                               ->ordinal(&all->ordering, all->values, all->count, ordinals);
  return topk_kernels()->pick_lowest(ordinals, all->count, extent, k, picks);
}

// Leaves the indices of the first `k` in order at the start of `words`. `k` is from 1 to the count.
// NOLINTNEXTLINE(misc-no-recursion): into at most a quarter as many
static void choose_best(const topk_input *all, int64_t k, int64_t *words, int threads) {
  if (is_picked(all->count, k) && pick(all, k, words))
    return;
  if (!is_filtered(all->count, k)) {
    pp_order_stably(&all->ordering, all->values, all->count, 0, words, threads);
    return;
  }
  int64_t block = block_length(all->count, k), *minima = words + k;
  pp_for_ranges(threads, all->count, PP_CHUNK, find_minima, &(minima_job){all, block, minima});
  topk_input blocks = input_of_ordinals(minima, pp_divide_up(all->count, block));
  int64_t *best = minima + blocks.count;
  choose_best(&blocks, k, best, 1);
  int64_t threshold = minima[best[k - 1]];
  memcpy(words, best, (size_t)k * sizeof *words);
  pp_quicksort(words, sizeof *words, k, 1);

  int64_t *ordinals = words + k, *indices = ordinals + k * block;
  topk_input candidates =
      input_of_ordinals(ordinals, filter(all, words, k, block, threshold, ordinals, indices));
  // Only if the input has changed since the first pass. The blocks' numbers then do as indices.
  if (candidates.count < k)
    return;
  best = indices + candidates.count;
  choose_best(&candidates, k, best, 1);
  for (int64_t place = 0; place < k; place++)
    words[place] = indices[best[place]];
}

void pp_order_best(const pp_ordering *ordering, const void *values, int64_t count, int64_t k,
                   int64_t *words, int threads) {
  choose_best(&(topk_input){*ordering, values, count}, k, words, threads);
}

typedef struct {
  const pp_sorting *sorting;
  int64_t k;
  const int64_t *shortened;
  const pp_array *out, *positions;
  int64_t *scratch;
} request;

PP_INLINE void write_results_of(int width, const request *job, int64_t first, int64_t begin,
                                const int64_t *indices, int64_t count) {
  const char *values = pp_array_at(job->sorting->values, begin);
  char *out = pp_array_at(job->out, first);
  void *positions = pp_array_at(job->positions, first);
  const int position_width = pp_width(job->positions->dtype) == 8 ? 8 : 4;
  const int64_t origin = begin + job->sorting->base;
  for (int64_t place = 0; place < count; place++) {
    const int64_t index = indices[place];
    memcpy(out + place * width, values + index * width, (size_t)width);
    pp_store_bits(position_width, positions, place, (uint64_t)(origin + index));
  }
}

// From a segment's place in the results on. The indices count from that segment's start.
static void write_results(const request *job, pp_bounds bounds, int64_t segment,
                          const int64_t *indices, int64_t count) {
  const int64_t first = job->shortened ? job->shortened[segment] : 0;
  const int64_t begin = pp_segment_start(bounds, segment);
  switch (pp_width(job->out->dtype)) {
  case 1:
    write_results_of(1, job, first, begin, indices, count);
    break;
  case 2:
    write_results_of(2, job, first, begin, indices, count);
    break;
  case 4:
    write_results_of(4, job, first, begin, indices, count);
    break;
  default:
    write_results_of(8, job, first, begin, indices, count);
  }
}

static void choose_in_batch(const request *job, pp_bounds bounds, const pp_short_segments *batch) {
  int64_t ordinals[PP_SHORT_BATCH], order[PP_SHORT_BATCH], kept = batch->count;
  const int64_t k = job->k;
  pp_order_short_segments(batch, &job->sorting->ordering, job->sorting->values->data, ordinals,
                          order);
  if (k < batch->longest) {
    kept = 0;
    for (int64_t place = 0; place < batch->count; place++) {
      order[kept] = order[place];
      kept += batch->before[place] < k;
    }
  }
  write_results(job, bounds, batch->first, order, kept);
}

static void choose_in_run(void *context, const pp_segment_run *run) {
  const request *job = context;
  const pp_sorting *sorting = job->sorting;
  int64_t *best = job->scratch + 2 * run->slot;
  const int64_t longest_short = pp_longest_short_segment();
  pp_short_segments batch;
  for (int64_t segment = run->first; segment < run->end;) {
    if (pp_take_segments_up_to(run->bounds, segment, run->end, longest_short, &batch)) {
      choose_in_batch(job, run->bounds, &batch);
      segment = batch.end;
      continue;
    }
    topk_input all = {sorting->ordering,
                      pp_array_at(sorting->values, pp_segment_start(run->bounds, segment)),
                      pp_segment_length(run->bounds, segment)};
    int64_t k = pp_min(job->k, all.count);
    choose_best(&all, k, best, run->threads);
    write_results(job, run->bounds, segment++, best, k);
  }
}

pp_status pp_cpu_topk(const pp_sorting *sorting, int64_t k, const pp_array *shortened,
                      const pp_array *out, const pp_array *positions, pp_error *error) {
  if (out->length == 0)
    return PP_OK;
  int64_t length = sorting->values->length;
  int64_t words = shortened ? 2 * length : words_needed(length, k);
  void *scratch;
  PP_TRY(pp_allocate((size_t)words * sizeof(int64_t), &scratch, error));
  request job = {sorting, k, shortened ? shortened->data : NULL, out, positions, scratch};
  bool is_one_pass = !shortened && is_filtered(length, k);
  pp_for_sorting_runs(sorting, is_one_pass ? PP_GRAIN_BYTES / pp_width(out->dtype) : PP_SORT_GRAIN,
                      choose_in_run, &job);
  pp_release(scratch);
  return PP_OK;
}

// With threads, each part of the segments is added up before any is written.
typedef struct {
  pp_bounds bounds;
  int64_t k, part_length;
  int64_t *shortened;
} shortening;

static int64_t end_of_part(const shortening *job, int64_t part) {
  return pp_min((part + 1) * job->part_length, job->bounds.count);
}

static void add_up_part(void *context, int64_t part) {
  const shortening job = *(const shortening *)context;
  int64_t total = 0, end = end_of_part(&job, part);
  for (int64_t segment = part * job.part_length; segment < end; segment++)
    total += pp_min(job.k, pp_segment_length(job.bounds, segment));
  job.shortened[end] = total;
}

// The part's first offset is there already.
static void shorten_part(void *context, int64_t part) {
  const shortening job = *(const shortening *)context;
  int64_t segment = part * job.part_length, total = job.shortened[segment];
  for (int64_t end = end_of_part(&job, part); segment < end; segment++) {
    job.shortened[segment] = total;
    total += pp_min(job.k, pp_segment_length(job.bounds, segment));
  }
  if (segment == job.bounds.count)
    job.shortened[segment] = total;
}

pp_status pp_cpu_shorten_segments(pp_bounds bounds, int64_t k, const pp_array *shortened,
                                  pp_error *error) {
  const int threads = pp_threads_for(bounds.count, PP_GRAIN_BYTES / (2 * sizeof(int64_t)));
  const int64_t parts = threads > 1 ? pp_divide_up(bounds.count, PP_CHUNK) : 1;
  shortening job = {bounds, k, threads > 1 ? PP_CHUNK : bounds.count, shortened->data};
  job.shortened[0] = 0;
  pp_pool_run(threads, parts - 1, add_up_part, &job);
  for (int64_t part = 1; part < parts; part++)
    job.shortened[part * PP_CHUNK] += job.shortened[(part - 1) * PP_CHUNK];
  pp_pool_run(threads, parts, shorten_part, &job);
  return PP_OK;
}
