#include "rank/cpu_groups.h"

#include "core/memory.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "trapezoid/trapezoid.h"

// Work counts pairs, and is a double so that no total overflows.
enum { WORK_PER_ROW = 4, WORK_PER_GROUP = 16, LEAST_HEAVY_WORK = 2 * PP_PAIR_GRAIN };
enum { SHARES_PER_THREAD = 8, MOST_SHARES = 256 };
enum { SHORTEST_STRETCH = 64, LONGEST_STRETCH = 1024, STRETCH_WORK = PP_PAIR_GRAIN / 2 };

// Neighbouring groups that one thread takes. They share scratch, which keeps it in the cache.
typedef struct {
  int64_t first_group, longest, first_word;
} share;

typedef struct {
  const pp_group_walk *walk;
  const int64_t *offsets;
  int64_t groups;
  double heavy_from;
  int64_t *scratch;
  int share_count;
  share shares[MOST_SHARES + 1];
} schedule;

static int64_t rows_of(const schedule *plan, int64_t group) {
  return plan->offsets[group + 1] - plan->offsets[group];
}

static double work_of_rows(const schedule *plan, int64_t rows) {
  return (double)pp_trapezoid_area(rows, plan->walk->height) +
         (double)(rows * WORK_PER_ROW + WORK_PER_GROUP);
}

static double work_of(const schedule *plan, int64_t group) {
  return work_of_rows(plan, rows_of(plan, group));
}

// The plan weighs a stretch at once: one group, or several that are light even together. Gives the
// end of the one that starts at `first`.
static int64_t end_of_stretch(const schedule *plan, int64_t first) {
  int64_t end = first + 1;
  for (int64_t groups = SHORTEST_STRETCH; groups <= LONGEST_STRETCH; groups *= 4) {
    const int64_t next = pp_min(first + groups, plan->groups);
    if (work_of_rows(plan, pp_min(plan->offsets[next] - plan->offsets[first], STRETCH_WORK)) >
        STRETCH_WORK)
      break;
    end = next;
  }
  return end;
}

static double work_of_stretch(const schedule *plan, int64_t first, int64_t end) {
  const int64_t groups = end - first, rows = plan->offsets[end] - plan->offsets[first];
  return (double)groups * work_of_rows(plan, groups > 1 ? rows / groups : rows);
}

static bool is_heavy(const schedule *plan, int64_t group) {
  return work_of(plan, group) >= plan->heavy_from;
}

static int threads_for(double work) {
  return pp_threads_for(work < 0x1p62 ? (int64_t)work : INT64_MAX, PP_PAIR_GRAIN);
}

// In whole cache lines.
static int64_t words_for(const schedule *plan, int64_t rows) {
  const int64_t line = PP_CACHE_LINE / sizeof(int64_t);
  return pp_divide_up((rows + PP_SPARE_ROWS) * plan->walk->words, line) * line;
}

// Cuts the light groups into shares of about equal work, and gives the rows of the longest heavy
// one.
static int64_t cut_shares(schedule *plan, double work_per_share) {
  int64_t longest_heavy = 0;
  double work = 0;
  for (int64_t first = 0, end; first < plan->groups; first = end) {
    end = end_of_stretch(plan, first);
    if (is_heavy(plan, first))
      longest_heavy = pp_max(longest_heavy, rows_of(plan, first));
    else
      work += work_of_stretch(plan, first, end);
    bool is_full = work >= work_per_share && plan->share_count + 1 < MOST_SHARES;
    if (is_full || end == plan->groups) {
      plan->shares[++plan->share_count].first_group = end;
      work = 0;
    }
  }
  return longest_heavy;
}

static void measure_share(void *context, int64_t index) {
  schedule *plan = context;
  share *own = plan->shares + index;
  int64_t longest = 0;
  for (int64_t group = own->first_group; group < own[1].first_group; group++)
    if (rows_of(plan, group) > longest && !is_heavy(plan, group))
      longest = rows_of(plan, group);
  own->longest = longest;
}

// Gives the words of scratch that the shares need.
static int64_t place_shares(schedule *plan, int threads) {
  pp_pool_run(threads, plan->share_count, measure_share, plan);
  int64_t words = 0;
  for (share *own = plan->shares; own < plan->shares + plan->share_count; own++) {
    own->first_word = words;
    words += words_for(plan, own->longest);
  }
  return words;
}

static void run_group(const schedule *plan, int64_t group, int threads, int64_t first_word) {
  plan->walk->task(plan->walk->context,
                   &(pp_rank_group){group, plan->offsets[group], rows_of(plan, group), threads,
                                    plan->scratch + first_word});
}

static void run_share(void *context, int64_t index) {
  const schedule *plan = context;
  const share *own = plan->shares + index;
  const pp_group_walk *walk = plan->walk;
  const pp_bounds bounds = {plan->offsets, 0, plan->groups};
  pp_short_segments batch;
  for (int64_t group = own->first_group, end = own[1].first_group; group < end;) {
    if (walk->batch_task &&
        pp_take_segments_up_to(bounds, group, end, walk->longest_short, &batch)) {
      walk->batch_task(walk->context, &batch);
      group = batch.end;
      continue;
    }
    if (!is_heavy(plan, group))
      run_group(plan, group, 1, own->first_word);
    group++;
  }
}

pp_status pp_for_groups(const pp_group_walk *walk, pp_error *error) {
  schedule plan;
  plan.walk = walk;
  plan.offsets = walk->offsets->data;
  plan.groups = walk->offsets->length - 1;
  plan.share_count = 0;
  plan.shares[0].first_group = 0;
  double work = 0;
  for (int64_t first = 0, end; first < plan.groups; first = end) {
    end = end_of_stretch(&plan, first);
    work += work_of_stretch(&plan, first, end);
  }
  int threads = threads_for(work);
  plan.heavy_from = threads > 1 ? fmax(work / (4 * threads), LEAST_HEAVY_WORK) : INFINITY;
  int64_t shares = pp_min(MOST_SHARES, (int64_t)threads * SHARES_PER_THREAD);
  int64_t longest_heavy = cut_shares(&plan, threads > 1 ? work / (double)shares : INFINITY);
  size_t words = (size_t)pp_max(place_shares(&plan, threads), words_for(&plan, longest_heavy));
  void *scratch;
  PP_TRY(pp_allocate(words * sizeof(int64_t), &scratch, error));
  plan.scratch = scratch;
  pp_pool_run(threads, plan.share_count, run_share, &plan);
  for (int64_t group = 0; longest_heavy > 0 && group < plan.groups;
       group = end_of_stretch(&plan, group))
    if (is_heavy(&plan, group))
      run_group(&plan, group, threads_for(work_of(&plan, group)), 0);
  pp_release(scratch);
  return PP_OK;
}

int64_t pp_longest_group(const pp_array *offsets, int64_t limit) {
  const int64_t *offset = offsets->data, groups = offsets->length - 1;
  // Among very many groups, a stretch's rows are a bound that costs less to find than to exceed.
  const int64_t step = groups > PP_CHUNK ? SHORTEST_STRETCH : 1;
  int64_t longest = 0;
  for (int64_t group = 0; group < groups && longest < limit; group += step)
    longest = pp_max(longest, offset[pp_min(group + step, groups)] - offset[group]);
  return pp_min(longest, limit);
}
