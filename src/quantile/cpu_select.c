#include "quantile/cpu_select.h"

#include "sort/cpu_quicksort.h"

typedef struct {
  const pp_selection *all;
  pp_candidates candidates;
  _Atomic bool has_nan;
  _Atomic int64_t skipped;
  int64_t count; // of the segment's elements, less those that are skipped
} selecting;

static void encode_range(void *context, int64_t begin, int64_t end) {
  selecting *job = context;
  const pp_selection *all = job->all;
  char *keys = job->candidates.keys + begin * all->key_width;
  if (!all->kernels->encode(job->candidates.elements + begin * all->width, keys, end - begin))
    return;
  if (all->skips_nans)
    job->skipped += all->kernels->sink_nans(keys, end - begin);
  else
    job->has_nan = true;
}

static pp_rank_pair ranks_among(const selecting *job, int target) {
  pp_rank_pair ranks = pp_ranks_of(job->all->targets[target].q, job->count);
  ranks.lower -= job->candidates.first_rank;
  ranks.upper -= job->candidates.first_rank;
  return ranks;
}

static bool holds_a_rank(const void *context, int64_t begin, int64_t end) {
  const selecting *job = context;
  int low = 0, high = job->all->target_count - 1;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (ranks_among(job, middle).upper < begin)
      low = middle + 1;
    else
      high = middle;
  }
  const pp_rank_pair ranks = ranks_among(job, low);
  return ranks.upper >= begin && ranks.lower < end;
}

bool pp_select_quantiles(const pp_selection *selection, pp_candidates candidates) {
  selecting job = {.all = selection, .candidates = candidates};
  const int threads = (int)pp_min(selection->threads, pp_divide_up(candidates.count, PP_CHUNK));
  pp_for_ranges(threads, candidates.count, PP_CHUNK, encode_range, &job);
  job.count = selection->count - job.skipped;
  if (job.has_nan || job.count == 0)
    return false;
  pp_quickselect(candidates.keys, selection->key_width, candidates.count, threads, holds_a_rank,
                 &job);
  for (int nth = 0; nth < selection->target_count; nth++) {
    const pp_rank_pair ranks = ranks_among(&job, nth);
    selection->targets[nth].results[selection->segment] =
        pp_interpolate(selection->kernels->value_of(candidates.keys, ranks.lower),
                       selection->kernels->value_of(candidates.keys, ranks.upper), ranks.fraction);
  }
  return true;
}
