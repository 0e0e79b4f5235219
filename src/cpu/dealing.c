// Rows go in rounds, which bounds the memory. In a round, each slice of the rows is dealt into
// blocks of its own, and a part's blocks are linked in order. For two threads it is quicker that
// each reads all rows, and picks out its own.
#include "cpu/dealing.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/prefetch.h"
#include "cpu/threading.h"

enum { DEALING_GRAIN = 1 << 16, SLICES_PER_THREAD = 2, ROWS_PER_LINE = PP_CACHE_LINE / 8 };

// There are enough parts to share out evenly, and for each to stay in a near cache while it is
// taken. A round should be long enough to come to each of its lines several times.
enum { MOST_PARTS = 256, PARTS_PER_THREAD = 8, PART_BYTES = 512 << 10, BYTES_PER_ROW_OF_ROUND = 8 };
enum { LEAST_SLICE_ROWS = 1 << 16, MOST_ROUND_ROWS = 3 << 19 };

// Dealing a row costs about twice as much as an update in a near cache, and less than one in main
// memory. So the smaller the table, the more threads it takes to gain.
enum { FAR_BYTES = 12 << 20, NEAR_BYTES = 512 << 10, MIDDLE_THREADS = 4 };

// A part has stripes of the table. Narrower ones would take cache lines from each other, and the
// widest cover all sets of a second-level cache.
enum { LEAST_STRIPE_BYTES = 128, MOST_STRIPE_BYTES = 128 << 10 };

// A slice's rows fill this many blocks at most, and each part may begin and end in one more.
enum { FULL_BLOCKS = 4 * MOST_PARTS, MOST_BLOCKS = FULL_BLOCKS + 2 * MOST_PARTS };

_Static_assert(MOST_ROUND_ROWS / 2 / SLICES_PER_THREAD <= FULL_BLOCKS * PP_DEALT_BATCH,
               "a slice must not have too many blocks");

PP_KERNELS(pp_dealing_kernels, dealing, avx2)

typedef struct {
  uint32_t ends[MOST_PARTS]; // of each part's rows, in its last block
  uint16_t next_block[MOST_BLOCKS];
} slice_links;

typedef struct {
  pp_dealing_plan plan;
  const pp_dealing *dealing;
  int64_t block_rows, slice_rows, slice_room; // the last in rows too
  int64_t first, slices;                      // of this round
  slice_links *links;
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

static pp_dealt_rows read_batch(const pp_dealing *dealing, int64_t first, int64_t end,
                                reading_room *room) {
  pp_dealt_rows rows =
      dealing->read(dealing->context, first, pp_min(PP_DEALT_BATCH, end - first), room->for_reader);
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
  _Alignas(PP_CACHE_LINE) uint64_t words[PP_DEALT_BATCH];
  _Alignas(PP_CACHE_LINE) char values[sizeof words];
  for (int64_t first = 0; first < job->plan.rows; first += PP_DEALT_BATCH) {
    const int64_t kept =
        dealing_kernels()->pick(read_batch(dealing, first, job->plan.rows, &room),
                                dealing->value_bytes, bit, half ? bit : 0, words, values);
    if (kept > 0)
      dealing->take(dealing->context, (int)half, (pp_dealt_rows){words, values, kept, NULL});
  }
}

// Part p begins in block p. Were it at the block's start, all parts would write to the same few
// sets of the cache.
static int64_t start_of(const dealer *job, int64_t part) {
  return part * job->block_rows + (part * ROWS_PER_LINE & (job->block_rows - 1));
}

// Finds where a whole batch goes before any of it is moved. Or each count would be read only once
// the address of the store before it is known, which comes from the last count.
static void find_spots(const dealer *job, slice_links *links, pp_dealt_rows rows, uint32_t *blocks,
                       uint32_t *restrict spots) {
  const uint32_t block_rows = (uint32_t)job->block_rows;
  const uint64_t last_part = (uint64_t)job->plan.parts - 1;
  const int shift = job->plan.shift;
#pragma GCC unroll 4
  for (int64_t at = 0; at < rows.count; at++) {
    uint32_t *const end = links->ends + (rows.places[at] >> shift & last_part);
    const uint32_t spot = spots[at] = (*end)++;
    if (__builtin_expect(((spot + 1) & (block_rows - 1)) == 0, 0)) {
      links->next_block[spot / block_rows] = (uint16_t)*blocks;
      *end = (*blocks)++ * block_rows;
    }
  }
}

PP_ALWAYS_INLINE void move_as(int64_t bytes, const char *from, const uint32_t *spots, int64_t count,
                              char *restrict to) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; at++) {
    pp_prefetch_line(to + spots[at] * bytes, 2 * PP_CACHE_LINE);
    memcpy(to + spots[at] * bytes, from + at * bytes, (size_t)bytes);
  }
}

static void move(int bytes, const void *from, const uint32_t *spots, int64_t count, void *to) {
  if (bytes == 8)
    move_as(8, from, spots, count, to);
  else if (bytes == 4)
    move_as(4, from, spots, count, to);
  else if (bytes == 2)
    move_as(2, from, spots, count, to);
  else if (bytes == 1)
    move_as(1, from, spots, count, to);
}

static void deal_slice(void *context, int64_t slice) {
  const dealer *job = context;
  const pp_dealing *dealing = job->dealing;
  const int64_t begin = job->first + slice * job->slice_rows;
  const int64_t end = pp_min(begin + job->slice_rows, job->plan.rows);
  slice_links *links = job->links + slice;
  uint32_t spots[PP_DEALT_BATCH], blocks = (uint32_t)job->plan.parts;
  for (int part = 0; part < job->plan.parts; part++)
    links->ends[part] = (uint32_t)start_of(job, part);
  reading_room room;
  for (int64_t first = begin; first < end; first += PP_DEALT_BATCH) {
    const pp_dealt_rows rows = read_batch(dealing, first, end, &room);
    find_spots(job, links, rows, &blocks, spots);
    move(8, rows.words, spots, rows.count, job->words + slice * job->slice_room);
    move(dealing->value_bytes, rows.values, spots, rows.count,
         job->values + slice * job->slice_room * dealing->value_bytes);
  }
}

static void take_part(void *context, int64_t part) {
  enum { FIRST_BYTES = 8 * PP_CACHE_LINE };
  const dealer *job = context;
  const pp_dealing *dealing = job->dealing;
  for (int64_t slice = 0; slice < job->slices; slice++) {
    const slice_links *links = job->links + slice;
    const int64_t end = links->ends[part], last = end / job->block_rows;
    for (int64_t block = part, begin = start_of(job, part);;) {
      const int64_t at = slice * job->slice_room + begin;
      const int64_t count = (block == last ? end : (block + 1) * job->block_rows) - begin;
      const int64_t next = block == last ? block : links->next_block[block];
      const int64_t next_at = slice * job->slice_room + next * job->block_rows;
      pp_prefetch_lines(job->words + next_at, 0, FIRST_BYTES);
      pp_prefetch_lines(job->values + next_at * dealing->value_bytes, 0, FIRST_BYTES);
      if (count > 0)
        dealing->take(
            dealing->context, (int)part,
            (pp_dealt_rows){job->words + at, job->values + at * dealing->value_bytes, count, NULL});
      if (block == last)
        break;
      block = next;
      begin = block * job->block_rows;
    }
  }
}

static int64_t slices_of_round(dealer *job) {
  const pp_dealing_plan *plan = &job->plan;
  const int64_t slices = (int64_t)plan->threads * SLICES_PER_THREAD;
  const int64_t wanted =
      pp_max(slices * LEAST_SLICE_ROWS,
             pp_min(plan->table_bytes / BYTES_PER_ROW_OF_ROUND, MOST_ROUND_ROWS));
  const int64_t all_slices = pp_divide_up(plan->rows, wanted) * slices;
  job->slice_rows = pp_divide_up(plan->rows, all_slices * PP_DEALT_BATCH) * PP_DEALT_BATCH;
  job->block_rows = PP_DEALT_BATCH;
  while (job->block_rows / 2 * 4 * plan->parts >= job->slice_rows)
    job->block_rows /= 2;
  job->slice_room = job->slice_rows + 2 * job->block_rows * plan->parts;
  return pp_min(slices, pp_divide_up(plan->rows, job->slice_rows));
}

bool pp_deal(const pp_dealing_plan *plan, const pp_dealing *dealing) {
  if (plan->threads <= 1)
    return false;
  dealer job = {.plan = *plan, .dealing = dealing};
  if (plan->threads == 2) {
    pp_pool_run(2, 2, take_half, &job);
    return true;
  }
  const int64_t slices = slices_of_round(&job), room = slices * job.slice_room;
  void *memory;
  pp_error ignored;
  if (pp_allocate((size_t)(room * (8 + dealing->value_bytes)) + (size_t)slices * sizeof *job.links,
                  &memory, &ignored) != PP_OK)
    return false;
  job.words = memory;
  job.values = (char *)(job.words + room);
  job.links = (slice_links *)(job.values + room * dealing->value_bytes);
  for (; job.first < plan->rows; job.first += slices * job.slice_rows) {
    job.slices = pp_min(slices, pp_divide_up(plan->rows - job.first, job.slice_rows));
    pp_pool_run(plan->threads, job.slices, deal_slice, &job);
    pp_pool_run(plan->threads, plan->parts, take_part, &job);
  }
  pp_release(memory);
  return true;
}
