// A task takes a group of queries through one part of the rows, and keeps a short list of matches
// for each. A list that fills up is cut to its k best, which also tightens that query's filter.
// Queries go in rounds of a few groups, so the scratch memory does not grow with their number.
#include "embedding/cpu_search.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "sort/cpu_quicksort.h"

PP_KERNELS(pp_nearest_kernels, search, avx512)

// A group's queries stay in the second-level cache, unless they would then be too few for a tile of
// the filter. Its lists are of about this size at most.
enum { GROUP_BYTES = 256 << 10, FULL_TILE = 48, GROUP_LIST_BYTES = 4 << 20 };

// Groups are whole panels on every instruction set.
enum { GROUP_UNIT = 16, MOST_IN_GROUP = 1024 };

// A part scores about k log(rows / k) rows for each query, which costs little beside filtering
// this many times k.
enum { ROWS_PER_MATCH = 1000 };

// More parts than threads, where the rows allow it, so that a late thread holds nothing up.
enum { PARTS_PER_THREAD = 4 };

// In the time that it takes to read a byte, the filter does about this many multiply-adds. Testing
// an estimate costs about as much as so many more columns.
enum { PRODUCTS_PER_BYTE = 2, COLUMNS_PER_TEST = 16 };

enum { LINE_FLOATS = PP_CACHE_LINE / sizeof(float) };

typedef struct {
  int64_t length;
  int64_t worst; // of the k best when it was last cut
} list_state;

typedef struct {
  const pp_nearest *search;
  const pp_nearest_kernels *kernels;
  const pp_array *scores, *positions;
  int threads;
  bool are_in_panels;
  int64_t group_size, groups; // in a round
  int64_t part_size, parts;
  int64_t capacity; // of a list

  // The round's queries.
  int64_t first, count;
  float *scaled;
  double *squares;

  // For each part, and each of the round's queries.
  int64_t *lists;
  list_state *states;
  float *limits;
  pp_passed_rows *passed;

  float *rooms; // for each thread
} searching;

static int threads_for(const pp_nearest *search) {
  const pp_row_shape *shape = &search->table->row;
  const double products = (double)search->query_count * (double)(shape->dim + COLUMNS_PER_TEST);
  const double bytes = (double)search->row_count *
                       ((double)shape->dim * sizeof(float) + products / PRODUCTS_PER_BYTE);
  return pp_threads_for((int64_t)fmin(bytes, 0x1p60), PP_GRAIN_BYTES);
}

static int64_t round_up(int64_t count, int64_t unit) {
  return pp_divide_up(count, unit) * unit;
}

// A panel takes a step for each column of a row, however few its queries. A query on its own takes
// one for each vector and six to add up the lanes, and its steps are slower by half.
static bool are_panels_faster(int64_t dim, int64_t queries, int64_t lanes) {
  return dim < lanes || queries > lanes || 3 * queries * (dim / lanes + 6) > 2 * dim;
}

// Threads share the rows as far as that pays, and beyond that the queries.
static void plan(searching *job) {
  const pp_nearest *search = job->search;
  const int64_t dim = search->table->row.dim, queries = search->query_count, k = search->k;
  const int64_t threads = threads_for(search);
  job->are_in_panels = are_panels_faster(dim, queries, job->kernels->lanes);

  const int64_t long_parts = pp_max(1, search->row_count / (k * ROWS_PER_MATCH));
  job->groups = pp_min(pp_divide_up(threads, long_parts), pp_divide_up(queries, GROUP_UNIT));
  const int64_t least_parts = pp_divide_up(threads, job->groups);
  const int64_t turns = threads > 1 ? pp_min(long_parts / least_parts, PARTS_PER_THREAD) : 1;
  job->part_size =
      round_up(pp_divide_up(search->row_count, least_parts * pp_max(1, turns)), PP_BLOCK_ROWS);
  job->parts = pp_divide_up(search->row_count, job->part_size);
  job->threads = (int)pp_min(threads, job->groups * job->parts);
  job->capacity = pp_min(2 * k, job->part_size + 1);

  const int64_t cached = pp_max(GROUP_BYTES / (dim * (int64_t)sizeof(float)), FULL_TILE);
  const int64_t listed = GROUP_LIST_BYTES / (job->capacity * (int64_t)sizeof(int64_t));
  const int64_t most = pp_max(pp_min(pp_min(cached, listed), MOST_IN_GROUP), GROUP_UNIT);
  const int64_t rounds = pp_divide_up(queries, job->groups * most);
  job->group_size = round_up(pp_divide_up(queries, job->groups * rounds), GROUP_UNIT);
}

static int64_t round_size(const searching *job) {
  return job->groups * job->group_size;
}

static int64_t room_size(const searching *job) {
  const pp_row_shape *shape = &job->search->table->row;
  const int64_t rows = pp_min(job->search->row_count, PP_BLOCK_ROWS);
  return shape->format == PP_ROWS_FLOAT32 ? 0 : round_up(rows * shape->dim, LINE_FLOATS);
}

// Room for `count` items from a block, which is null while its size is being found.
static void *take(char *block, int64_t *used, int64_t count, size_t width) {
  const int64_t start = *used;
  *used += round_up(count * (int64_t)width, PP_CACHE_LINE);
  return block ? block + start : NULL;
}

// Gives the bytes that it takes.
static int64_t lay_out(searching *job, char *block) {
  const int64_t queries = pp_min(round_size(job), job->search->query_count);
  const int64_t padded = job->are_in_panels ? round_up(queries, job->kernels->lanes) : queries;
  const int64_t slots = job->parts * round_size(job);
  int64_t used = 0;
  job->scaled = take(block, &used, padded * job->search->table->row.dim, sizeof *job->scaled);
  job->squares = take(block, &used, queries, sizeof *job->squares);
  job->lists = take(block, &used, queries * job->parts * job->capacity, sizeof *job->lists);
  job->states = take(block, &used, slots, sizeof *job->states);
  job->limits = take(block, &used, slots, sizeof *job->limits);
  job->passed = take(block, &used, slots, sizeof *job->passed);
  job->rooms = take(block, &used, job->threads * room_size(job), sizeof *job->rooms);
  return used;
}

// Here and below, queries count from the round's first.
static const float *query_at(const searching *job, int64_t query) {
  return job->search->queries + (job->first + query) * job->search->table->row.dim;
}

static int64_t *list_of(const searching *job, int64_t query, int64_t part) {
  return job->lists + (query * job->parts + part) * job->capacity;
}

static void scale_queries(void *context, int64_t begin, int64_t end) {
  const searching *job = context;
  const int64_t dim = job->search->table->row.dim;
  const int64_t lanes = job->are_in_panels ? job->kernels->lanes : 1;
  if (end % lanes != 0)
    memset(job->scaled + end / lanes * lanes * dim, 0, (size_t)(lanes * dim) * sizeof(float));
  for (int64_t query = begin; query < end; query++) {
    const float *from = query_at(job, query);
    float *to = job->scaled + query / lanes * lanes * dim + query % lanes;
    job->squares[query] = job->kernels->add_products(from, from, dim);
    const double scale = pp_filter_scale(job->search->metric, job->squares[query]);
    for (int64_t column = 0; column < dim; column++)
      to[column * lanes] = (float)(from[column] * scale);
  }
}

static bool holds_last_kept(const void *context, int64_t begin, int64_t end) {
  const int64_t k = *(const int64_t *)context;
  return begin < k && k <= end;
}

// Moves the `k` best to the front, and the worst of those to their end.
static void keep_best(int64_t *matches, int64_t count, int64_t k, int threads) {
  pp_quickselect(matches, sizeof *matches, count, threads, holds_last_kept, &k);
}

static void add_match(const searching *job, int64_t part, int64_t query, int64_t match) {
  const pp_nearest *search = job->search;
  const int64_t slot = part * round_size(job) + query;
  list_state *state = job->states + slot;
  int64_t *list = list_of(job, query, part);
  list[state->length] = match;
  state->length += match < state->worst;
  if (state->length < job->capacity)
    return;
  keep_best(list, state->length, search->k, 1);
  *state = (list_state){search->k, list[search->k - 1]};
  job->limits[slot] =
      pp_filter_limit(search->metric, pp_filter_slack(search->table->row.dim), job->squares[query],
                      pp_score_of(search->metric, state->worst));
}

// `row_square` is negative until a cosine has needed it.
static float score(const searching *job, int64_t query, const float *row, double *row_square) {
  const pp_search_metric metric = job->search->metric;
  const int64_t dim = job->search->table->row.dim;
  if (metric == PP_METRIC_COSINE && *row_square < 0)
    *row_square = job->kernels->add_products(row, row, dim);
  double sum = 0;
  if (metric == PP_METRIC_L2)
    sum = job->kernels->add_squared_differences(query_at(job, query), row, dim);
  else if (*row_square != 0)
    sum = job->kernels->add_products(query_at(job, query), row, dim);
  return pp_finish_score(metric, sum, job->squares[query], *row_square);
}

// Scores the rows of the block at `start` that passed, and adds them to their queries' lists.
static void score_block(const searching *job, int64_t part, int64_t first_query,
                        const pp_row_block *block, int64_t start, int64_t passed_count) {
  const pp_passed_rows *passed = job->passed + part * round_size(job) + first_query;
  const uint32_t present = (1U << block->count) - 1;
  double row_squares[PP_BLOCK_ROWS];
  for (int r = 0; r < PP_BLOCK_ROWS; r++)
    row_squares[r] = -1;
  for (int64_t nth = 0; nth < passed_count; nth++) {
    const int64_t query = first_query + passed[nth].query;
    for (uint32_t rows = passed[nth].rows & present; rows; rows &= rows - 1) {
      const int r = __builtin_ctz(rows);
      const float found = score(job, query, block->rows[r], row_squares + r);
      add_match(job, part, query, pp_match_of(job->search->metric, found, start + r));
    }
  }
}

// Past the last row, that one is repeated.
static void find_rows(const pp_nearest *search, int64_t start, const void **rows) {
  const pp_table table = *search->table;
  const int64_t *allowed = search->allowed, last = search->row_count - 1;
  for (int r = 0; r < PP_BLOCK_ROWS; r++)
    rows[r] = pp_row_at(&table, pp_searched_row(allowed, pp_min(start + r, last)));
}

static void search_part(void *context, int64_t task, int seat) {
  const searching *job = context;
  const pp_nearest *search = job->search;
  const int64_t part = task % job->parts, first_query = task / job->parts * job->group_size;
  const int64_t slot = part * round_size(job) + first_query;
  for (int64_t at = slot; at < slot + job->group_size; at++) {
    job->states[at] = (list_state){0, INT64_MAX};
    job->limits[at] = NAN;
  }
  const pp_filter_queries queries = {
      job->scaled + first_query * search->table->row.dim, job->limits + slot,
      pp_min(job->group_size, job->count - first_query), job->are_in_panels, search->metric};
  pp_row_block block = {.shape = &search->table->row, .room = job->rooms + seat * room_size(job)};
  const void **ahead = block.stored + PP_BLOCK_ROWS;
  const int64_t end = pp_min((part + 1) * job->part_size, search->row_count);
  find_rows(search, part * job->part_size, ahead);
  for (int64_t start = part * job->part_size; start < end; start += PP_BLOCK_ROWS) {
    block.count = (int)pp_min(end - start, PP_BLOCK_ROWS);
    memcpy(block.stored, ahead, PP_BLOCK_ROWS * sizeof *ahead);
    find_rows(search, start + PP_BLOCK_ROWS, ahead);
    const int64_t passed_count = job->kernels->filter(&block, &queries, job->passed + slot);
    if (passed_count > 0)
      score_block(job, part, first_query, &block, start, passed_count);
  }
}

// A list loses no match until it has k, so a query's lists hold at least that many together.
static void write_results(const searching *job, int64_t query, int threads) {
  const pp_nearest *search = job->search;
  const int64_t k = search->k, first = (job->first + query) * k;
  int64_t *matches = list_of(job, query, 0), count = 0;
  for (int64_t part = 0; part < job->parts; part++) {
    const int64_t length = job->states[part * round_size(job) + query].length;
    memmove(matches + count, list_of(job, query, part), (size_t)length * sizeof *matches);
    count += length;
  }
  if (count > k)
    keep_best(matches, count, k, threads);
  pp_quicksort(matches, sizeof *matches, k, threads);
  float *scores = pp_array_at(job->scores, first);
  void *positions = pp_array_at(job->positions, first);
  const int width = pp_width(job->positions->dtype);
  for (int64_t nth = 0; nth < k; nth++) {
    const int64_t row = pp_searched_row(search->allowed, pp_place_of(matches[nth]));
    scores[nth] = pp_score_of(search->metric, matches[nth]);
    pp_store_bits(width, positions, nth, (uint64_t)(row + search->base));
  }
}

static void write_range(void *context, int64_t begin, int64_t end) {
  for (int64_t query = begin; query < end; query++)
    write_results(context, query, 1);
}

static void run_round(searching *job) {
  const int64_t bytes = job->count * job->search->table->row.dim * (int64_t)sizeof(float);
  pp_for_ranges(pp_threads_for(bytes, PP_GRAIN_BYTES / 4), job->count, GROUP_UNIT, scale_queries,
                job);
  pp_pool_run_seated(job->threads, pp_divide_up(job->count, job->group_size) * job->parts,
                     search_part, job);
  const int threads = pp_threads_for(job->count * job->parts * job->capacity, PP_SORT_GRAIN);
  if (job->count == 1)
    write_results(job, 0, threads);
  else
    pp_for_ranges(threads, job->count, 1, write_range, job);
}

pp_status pp_cpu_embedding_search(const pp_nearest *search, const pp_array *scores,
                                  const pp_array *positions, pp_error *error) {
  searching job = {
      .search = search, .kernels = search_kernels(), .scores = scores, .positions = positions};
  plan(&job);
  void *scratch;
  PP_TRY(pp_allocate((size_t)lay_out(&job, NULL), &scratch, error));
  lay_out(&job, scratch);
  for (; job.first < search->query_count; job.first += job.count) {
    job.count = pp_min(round_size(&job), search->query_count - job.first);
    run_round(&job);
  }
  pp_release(scratch);
  return PP_OK;
}
