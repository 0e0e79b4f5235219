// Everything here counts bytes, not elements.
#include "block/cpu.h"

#include <string.h>

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/move.h"
#include "cpu/threading.h"

// Tiles up to this size are moved several at once, and their edges mended while still in the cache.
enum { BATCH_BYTES = 16384 };

PP_KERNELS(pp_block_kernels, block, avx2)

typedef struct {
  const char *in;
  char *out;
  int64_t bytes;
  int64_t tile;
  pp_tile_move full, last;
  int64_t width;
  char *edges; // may be null
  bool edge_is_last;
} shuffling;

// Reports the edges of `tiles` tiles, of `tile` bytes each, from the one at `start`.
static void copy_edges(const shuffling *job, int64_t start, int64_t tile, int64_t tiles) {
  if (job->edges)
    block_kernels()->copy_runs(job->edges + start / job->tile * job->width, job->width,
                               job->in + start + (job->edge_is_last ? tile - job->width : 0), tile,
                               job->width, tiles);
}

// Moves whole tiles with one long copy, shifted as the longer run is, and then mends the shorter
// run of each tile. In place, those are put aside first.
static void move_small_tiles(const shuffling *job, int64_t at, int64_t tiles) {
  const pp_block_kernels *kernels = block_kernels();
  pp_tile_move move = job->full;
  int64_t tile = job->tile;
  bool head_is_longer = 2 * move.split >= tile;
  int64_t shift = head_is_longer ? move.head_shift : move.tail_shift;
  int64_t mend_at = at + (head_is_longer ? move.split : 0);
  int64_t mend_bytes = head_is_longer ? tile - move.split : move.split;
  const char *mend_from = job->in + mend_at + (head_is_longer ? move.tail_shift : move.head_shift);
  int64_t mend_stride = tile;
  char aside[BATCH_BYTES / 2];
  if (job->in == job->out) {
    kernels->copy_runs(aside, mend_bytes, mend_from, tile, mend_bytes, tiles);
    mend_from = aside;
    mend_stride = mend_bytes;
    copy_edges(job, at, tile, tiles);
  }
  int64_t begin = at + pp_max(0, -shift), end = at + tiles * tile - pp_max(0, shift);
  pp_move_bytes(job->out + begin, job->in + begin + shift, (size_t)(end - begin));
  kernels->copy_runs(job->out + mend_at, tile, mend_from, mend_stride, mend_bytes, tiles);
  if (job->in != job->out) // only now, when they are in the cache
    copy_edges(job, at, tile, tiles);
}

// Gries and Mills: swapping the shorter part into its place leaves a smaller rotation.
static void rotate_in_place(char *data, int64_t front, int64_t back) {
  char aside[BATCH_BYTES / 2];
  while (pp_min(front, back) > (int64_t)sizeof aside) {
    if (front <= back) {
      block_kernels()->swap(data, data + front, front);
      data += front;
      back -= front;
    } else {
      block_kernels()->swap(data + front - back, data + front, back);
      front -= back;
    }
  }
  if (front <= back) {
    memcpy(aside, data, (size_t)front);
    pp_move_bytes(data, data + front, (size_t)back);
    memcpy(data + back, aside, (size_t)front);
  } else {
    memcpy(aside, data + front, (size_t)back);
    memmove(data + back, data, (size_t)front);
    memcpy(data, aside, (size_t)back);
  }
}

static inline void move_run(const char *in, char *out, int64_t begin, int64_t end, int64_t shift) {
  if (begin < end && out != in + shift)
    pp_move_bytes(out + begin, in + begin + shift, (size_t)(end - begin));
}

// Writes what lies between `begin` and `end` of the tile at `start`. In place, that is all of it.
PP_ALWAYS_INLINE void move_part(const char *in, char *out, pp_tile_move move, int64_t start,
                                int64_t begin, int64_t end) {
  if (in == out && move.head_shift != 0 && move.tail_shift != 0) {
    rotate_in_place(out + start, move.head_shift, move.split);
    return;
  }
  int64_t split = start + move.split;
  move_run(in, out, begin, pp_min(split, end), move.head_shift);
  move_run(in, out, pp_max(split, begin), end, move.tail_shift);
}

// Likewise, with its edge.
static void move_tile(const shuffling *job, int64_t start, int64_t begin, int64_t end) {
  if (begin == start)
    copy_edges(job, start, pp_min(job->tile, job->bytes - start), 1);
  move_part(job->in, job->out, start + job->tile <= job->bytes ? job->full : job->last, start,
            begin, end);
}

static void shuffle_range(void *context, int64_t begin, int64_t end) {
  const shuffling *job = context;
  int64_t tile = job->tile, batch = BATCH_BYTES / tile;
  for (int64_t at = begin; at < end;) {
    int64_t tiles = pp_min(batch, (end - at) / tile);
    if (tiles > 0) {
      move_small_tiles(job, at, tiles);
      at += tiles * tile;
    } else {
      int64_t start = at - at % tile, stop = pp_min(start + tile, end);
      move_tile(job, start, at, stop);
      at = stop;
    }
  }
}

static pp_tile_move in_bytes(pp_tile_move move, int64_t width) {
  return (pp_tile_move){move.split * width, move.head_shift * width, move.tail_shift * width};
}

static __attribute__((noinline)) void shuffle_tiles(const pp_shuffle *shuffle, const pp_array *in,
                                                    const pp_array *out, const pp_array *edges) {
  int64_t width = pp_width(in->dtype);
  shuffling job = {.in = in->data,
                   .out = out->data,
                   .bytes = in->length * width,
                   .tile = shuffle->tile * width,
                   .full = in_bytes(shuffle->full, width),
                   .last = in_bytes(shuffle->last, width),
                   .width = width,
                   .edges = edges ? edges->data : NULL,
                   .edge_is_last = shuffle->edge_is_last};
  // Threads share a tile only if it is large and not being overwritten.
  int64_t unit = PP_CHUNK * width;
  if (job.tile <= unit || job.in == job.out)
    unit = pp_divide_up(unit, job.tile) * job.tile;
  pp_for_ranges(pp_threads_for(job.bytes, PP_GRAIN_BYTES), job.bytes, unit, shuffle_range, &job);
}

pp_status pp_cpu_shuffle(const pp_shuffle *shuffle, const pp_array *in, const pp_array *out,
                         const pp_array *edges, pp_error *error) {
  if (shuffle->tile != in->length || in->length > PP_CHUNK || edges) {
    shuffle_tiles(shuffle, in, out, edges);
    return PP_OK;
  }
  // One short tile needs no threads, batches or divisions.
  int64_t width = pp_element_bytes(in), bytes = in->length * width;
  move_part(in->data, out->data, in_bytes(shuffle->full, width), 0, 0, bytes);
  return PP_OK;
}
