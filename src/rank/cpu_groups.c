#include "rank/cpu_groups.h"

#include "core/memory.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "trapezoid/trapezoid.h"

// Work counts pairs, and is a double so that no total overflows.
enum { WORK_PER_ROW = 4, WORK_PER_GROUP = 16, LEAST_HEAVY_WORK = 2 * PP_PAIR_GRAIN };
enum { SHARES_PER_THREAD = 8, MOST_SHARES = 256 };

// Neighbouring groups that one thread takes. They share scratch, which keeps it in the cache.
typedef struct {
  int64_t first_group, first_word;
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

static double work_of(const schedule *plan, int64_t group) {
  int64_t rows = rows_of(plan, group);
  return (double)pp_trapezoid_area(rows, plan->walk->height) +
         (double)(rows * WORK_PER_ROW + WORK_PER_GROUP);
}

static int threads_for(double work) {
  return pp_threads_for(work < 0x1p62 ? (int64_t)work : INT64_MAX, PP_PAIR_GRAIN);
}

// In whole cache lines.
static int64_t words_for(const schedule *plan, int64_t rows) {
  const int64_t line = PP_CACHE_LINE / sizeof(int64_t);
  return pp_divide_up((rows + PP_SPARE_ROWS) * plan->walk->words, line) * line;
}

// Cuts the light groups into shares of about equal work, and gives the words of scratch needed.
static int64_t cut_shares(schedule *plan, double work_per_share) {
  int64_t words = 0, longest = 0, longest_heavy = 0;
  double work = 0;
  for (int64_t group = 0; group < plan->groups; group++) {
    double own = work_of(plan, group);
    if (own >= plan->heavy_from) {
      longest_heavy = pp_max(longest_heavy, rows_of(plan, group));
    } else {
      longest = pp_max(longest, rows_of(plan, group));
      work += own;
    }
    bool is_full = work >= work_per_share && plan->share_count + 1 < MOST_SHARES;
    if (is_full || group + 1 == plan->groups) {
      words += words_for(plan, longest);
      plan->shares[++plan->share_count] = (share){group + 1, words};
      work = 0, longest = 0;
    }
  }
  return pp_max(words, words_for(plan, longest_heavy));
}

static void run_group(const schedule *plan, int64_t group, int threads, int64_t first_word) {
  plan->walk->task(plan->walk->context,
                   &(pp_rank_group){group, plan->offsets[group], rows_of(plan, group), threads,
                                    plan->scratch + first_word});
}

static void run_share(void *context, int64_t index) {
  const schedule *plan = context;
  const share *own = plan->shares + index;
  for (int64_t group = own->first_group; group < own[1].first_group; group++)
    if (work_of(plan, group) < plan->heavy_from)
      run_group(plan, group, 1, own->first_word);
}

pp_status pp_for_groups(const pp_group_walk *walk, pp_error *error) {
  schedule plan;
  plan.walk = walk;
  plan.offsets = walk->offsets->data;
  plan.groups = walk->offsets->length - 1;
  plan.share_count = 0;
  plan.shares[0] = (share){0, 0};
  double work = 0;
  for (int64_t group = 0; group < plan.groups; group++)
    work += work_of(&plan, group);
  int threads = threads_for(work);
  plan.heavy_from = threads > 1 ? fmax(work / (4 * threads), LEAST_HEAVY_WORK) : INFINITY;
  int64_t shares = threads > 1 ? pp_min(MOST_SHARES, (int64_t)threads * SHARES_PER_THREAD) : 1;
  size_t words = (size_t)cut_shares(&plan, work / (double)shares);
  void *scratch;
  PP_TRY(pp_allocate(words * sizeof(int64_t), &scratch, error));
  plan.scratch = scratch;
  pp_pool_run(threads, plan.share_count, run_share, &plan);
  for (int64_t group = 0; threads > 1 && group < plan.groups; group++)
    if (work_of(&plan, group) >= plan.heavy_from)
      run_group(&plan, group, threads_for(work_of(&plan, group)), 0);
  pp_release(scratch);
  return PP_OK;
}

int64_t pp_longest_group(const pp_array *offsets) {
  const int64_t *offset = offsets->data;
  int64_t longest = 0;
  for (int64_t group = 1; group < offsets->length; group++)
    longest = pp_max(longest, offset[group] - offset[group - 1]);
  return longest;
}
