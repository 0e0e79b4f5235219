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

enum { WINDOW_ROWS = PP_BATCH - PP_ROWS_AHEAD };

PP_KERNELS(pp_embedding_kernels, embedding, avx2)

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

// The rows of indices `begin` to `end`.
typedef struct {
  int64_t begin, end;
  const uint8_t *rows[PP_BATCH];
} window;

// Of the window's `count` indices, which may have changed since their rows were found.
static int64_t first_at_fault(const window *found, int64_t count, const pp_row_picks *picks) {
  int64_t at = found->begin;
  for (; at < found->begin + count - 1; at++) {
    bool is_none =
        pp_load_position(picks->indices->dtype, picks->indices->data, at) == picks->base - 1;
    if (!found->rows[at - found->begin] && !(is_none && picks->skips_none))
      break;
  }
  return at;
}

// Moves the window on, but not beyond `limit`. False for a bad index, which `invalid` notes.
static bool advance(window *found, const pp_table *table, const pp_row_picks *picks, int64_t limit,
                    _Atomic int64_t *invalid) {
  found->begin = found->end;
  found->end = pp_min(found->begin + WINDOW_ROWS, limit);
  int64_t count = pp_min(PP_BATCH, limit - found->begin);
  for (int64_t i = count; i < found->end - found->begin + PP_ROWS_AHEAD; i++)
    found->rows[i] = table->array.data;
  if (!picks->indices) {
    for (int64_t i = 0; i < count; i++)
      found->rows[i] = pp_row_at(table, found->begin + i);
    return true;
  }
  const pp_array *indices = picks->indices;
  bool are_int32 = indices->dtype == PP_INT32 && table->row.bytes <= UINT32_MAX;
  // The highest uint64 has the bits of -1, but is not none.
  bool allows_none = picks->skips_none && (picks->base > 0 || indices->dtype != PP_UINT64);
  pp_row_positions positions = {pp_array_at(indices, found->begin), are_int32, count, picks->base,
                                allows_none};
  pp_batch room;
  if (!are_int32)
    positions.positions = pp_read_positions(indices, found->begin, count, &room);
  if (embedding_kernels()->find_rows(table, &positions, found->rows))
    return true;
  pp_note_invalid(invalid, first_at_fault(found, count, picks));
  return false;
}

// Asks for as many of the next window's indices as are being used of this one's.
static inline void fetch_ahead(const pp_array *indices, int64_t at, int64_t count) {
  const int64_t width = pp_width(indices->dtype);
  const uintptr_t first = (uintptr_t)indices->data + (uintptr_t)((at + PP_BATCH) * width);
  for (uintptr_t byte = 0; byte < (uintptr_t)(count * width); byte += PP_CACHE_LINE)
    __builtin_prefetch((const void *)(first + byte)); // NOLINT(performance-no-int-to-ptr)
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

// Bags `begin` to `end` of one table. A bag that crosses windows is pooled a piece at a time.
static void pool_bags(pooling *job, int64_t table_index, int64_t begin, int64_t end) {
  const pp_embedding_kernels *kernels = embedding_kernels();
  const pp_table *table = &job->batch->tables[table_index];
  const pp_bags *bags = job->bags;
  const pp_dtype dtype = bags->offsets->dtype;
  const void *offsets = pp_array_at(bags->offsets, table_index * job->bags_per_table);
  int64_t at = pp_load_position(dtype, offsets, begin),
          limit = pp_load_position(dtype, offsets, end);
  window found;
  found.begin = found.end = at;
  float weight_room[PP_BATCH];
  const float *weights = NULL;
  for (int64_t bag = begin; bag < end; bag++) {
    float *out = job->out + bag * job->batch->width + table->column;
    int64_t start = at, stop = pp_load_position(dtype, offsets, bag + 1), pooled = 0;
    while (at < stop) {
      if (at == found.end) {
        if (!advance(&found, table, &bags->picks, limit, &job->invalid))
          return;
        if (bags->weights)
          weights = pp_read_floats(bags->weights, at, found.end - at, weight_room);
      }
      pp_row_run run = {found.rows + (at - found.begin),
                        weights ? weights + (at - found.begin) : NULL,
                        pp_min(stop, found.end) - at};
      fetch_ahead(bags->picks.indices, at, run.count);
      pooled += kernels->pool(&table->row, &run, bags->mode, at > start, out);
      at += run.count;
    }
    bool is_mean = bags->mode == PP_POOL_MEAN;
    if (is_mean || pooled == 0)
      kernels->finish(bags->mode, is_mean && bags->counts_skipped ? stop - start : pooled,
                      table->row.dim, out);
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

static void read_rows(void *context, int64_t begin, int64_t end) {
  row_job *job = context;
  const pp_row_shape *shape = &job->table->row;
  window found;
  found.end = begin;
  while (found.end < end && advance(&found, job->table, job->picks, end, &job->invalid)) {
    pp_row_run run = {found.rows, NULL, found.end - found.begin};
    if (job->query)
      embedding_kernels()->dot(shape, &run, job->query, job->out + found.begin);
    else
      embedding_kernels()->gather(shape, &run, job->out + found.begin * shape->dim);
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
