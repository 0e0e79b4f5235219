// Pairs are made a block at a time, of which only the first few may count. So they collect in the
// cache, and go out from there in whole batches.
#include "array/cpu_convert.h"
#include "cpu/simd/compress.h"
#include "cpu/simd/stream.h"
#include "join/cpu.h"

enum { BLOCK = PP_PAIR_BLOCK, ROWS = 256, PAIRS = 256 };
_Static_assert(BLOCK == 8, "blocks are compressed by the operations on eight elements");

typedef int64_t integers PP_VECTOR;
typedef uint64_t words PP_VECTOR; // for a block whose spare elements may hold anything
enum { LANES = PP_LANES(int64_t) };

// A first column of int32 is coded without being widened. False for any other.
static bool code_int32s(const pp_extension_job *job, int64_t begin, int64_t end) {
  const int64_t lowest = (int64_t)job->span.lowest;
  if (job->codes || job->values->dtype != PP_INT32 || job->out->dtype != PP_INT32 ||
      lowest < INT32_MIN || lowest > INT32_MAX - (int64_t)job->span.count)
    return false;
  const uint32_t *values = job->values->data, count = (uint32_t)job->span.count;
  uint32_t *restrict codes = job->out->data;
  for (int64_t at = begin; at < end; at++) {
    const uint32_t digit = values[at] - (uint32_t)lowest;
    codes[at] = digit < count ? digit + 1 : 0;
  }
  return true;
}

static void extend_codes(void *context, int64_t begin, int64_t end) {
  const pp_extension_job *job = context;
  const pp_key_span span = job->span;
  if (code_int32s(job, begin, end))
    return;
  pp_batch value_room, code_room, extended;
  for (int64_t first = begin; first < end; first += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, end - first);
    const int64_t *values = pp_read_integers(job->values, first, count, &value_room);
    if (job->codes) {
      const int64_t *codes = pp_read_integers(job->codes, first, count, &code_room);
      for (int64_t at = 0; at < count; at++)
        extended.integers[at] = pp_extended_code(codes[at], (uint64_t)values[at], span);
    } else {
      for (int64_t at = 0; at < count; at++)
        extended.integers[at] = pp_extended_code(1, (uint64_t)values[at], span);
    }
    pp_caster(PP_INT64, job->out->dtype)(extended.integers, count, pp_array_at(job->out, first));
  }
}

static void count_matches(void *context, int64_t begin, int64_t end) {
  const pp_matching_job *job = context;
  const pp_joining joining = job->joining;
  const int64_t tile_rows = pp_join_tile(PP_CPU);
  pp_batch room;
  for (int64_t tile = begin; tile < end; tile++) {
    const int64_t rows = pp_min(tile_rows, joining.codes.length - tile * tile_rows);
    int64_t pairs = rows;
    if (joining.offsets || !joining.keeps_unmatched) {
      const int64_t *codes = pp_read_integers(&joining.codes, tile * tile_rows, rows, &room);
      pairs = 0;
      for (int64_t row = 0; row < rows; row++)
        pairs += pp_pairs_of(&joining, codes[row]);
    }
    ((int64_t *)job->tiles->data)[tile] = pairs;
  }
}

// The left row that makes the pair at `place`. `earlier` gets how many it makes before that one.
static int64_t row_of_pair(const pp_matching_job *job, int64_t place, int64_t *earlier) {
  const pp_array *codes = &job->joining.codes;
  const int64_t *starts = job->tiles->data;
  int64_t row = pp_segment_of(starts, 0, job->tiles->length - 1, place);
  *earlier = place - starts[row];
  for (row *= pp_join_tile(PP_CPU);; row++) {
    int64_t pairs = pp_pairs_of(&job->joining, pp_code_at(codes, row));
    if (*earlier < pairs)
      return row;
    *earlier -= pairs;
  }
}

typedef struct {
  const pp_array *outs[2];
  int64_t place, end; // of the pairs that are still to be written
  bool streams;
  int64_t held[2][PAIRS + BLOCK]; // i and j
} pair_writer;

// Writes a batch, or what the range has left, and moves the block after it to the front.
static void flush(pair_writer *writer) {
  const int64_t count = pp_min(PAIRS, writer->end - writer->place);
  for (int side = 0; side < 2; side++) {
    const pp_array *out = writer->outs[side];
    int64_t *held = writer->held[side];
    void *to = pp_array_at(out, writer->place);
    if (writer->streams && count == PAIRS && pp_width(out->dtype) == 8 && pp_can_stream_to(to))
      for (int at = 0; at < PAIRS; at += LANES)
        pp_store_vector((int64_t *)to + at, held + at, true);
    else
      pp_caster(PP_INT64, out->dtype)(held, count, to);
    memcpy(held, held + PAIRS, BLOCK * sizeof *held);
  }
  writer->place += count;
}

// Where no left row has more than one match.
static void write_single_matches(const pp_joining *joining, int64_t row, pair_writer *writer) {
  const int64_t base = joining->base;
  const uint32_t always_kept = joining->keeps_unmatched ? 0xff : 0;
  int64_t codes[ROWS] = {0}, held = 0;
  for (; row < joining->codes.length; row += ROWS) {
    const int64_t rows = pp_min(ROWS, joining->codes.length - row);
    pp_caster(joining->codes.dtype, PP_INT64)(pp_array_at(&joining->codes, row), rows, codes);
    for (int64_t at = 0; at < rows; at += BLOCK) { // pairs past the last row are never written
      uint32_t unmatched = 0;
      for (int lane = 0; lane < BLOCK; lane += LANES) {
        integers *block = (integers *)(codes + at + lane);
        unmatched |= pp_lane_bits((pp_bytes)(*block == 0), 8) << lane;
        *block += base - 1;
      }
      const uint32_t kept = (unmatched ^ 0xff) | always_kept;
      pp_compress_eight_indices((char *)(writer->held[0] + held), (uint64_t)(row + base), (int)at,
                                kept, 8);
      pp_compress_eight((char *)(writer->held[1] + held), (const char *)(codes + at), kept, 8);
      held += pp_count_bits(kept);
      if (held >= PAIRS) {
        flush(writer);
        held -= PAIRS;
      }
    }
    if (writer->place + held >= writer->end)
      return;
  }
}

// The first row has already made `earlier` of its pairs.
static void write_groups(const pp_joining *joining, int64_t row, int64_t earlier,
                         pair_writer *writer) {
  static const int64_t no_match[BLOCK] = {-1};
  const int64_t base = joining->base, least = joining->keeps_unmatched;
  const int64_t *order = joining->order, *offsets = joining->offsets, *groups[ROWS];
  int64_t codes[ROWS], sizes[ROWS], held = 0;
  for (; writer->place + held < writer->end; row += ROWS) {
    const int64_t rows = pp_min(ROWS, joining->codes.length - row);
    pp_caster(joining->codes.dtype, PP_INT64)(pp_array_at(&joining->codes, row), rows, codes);
    for (int64_t at = 0; at < rows; at++) {
      const int64_t first = offsets[codes[at]] + earlier, size = offsets[codes[at] + 1] - first;
      const int64_t *const choices[2] = {no_match, order + first}; // or gcc would branch
      groups[at] = choices[size > 0];
      sizes[at] = pp_max(size, least);
      __builtin_prefetch(order + first);
      __builtin_prefetch(order + first + BLOCK - 1);
      earlier = 0;
    }
    for (int64_t at = 0; at < rows; at++) {
      int64_t done = 0;
      do {
        for (int lane = 0; lane < BLOCK; lane += LANES) {
          *(integers *)(writer->held[0] + held + lane) = (integers){0} + (row + at + base);
          *(words *)(writer->held[1] + held + lane) =
              *(const words *)(groups[at] + done + lane) + (uint64_t)base;
        }
        held += pp_min(BLOCK, sizes[at] - done);
        if (held >= PAIRS) {
          flush(writer);
          held -= PAIRS;
          if (writer->place == writer->end)
            return;
        }
        done += BLOCK;
      } while (done < sizes[at]);
    }
  }
}

static void write_matches(void *context, int64_t begin, int64_t end) {
  const pp_matching_job *job = context;
  pair_writer writer = {.outs = {job->i, job->j},
                        .place = begin,
                        .end = end,
                        .streams = pp_array_bytes(job->i) >= PP_STREAMED_BYTES};
  int64_t earlier, row = row_of_pair(job, begin, &earlier);
  if (job->joining.offsets)
    write_groups(&job->joining, row, earlier, &writer);
  else
    write_single_matches(&job->joining, row, &writer);
  flush(&writer);
  pp_finish_streaming(writer.streams);
}

const pp_join_kernels PP_KERNEL(join) = {extend_codes, count_matches, write_matches};
