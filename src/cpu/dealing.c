// Rows go in rounds, which bounds the memory. In a round, each slice of the rows gets a counting
// sort by part, and then each part collects its run from every slice. For two threads it is
// quicker that each reads all rows, and picks out its own.
#include "cpu/dealing.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/prefetch.h"
#include "cpu/threading.h"

enum { DEALING_GRAIN = 1 << 16, SLICE_ROWS = 1 << 14, SLICES_PER_THREAD = 2 };
enum { ROWS_PER_LINE = PP_CACHE_LINE / sizeof(uint64_t) };

// There are enough parts to share out evenly, and for each to stay in a near cache while it is
// taken. A round should be long enough to come to each of its lines several times.
enum { MOST_PARTS = 256, PARTS_PER_THREAD = 4, PART_BYTES = 512 << 10, BYTES_PER_ROW_OF_ROUND = 8 };
enum { MOST_ROUND_ROWS = 1 << 21, FEWEST_ROUNDS = 2 };

// Dealing a row costs about as much as one update of a table in main memory, or as many updates of
// one in a near cache. So the smaller the table, the more threads it takes to gain.
enum { FAR_BYTES = 12 << 20, NEAR_BYTES = 512 << 10, MIDDLE_THREADS = 8 };

// A part has stripes of the table. Narrower ones would take cache lines from each other, and the
// widest cover all sets of a second-level cache.
enum { LEAST_STRIPE_BYTES = 128, MOST_STRIPE_BYTES = 128 << 10 };

PP_KERNELS(pp_dealing_kernels, dealing, avx2)

typedef struct {
  uint16_t starts[MOST_PARTS + 1];
} runs;

typedef struct {
  pp_dealing_plan plan;
  const pp_dealing *dealing;
  int64_t slice_rows;
  int64_t first, slices; // of this round
  runs *runs_of;         // each slice
  uint64_t *words;
  char *values;
} dealer;

pp_dealing_plan pp_plan_dealing(int64_t rows, int64_t entries, int entry_bytes) {
  const int64_t bytes = entries * entry_bytes;
  const int threads = (int)pp_min(pp_min(pp_threads_for(rows, DEALING_GRAIN), MOST_PARTS),
                                  bytes / LEAST_STRIPE_BYTES);
  const bool is_far = pp_threads_for(bytes, FAR_BYTES / 2) > 1;
  if (threads < (is_far ? 2 : bytes >= NEAR_BYTES ? MIDDLE_THREADS : PP_THREADS_TO_DEAL_IN_CACHE))
    return (pp_dealing_plan){.threads = 1};
  int parts = 2;
  while (threads > 2 && parts < MOST_PARTS &&
         parts < pp_max((int64_t)threads * PARTS_PER_THREAD, bytes / PART_BYTES))
    parts *= 2;
  const int64_t stripe = pp_min(pp_max(bytes / parts / 4, LEAST_STRIPE_BYTES), MOST_STRIPE_BYTES);
  const int shift = 63 - __builtin_clzll((uint64_t)pp_max(1, stripe / entry_bytes));
  return (pp_dealing_plan){rows, bytes, threads, parts, shift};
}

void pp_number_rows(int64_t first, int64_t count, int64_t *indices) {
  dealing_kernels()->number_rows(first, count, indices);
}

typedef struct {
  _Alignas(PP_CACHE_LINE) uint64_t for_reader[2 * PP_DEALT_BATCH];
  int64_t indices[PP_DEALT_BATCH];
} reading_room;

typedef struct {
  _Alignas(PP_CACHE_LINE) uint64_t words[PP_DEALT_BATCH];
  char values[PP_DEALT_BATCH * sizeof(uint64_t)];
} hand;

static pp_dealt_rows read_batch(const pp_dealing *dealing, int64_t first, int64_t end,
                                bool needs_places, reading_room *room) {
  pp_dealt_rows rows = dealing->read(dealing->context, first, pp_min(PP_DEALT_BATCH, end - first),
                                     needs_places, room->for_reader);
  if (!rows.values && dealing->value_bytes > 0) {
    pp_number_rows(first, rows.count, room->indices);
    rows.values = room->indices;
  }
  return rows;
}

static void take_half(void *context, int64_t half) {
  const dealer *job = context;
  const pp_dealing *dealing = job->dealing;
  const uint64_t bit = UINT64_C(1) << job->plan.shift;
  reading_room room;
  hand own;
  for (int64_t first = 0; first < job->plan.rows; first += PP_DEALT_BATCH) {
    const int64_t kept =
        dealing_kernels()->pick(read_batch(dealing, first, job->plan.rows, true, &room),
                                dealing->value_bytes, bit, half ? bit : 0, own.words, own.values);
    if (kept > 0)
      dealing->take(dealing->context, (int)half,
                    (pp_dealt_rows){own.words, own.values, kept, NULL});
  }
}

static void count_parts(const dealer *job, pp_dealt_rows rows, uint8_t *restrict parts,
                        uint32_t *restrict counts) {
  const uint64_t last_part = (uint64_t)job->plan.parts - 1;
  const int shift = job->plan.shift;
  const int64_t value_bytes = job->dealing->value_bytes;
  for (int64_t first = 0; first < rows.count; first += ROWS_PER_LINE) {
    pp_prefetch_line(rows.words + first, PP_DEALT_BATCH * sizeof *rows.words);
    pp_prefetch_line(rows.values, (first + PP_DEALT_BATCH) * value_bytes);
    const int64_t count = pp_min(ROWS_PER_LINE, rows.count - first);
#pragma GCC unroll 8
    for (int64_t at = first; at < first + count; at++)
      counts[parts[at] = (uint8_t)(rows.places[at] >> shift & last_part)]++;
  }
}

PP_ALWAYS_INLINE void place_as(int64_t bytes, pp_dealt_rows rows, const uint8_t *parts,
                               uint32_t *restrict next, uint64_t *words, char *values) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < rows.count; at++) {
    const int64_t spot = next[parts[at]]++;
    pp_prefetch_line(words + spot, PP_CACHE_LINE);
    words[spot] = rows.words[at];
    if (bytes > 0) {
      pp_prefetch_line(values + spot * bytes, PP_CACHE_LINE);
      memcpy(values + spot * bytes, (const char *)rows.values + at * bytes, (size_t)bytes);
    }
  }
}

static void place(int bytes, pp_dealt_rows rows, const uint8_t *parts, uint32_t *next,
                  uint64_t *words, char *values) {
  if (bytes == 8)
    place_as(8, rows, parts, next, words, values);
  else if (bytes == 4)
    place_as(4, rows, parts, next, words, values);
  else if (bytes == 2)
    place_as(2, rows, parts, next, words, values);
  else if (bytes == 1)
    place_as(1, rows, parts, next, words, values);
  else
    place_as(0, rows, parts, next, words, values);
}

// Each row's part is noted, as the row may have changed by the time that it is read again.
static void deal_slice(void *context, int64_t slice) {
  const dealer *job = context;
  const pp_dealing *dealing = job->dealing;
  const int64_t offset = slice * job->slice_rows, begin = job->first + offset;
  const int64_t end = pp_min(begin + job->slice_rows, job->plan.rows);
  uint8_t parts[SLICE_ROWS] = {0};
  uint32_t next[MOST_PARTS] = {0};
  reading_room room;
  for (int64_t first = begin; first < end; first += PP_DEALT_BATCH)
    count_parts(job, read_batch(dealing, first, end, true, &room), parts + (first - begin), next);
  uint16_t *starts = job->runs_of[slice].starts;
  starts[0] = 0;
  for (int part = 0; part < job->plan.parts; part++) {
    starts[part + 1] = (uint16_t)(starts[part] + next[part]);
    next[part] = starts[part];
  }
  for (int64_t first = begin; first < end; first += PP_DEALT_BATCH)
    place(dealing->value_bytes, read_batch(dealing, first, end, false, &room),
          parts + (first - begin), next, job->words + offset,
          job->values + offset * dealing->value_bytes);
}

static int64_t start_of(const dealer *job, int64_t slice, int64_t part) {
  return slice * job->slice_rows + job->runs_of[slice].starts[part];
}

static void prefetch_run(const dealer *job, int64_t slice, int64_t part) {
  const int64_t bytes = job->dealing->value_bytes, start = start_of(job, slice, part);
  const int64_t count = pp_min(start_of(job, slice, part + 1) - start, PP_DEALT_BATCH / 8);
  pp_prefetch_lines(job->words + start, 0, (size_t)count * sizeof *job->words);
  pp_prefetch_lines(job->values + start * bytes, 0, (size_t)(count * bytes));
}

// Runs may be short, so they are joined into whole batches.
static void take_part(void *context, int64_t part) {
  enum { RUNS_AHEAD = 2 };
  const dealer *job = context;
  const pp_dealing *dealing = job->dealing;
  const int64_t bytes = dealing->value_bytes;
  hand own;
  pp_dealt_rows rows = {own.words, own.values, 0, NULL};
  for (int64_t slice = 0; slice < job->slices; slice++) {
    if (slice + RUNS_AHEAD < job->slices)
      prefetch_run(job, slice + RUNS_AHEAD, part);
    for (int64_t at = start_of(job, slice, part), end = start_of(job, slice, part + 1); at < end;) {
      const int64_t count = pp_min(end - at, PP_DEALT_BATCH - rows.count);
      memcpy(own.words + rows.count, job->words + at, (size_t)count * sizeof *own.words);
      memcpy(own.values + rows.count * bytes, job->values + at * bytes, (size_t)(count * bytes));
      at += count;
      rows.count += count;
      if (rows.count == PP_DEALT_BATCH) {
        dealing->take(dealing->context, (int)part, rows);
        rows.count = 0;
      }
    }
  }
  if (rows.count > 0)
    dealing->take(dealing->context, (int)part, rows);
}

static int64_t rows_of_round(const pp_dealing_plan *plan) {
  const int64_t wanted =
      pp_max((int64_t)plan->threads * SLICES_PER_THREAD * SLICE_ROWS,
             pp_min(plan->table_bytes / BYTES_PER_ROW_OF_ROUND, MOST_ROUND_ROWS));
  return pp_divide_up(plan->rows, pp_max(pp_divide_up(plan->rows, wanted), FEWEST_ROUNDS));
}

bool pp_deal(const pp_dealing_plan *plan, const pp_dealing *dealing) {
  if (plan->threads <= 1)
    return false;
  dealer job = {.plan = *plan, .dealing = dealing};
  if (plan->threads == 2) {
    pp_pool_run(2, 2, take_half, &job);
    return true;
  }
  const int64_t round = rows_of_round(plan);
  const int64_t slices = pp_max(pp_divide_up(round, SLICE_ROWS), plan->threads);
  job.slice_rows = pp_divide_up(round, slices * ROWS_PER_LINE) * ROWS_PER_LINE;
  const int64_t room = slices * job.slice_rows;
  void *memory;
  pp_error ignored;
  if (pp_allocate((size_t)(room * (8 + dealing->value_bytes)) + (size_t)slices * sizeof(runs),
                  &memory, &ignored) != PP_OK)
    return false;
  job.words = memory;
  job.values = (char *)(job.words + room);
  job.runs_of = (runs *)(job.values + room * dealing->value_bytes);
  for (; job.first < plan->rows; job.first += room) {
    job.slices = pp_min(slices, pp_divide_up(plan->rows - job.first, job.slice_rows));
    pp_pool_run(plan->threads, job.slices, deal_slice, &job);
    pp_pool_run(plan->threads, plan->parts, take_part, &job);
  }
  pp_release(memory);
  return true;
}
