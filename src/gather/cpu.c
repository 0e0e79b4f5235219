#include "gather/cpu.h"

#include "array/cpu_patterns.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

// A read from a random place costs about as much as this many bytes in order.
enum { BYTES_PER_JUMP = 16 };

PP_KERNELS_BY_WIDTH(pp_gather_kernels, gather, avx2)

const pp_gather_kernels *pp_gather_kernels_for(int width) {
  return gather_kernels(width);
}

const int64_t *pp_read_positions(const pp_array *positions, int64_t first, int64_t count,
                                 pp_batch *room) {
  if (!pp_is_float(positions->dtype))
    return pp_read_integers(positions, first, count, room);
  const void *floats = pp_array_at(positions, first);
  if (!pp_checked_cast(positions->dtype, floats, count, PP_INT64, room->integers, PP_EXACT))
    for (int64_t i = 0; i < count; i++)
      room->integers[i] = pp_position_of(pp_scalar_load(positions->dtype, floats, i));
  return room->integers;
}

typedef struct {
  const pp_array *positions;
  const pp_addressing *addressing;
  pp_gather_source source;
  const pp_array *out; // null to check the positions and no more
  _Atomic int64_t invalid;
  void *table; // or null: the row for each bit pattern of narrow positions
} gathering;

static bool has_words(const gathering *job) {
  const int64_t bytes = job->source.row_bytes;
  return job->out && bytes <= 8 && (bytes & (bytes - 1)) == 0;
}

// Returns how many positions at the front need no check.
static int64_t gather_batch(const gathering *job, const void *positions, pp_dtype dtype, int64_t at,
                            int64_t count) {
  int64_t bytes = job->source.row_bytes;
  char *out = (char *)job->out->data + at * bytes;
  if (has_words(job))
    return gather_kernels((int)bytes)->gather_words(&job->source, positions, dtype, count, out);
  gather_kernels(pp_width(job->out->dtype))->gather_rows(&job->source, positions, count, out);
  return 0;
}

static void gather_range(void *context, int64_t begin, int64_t end) {
  gathering *job = context;
  const pp_addressing *addressing = job->addressing;
  int64_t lowest = pp_lowest_position(addressing), highest = pp_highest_position(addressing);
  if (job->positions->dtype == PP_UINT64) // whose highest value has the bits of -1
    lowest = pp_max(lowest, 0);
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, end - at);
    const bool is_direct = job->positions->dtype == PP_INT32 && has_words(job);
    int64_t outside =
        is_direct ? gather_batch(job, pp_array_at(job->positions, at), PP_INT32, at, count) : 0;
    if (outside == count)
      continue;
    pp_batch room;
    const int64_t *positions = pp_read_positions(job->positions, at, count, &room);
    if (job->out && !is_direct)
      outside = gather_batch(job, positions, PP_INT64, at, count);
    outside +=
        gather_kernels(8)->first_outside(positions + outside, count - outside, lowest, highest);
    if (outside < count) {
      pp_note_invalid(&job->invalid, at + outside);
      return;
    }
  }
}

static void look_up_range(void *context, int64_t begin, int64_t end) {
  gathering *job = context;
  const pp_dtype dtype = job->positions->dtype;
  const int64_t lowest = pp_max(pp_lowest_position(job->addressing), pp_lowest_integer(dtype));
  const int64_t span =
      pp_min(pp_highest_position(job->addressing), (int64_t)pp_highest_integer(dtype)) - lowest;
  const int64_t bytes = job->source.row_bytes;
  for (int64_t at = begin; at < end; at += PP_CHUNK) {
    const int64_t count = pp_min(PP_CHUNK, end - at);
    const void *positions = pp_array_at(job->positions, at);
    gather_kernels((int)bytes)
        ->look_up(job->table, positions, pp_width(dtype), count,
                  (char *)job->out->data + at * bytes);
    if (span + 1 < pp_pattern_count(dtype) &&
        (span < 0 || !gather_kernels(pp_width(dtype))
                          ->are_within(positions, count, (uint64_t)lowest, (uint64_t)span))) {
      gather_range(job, at, end); // which names the position
      return;
    }
  }
}

static pp_status gather_by_table(gathering *job, pp_error *error) {
  const pp_dtype dtype = job->positions->dtype;
  const int64_t bytes = job->source.row_bytes;
  PP_TRY(pp_allocate((size_t)(pp_pattern_count(dtype) * bytes), &job->table, error));
  for (int64_t first = 0; first < pp_pattern_count(dtype); first += PP_BATCH) {
    uint16_t bits[PP_BATCH];
    pp_batch room;
    const pp_array some = pp_list_patterns(dtype, first, bits);
    gather_kernels((int)bytes)
        ->gather_words(&job->source, pp_read_integers(&some, 0, some.length, &room), PP_INT64,
                       some.length, (char *)job->table + first * bytes);
  }
  pp_for_elements(job->positions->length, PP_GRAIN_BYTES / (bytes + 2), look_up_range, job);
  pp_release(job->table);
  return PP_OK;
}

pp_status pp_cpu_check_positions(const pp_array *positions, const pp_addressing *addressing,
                                 int64_t *invalid, pp_error *error) {
  gathering job = {.positions = positions, .addressing = addressing, .invalid = PP_ALL_VALID};
  pp_for_elements(positions->length, PP_GRAIN_BYTES / sizeof(int64_t), gather_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}

pp_status pp_cpu_gather(const pp_array *a, const pp_array *positions,
                        const pp_addressing *addressing, int64_t width, pp_element fallback,
                        const pp_array *out, int64_t *invalid, pp_error *error) {
  int element_bytes = pp_width(a->dtype);
  int64_t row_bytes = width * element_bytes, count = positions->length;
  for (int bits = 8 * element_bytes; bits < 64; bits *= 2)
    fallback.u64 |= fallback.u64 << bits;
  gathering job = {
      positions,
      addressing,
      {a->data, addressing->rows, row_bytes, addressing->base, .fallback = fallback.u64},
      out,
      PP_ALL_VALID,
      NULL};
  if (has_words(&job) && pp_is_integer(positions->dtype) && pp_repeats_patterns(positions))
    PP_TRY(gather_by_table(&job, error));
  else
    pp_for_ranges(pp_threads_for(count * (row_bytes + BYTES_PER_JUMP), PP_GRAIN_BYTES), count,
                  pp_divide_up(PP_CHUNK, width), gather_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}

typedef struct {
  const pp_array *a, *out;
  int64_t column, width;
} column_job;

static void column_range(void *context, int64_t begin, int64_t end) {
  const column_job *job = context;
  gather_kernels(pp_width(job->a->dtype))
      ->column(pp_array_at(job->a, begin * job->width + job->column), job->width, end - begin,
               pp_array_at(job->out, begin));
}

pp_status pp_cpu_column(const pp_array *a, int64_t column, int64_t width, const pp_array *out,
                        pp_error *error) {
  column_job job = {a, out, column, width};
  pp_for_elements(out->length, PP_GRAIN_BYTES / pp_min(width * pp_width(a->dtype), PP_CACHE_LINE),
                  column_range, &job);
  return PP_OK;
}

typedef struct {
  const pp_array *values, *out;
  const int64_t *offsets;
} expansion;

// Threads share out the results rather than the segments, which may be of any lengths.
static void expand_range(void *context, int64_t begin, int64_t end) {
  const expansion *job = context;
  int64_t segment = pp_segment_of(job->offsets, 0, job->values->length, begin);
  gather_kernels(pp_width(job->out->dtype))
      ->expand(pp_array_at(job->values, segment), job->offsets + segment, begin, end,
               job->out->data);
}

pp_status pp_cpu_expand(const pp_array *values, const pp_array *offsets, const pp_array *out,
                        pp_error *error) {
  expansion job = {values, out, offsets->data};
  pp_for_elements(out->length, PP_GRAIN_BYTES / pp_width(out->dtype), expand_range, &job);
  return PP_OK;
}
