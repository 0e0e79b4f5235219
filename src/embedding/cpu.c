// Indices become the addresses of rows a window at a time, and are checked on the way. So the
// kernels read only what is in a table, and nothing is allocated.
#include "embedding/cpu.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "gather/cpu.h"
#include "threading/threading.h"

// Finding and reaching a row costs about as much as reading this many bytes of it.
enum { BYTES_PER_JUMP = 64 };

// A table up to this size is likely to be in the cache.
enum { CACHED_TABLE_BYTES = 1 << 20 };

enum { WINDOW_ROWS = PP_BATCH - PP_MOST_ROWS_AHEAD, BAGS_AT_ONCE = 32 };

PP_KERNELS(pp_embedding_kernels, embedding, avx512)
PP_KERNELS(pp_pooling_kernels, pooling, avx512)

// A row that would not fill the widest vector gets narrower ones.
#define KERNELS_FOR(shape, family)                                                                 \
  ((shape)->dim >= family##_kernels()->lanes ? family##_kernels()                                  \
                                             : PP_IN_USE(((const pp_##family##_kernels *const[]){  \
                                                   PP_EACH_ISA(PP_ADDRESS_ONE, , family, avx2)})))

pp_status pp_cpu_check_bags(const pp_array *offsets, int64_t end, bool *are_right,
                            pp_error *error) {
  int64_t before = 0;
  bool rises = offsets->length > 0 && pp_load_position(offsets->dtype, offsets->data, 0) == 0;
  for (int64_t at = 0; at < offsets->length && rises; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, offsets->length - at);
    pp_batch room;
    const int64_t *offset = pp_read_positions(offsets, at, count, &room);
    for (int64_t i = 0; i < count; before = offset[i++])
      rises &= offset[i] >= before;
  }
  *are_right = rises && before == end;
  return PP_OK;
}

// The rows of indices `begin` to `end`, and `spare` more addresses to prefetch.
typedef struct {
  const uint8_t *rows[PP_BATCH];
  int64_t begin, end, spare;
} window;

// Among `count` indices, which may have changed since one was found to be at fault.
static int64_t first_at_fault(const pp_table *table, const pp_row_picks *picks, int64_t begin,
                              int64_t count) {
  const pp_addressing addressing = {table->rows, picks->base, picks->skips_none};
  int64_t at = begin;
  for (; at < begin + count - 1; at++) {
    const int64_t position = pp_load_position(picks->indices->dtype, picks->indices->data, at);
    if (position < pp_lowest_position(&addressing) || position > pp_highest_position(&addressing))
      break;
  }
  return at;
}

// Moves the window on, but not beyond `limit`. Gives its indices, with those that it looks ahead
// to.
static inline int64_t move_window(window *found, int64_t limit) {
  found->begin = found->end;
  found->end = pp_min(found->begin + WINDOW_ROWS, limit);
  const int64_t count = pp_min(PP_BATCH, limit - found->begin);
  found->spare = pp_min(count, PP_MOST_ROWS_AHEAD);
  return count;
}

static inline pp_row_positions read_positions(const pp_table *table, const pp_row_picks *picks,
                                              int64_t begin, int64_t count, pp_batch *room) {
  const pp_array *indices = picks->indices;
  const bool are_int32 = indices->dtype == PP_INT32 && table->row.bytes <= UINT32_MAX;
  // The highest uint64 has the bits of -1, but is not none.
  const bool allows_none = picks->skips_none && (picks->base > 0 || indices->dtype != PP_UINT64);
  const void *positions = are_int32 || indices->dtype == PP_INT64
                              ? pp_array_at(indices, begin)
                              : (const void *)pp_read_positions(indices, begin, count, room);
  return (pp_row_positions){positions, are_int32, count, picks->base, allows_none};
}

// `count` rows have been found, and kernels will read the first `used`.
static inline void prepare_prefetches(window *found, const pp_table *table, int64_t count,
                                      int64_t used, bool fetches_first) {
  const uint8_t *any_row = table->array.data;
  for (int64_t i = count, end = used + found->spare; i < end; i++)
    found->rows[i] = any_row;
  // No kernel asks for the first rows ahead.
  if (fetches_first && table->rows * table->row.bytes > CACHED_TABLE_BYTES)
    for (int64_t i = 0, end = pp_min(count, pp_rows_ahead(table->row.bytes)); i < end; i++)
      pp_prefetch_row(found->rows[i], table->row.bytes);
}

static int64_t cost_of_rows(const pp_table *table, int64_t rows_read) {
  return rows_read * pp_min(table->row.bytes + BYTES_PER_JUMP, PP_GRAIN_BYTES);
}

static int threads_for_cost(int64_t reading, const pp_array *out) {
  return pp_threads_for(reading + (int64_t)pp_array_bytes(out), PP_GRAIN_BYTES);
}

typedef struct {
  const pp_table_batch *batch;
  const pp_bags *bags;
  int64_t bags_per_table;
  float *out;
  _Atomic int64_t invalid;
} pooling;

// A window as bags read it: its nones are left out.
typedef struct {
  _Alignas(PP_CACHE_LINE) window found;
  bool has_nones;
  pp_row_marks marks;   // only where there are nones
  const float *weights; // or null
  float weight_room[PP_BATCH];
} bag_window;

// Those of the window's rows that come before its index `at`.
static inline int64_t rows_before(const bag_window *own, int64_t at) {
  if (!own->has_nones)
    return at;
  const uint32_t earlier = own->marks.words[at / 32] & ((UINT32_C(1) << at % 32) - 1);
  return own->marks.before[at / 32] + (uint32_t)__builtin_popcount(earlier);
}

// False for a bad index, which the job notes.
static bool advance_bags(bag_window *own, pooling *job, const pp_table *table, int64_t limit) {
  const pp_embedding_kernels *kernels = embedding_kernels();
  const pp_bags *bags = job->bags;
  window *found = &own->found;
  const bool is_first = found->begin == found->end;
  const int64_t count = move_window(found, limit), length = found->end - found->begin;
  pp_batch room;
  pp_row_positions kept = read_positions(table, &bags->picks, found->begin, count, &room);
  if (kept.allows_none)
    kept.count = kernels->mark_rows(&kept, &own->marks);
  kept.allows_none = false;
  own->has_nones = kept.count < count;
  if (own->has_nones) {
    kernels->keep_marked(&own->marks, kept.positions, count, kept.are_int32 ? 4 : 8, &room);
    kept.positions = &room;
  }
  if (!kernels->find_rows(table, &kept, found->rows)) {
    pp_note_invalid(&job->invalid, first_at_fault(table, &bags->picks, found->begin, count));
    return false;
  }
  prepare_prefetches(found, table, kept.count, rows_before(own, length), is_first);
  if (bags->weights)
    own->weights = pp_read_floats(bags->weights, found->begin, length, own->weight_room);
  if (bags->weights && own->has_nones) {
    kernels->keep_marked(&own->marks, own->weights, length, sizeof(float), own->weight_room);
    own->weights = own->weight_room;
  }
  return true;
}

// Makes the means of the run's whole bags, and the zeros of those with no rows. `counted` is the
// rows that a bag had in earlier runs; the same is given for the next.
static int64_t finish_bags(pp_pool_mode mode, const pp_row_shape *shape, const pp_bag_run *run,
                           const int64_t *bounds, int64_t whole_bags, int64_t counted) {
  for (int64_t bag = 0; bag < whole_bags; bag++, counted = 0) {
    counted += bounds[bag + 1] - bounds[bag];
    if (mode == PP_POOL_MEAN || counted == 0)
      KERNELS_FOR(shape, pooling)->divide(counted, shape->dim, run->out + bag * run->stride);
  }
  return counted + bounds[run->count] - bounds[whole_bags];
}

// Bags `begin` to `end` of one table. A bag that crosses windows is pooled a piece at a time.
static void pool_bags(pooling *job, int64_t table_index, int64_t begin, int64_t end) {
  const pp_table *table = &job->batch->tables[table_index];
  const pp_bags *bags = job->bags;
  const pp_dtype dtype = bags->offsets->dtype;
  const void *offsets = pp_array_at(bags->offsets, table_index * job->bags_per_table);
  const bool counts_indices = bags->mode == PP_POOL_MEAN && bags->counts_skipped;
  int64_t at = pp_load_position(dtype, offsets, begin),
          limit = pp_load_position(dtype, offsets, end);
  bag_window own;
  const window *found = &own.found;
  own.found.begin = own.found.end = at;
  own.found.spare = 0;
  own.has_nones = false;
  own.weights = NULL;
  int64_t index_bounds[BAGS_AT_ONCE + 1], row_bounds[BAGS_AT_ONCE + 1], counted = 0;
  const uintptr_t alignment = (uintptr_t)table->array.data | (uintptr_t)table->row.bytes;
  pp_bag_run run = {.rows = found->rows,
                    .are_whole_lines = alignment % PP_CACHE_LINE == 0,
                    .stride = job->batch->width,
                    .index_width = pp_width(bags->picks.indices->dtype)};
  for (int64_t bag = begin; bag < end;) {
    if (at == found->end && at < limit && !advance_bags(&own, job, table, limit))
      return;
    const int64_t first = found->begin, last = found->end, most = pp_min(BAGS_AT_ONCE, end - bag);
    int64_t count = 0, stop = at;
    index_bounds[0] = at - first;
    while (count < most && stop <= last) {
      stop = pp_load_position(dtype, offsets, bag + ++count);
      at = pp_max(at, pp_min(stop, last));
      index_bounds[count] = at - first;
    }
    for (int64_t nth = 0; own.has_nones && nth <= count; nth++)
      row_bounds[nth] = rows_before(&own, index_bounds[nth]);
    run.spare = found->spare;
    run.bounds = own.has_nones ? row_bounds : index_bounds;
    run.count = count;
    run.weights = own.weights;
    run.later_indices =
        first + PP_BATCH < limit ? pp_array_at(bags->picks.indices, first + PP_BATCH) : NULL;
    run.out = job->out + bag * run.stride + table->column;
    KERNELS_FOR(&table->row, pooling)->pool(&table->row, &run, bags->mode);
    run.resumes = stop > last && last < limit;
    if (bags->mode != PP_POOL_SUM)
      counted =
          finish_bags(bags->mode, &table->row, &run, counts_indices ? index_bounds : run.bounds,
                      count - run.resumes, counted);
    bag += count - run.resumes;
  }
}

static void pool_table(void *context, int64_t table_index) {
  pooling *job = context;
  pool_bags(job, table_index, 0, job->bags_per_table);
}

// Here and below, bags are counted through all the tables.
static int64_t start_of_bag(const pooling *job, int64_t bag) {
  return pp_load_position(job->bags->offsets->dtype, job->bags->offsets->data, bag);
}

// Each bag is a step, and so is each of its indices. Ranges of steps are even however the bags
// vary.
static int64_t first_bag_from(const pooling *job, int64_t step) {
  int64_t low = 0, high = job->bags->offsets->length - 1;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (middle + start_of_bag(job, middle) < step)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void pool_steps(void *context, int64_t first_step, int64_t end_step) {
  pooling *job = context;
  int64_t each = job->bags_per_table, end = first_bag_from(job, end_step);
  for (int64_t bag = first_bag_from(job, first_step); bag < end;) {
    int64_t table = bag / each, stop = pp_min(end, (table + 1) * each);
    pool_bags(job, table, bag - table * each, stop - table * each);
    bag = stop;
  }
}

static void share_bags(pooling *job, const pp_array *out) {
  const pp_table_batch *batch = job->batch;
  int64_t reading = 0, each = job->bags_per_table;
  for (int64_t t = 0; t < batch->table_count; t++)
    reading += cost_of_rows(&batch->tables[t],
                            start_of_bag(job, (t + 1) * each) - start_of_bag(job, t * each));
  int threads = threads_for_cost(reading, out);
  int64_t steps = each * batch->table_count + job->bags->picks.indices->length;
  if (threads > 1)
    pp_for_ranges(threads, steps, 1, pool_steps, job);
  else
    for (int64_t t = 0; t < batch->table_count; t++)
      pool_table(job, t);
}

pp_status pp_cpu_embedding_lookup(const pp_table_batch *batch, const pp_bags *bags,
                                  const pp_array *out, int64_t *invalid, pp_error *error) {
  pooling job = {batch, bags, out->length / batch->width, out->data, PP_ALL_VALID};
  if (batch->tables_per_thread == 0) {
    share_bags(&job, out);
  } else {
    int64_t threads =
        pp_calculate_num_threads(batch->table_count, pp_max_threads(), batch->tables_per_thread);
    pp_pool_run((int)threads, batch->table_count, pool_table, &job);
  }
  *invalid = job.invalid;
  return PP_OK;
}

// Work with one result for each index: its row, or with a query their dot product.
typedef struct {
  const pp_table *table;
  const pp_row_picks *picks;
  const float *query;
  float *out;
  _Atomic int64_t invalid;
} row_job;

// False for a bad index, which the job notes.
static bool advance_rows(window *found, row_job *job, int64_t limit) {
  const pp_table *table = job->table;
  // The hardware foresees rows that come in order.
  const bool fetches_first = found->begin == found->end && job->picks->indices;
  const int64_t count = move_window(found, limit);
  if (job->picks->indices) {
    pp_batch room;
    const pp_row_positions positions =
        read_positions(table, job->picks, found->begin, count, &room);
    if (!embedding_kernels()->find_rows(table, &positions, found->rows)) {
      pp_note_invalid(&job->invalid, first_at_fault(table, job->picks, found->begin, count));
      return false;
    }
  } else {
    const uint8_t *row = pp_row_at(table, found->begin);
    for (int64_t i = 0, bytes = table->row.bytes; i < count; i++, row += bytes)
      found->rows[i] = row;
  }
  prepare_prefetches(found, table, count, found->end - found->begin, fetches_first);
  return true;
}

static void read_rows(void *context, int64_t begin, int64_t end) {
  row_job *job = context;
  const pp_row_shape *shape = &job->table->row;
  _Alignas(PP_CACHE_LINE) window found;
  found.begin = found.end = begin;
  while (found.end < end && advance_rows(&found, job, end)) {
    pp_row_run run = {found.rows, found.end - found.begin, found.spare};
    if (job->query)
      KERNELS_FOR(shape, embedding)->dot(shape, &run, job->query, job->out + found.begin);
    else
      KERNELS_FOR(shape, embedding)->gather(shape, &run, job->out + found.begin * shape->dim);
  }
}

static int64_t run_row_job(row_job *job, int64_t count, const pp_array *out) {
  pp_for_ranges(threads_for_cost(cost_of_rows(job->table, count), out), count, 1, read_rows, job);
  return job->invalid;
}

pp_status pp_cpu_embedding_gather(const pp_table *table, const pp_row_picks *picks,
                                  const pp_array *out, int64_t *invalid, pp_error *error) {
  row_job job = {table, picks, NULL, out->data, PP_ALL_VALID};
  *invalid = run_row_job(&job, picks->indices->length, out);
  return PP_OK;
}

pp_status pp_cpu_embedding_dot(const pp_table *table, const pp_row_picks *picks,
                               const pp_array *query, const pp_array *out, int64_t *invalid,
                               pp_error *error) {
  row_job job = {table, picks, query->data, out->data, PP_ALL_VALID};
  *invalid = run_row_job(&job, out->length, out);
  return PP_OK;
}
