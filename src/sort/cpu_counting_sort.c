// Each thread tallies a slice in a table of its own. The tables are added up in blocks of ranks,
// whose totals then say where each range of the result starts among the ranks.
#include "sort/cpu_counting_sort.h"

#include "cpu/pool.h"
#include "cpu/threading.h"

enum { MOST_BLOCKS = 256, BLOCK_RANKS = 256 };

typedef struct {
  const pp_ordering *ordering;
  const pp_ordering_kernels *kernels;
  const char *from;
  void *to;
  int64_t count, ranks;
  pp_tally *tables;
  int table_count;
  int64_t totals[MOST_BLOCKS];
} counting;

static void tally_slice(void *context, int64_t slice) {
  const counting *job = context;
  const int64_t length = job->count / job->table_count, first = slice * length;
  job->kernels->tally(job->ordering, job->from + first * pp_width(job->ordering->dtype),
                      slice + 1 < job->table_count ? length : job->count - first,
                      job->tables + slice * job->ranks);
}

static void total_blocks(void *context, int64_t begin, int64_t end) {
  counting *job = context;
  for (int block = (int)begin; block < end; block++)
    job->totals[block] = job->kernels->total(job->ordering, job->tables, job->table_count,
                                             block * BLOCK_RANKS, (block + 1) * BLOCK_RANKS);
}

static void fill_range(void *context, int64_t begin, int64_t end) {
  const counting *job = context;
  int block = 0;
  int64_t place = 0;
  while (begin > 0 && place + job->totals[block] <= begin)
    place += job->totals[block++];
  job->kernels->repeat(job->ordering, job->tables, block * BLOCK_RANKS, place, job->to, begin, end);
}

void pp_counting_sort(const pp_ordering *ordering, const void *from, void *to, int64_t count,
                      pp_tally *tables, int threads) {
  counting job = {.ordering = ordering,
                  .kernels = pp_ordering_kernels_for(ordering),
                  .from = from,
                  .to = to,
                  .count = count,
                  .ranks = pp_width(ordering->dtype) == 1 ? 1 << 8 : 1 << 16,
                  .tables = tables,
                  .table_count = threads};
  pp_pool_run(threads, threads, tally_slice, &job);
  if (threads > 1)
    pp_for_ranges(threads, job.ranks / BLOCK_RANKS, 1, total_blocks, &job);
  job.kernels->move_zeros(ordering, from, to, count, tables);
  pp_for_ranges(threads, count, PP_CHUNK, fill_range, &job);
}
