#include "rearrange/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/move.h"
#include "cpu/threading.h"

PP_KERNELS_BY_WIDTH(pp_rearrange_kernels, rearrange, avx2)

typedef struct {
  const pp_parts *parts;
  const pp_array *out;
} concatenation;

// Threads share out the result rather than the parts, which may be of any lengths.
static void concat_range(void *context, int64_t at, int64_t end) {
  const concatenation *job = context;
  const int64_t *offsets = job->parts->offsets, width = pp_element_bytes(job->out);
  for (int64_t part = pp_segment_of(offsets, 0, job->parts->count, at); at < end; part++) {
    const int64_t stop = pp_min(offsets[part + 1], end);
    pp_move_bytes(pp_array_at(job->out, at),
                  (const char *)job->parts->data[part] + (at - offsets[part]) * width,
                  (size_t)((stop - at) * width));
    at = stop;
  }
}

pp_status pp_cpu_concat(const pp_parts *parts, const pp_array *out, pp_error *error) {
  concatenation job = {parts, out};
  pp_for_elements(out->length, PP_GRAIN_BYTES / pp_width(out->dtype), concat_range, &job);
  return PP_OK;
}

typedef struct {
  const pp_array *a, *out;
} reversal;

pp_reverse_kernel pp_reverser(pp_dtype dtype) {
  return rearrange_kernels(pp_width(dtype))->reverse;
}

static void reverse_range(void *context, int64_t begin, int64_t end) {
  const reversal *job = context;
  pp_reverser(job->a->dtype)(pp_array_at(job->a, job->a->length - end), end - begin,
                             pp_array_at(job->out, begin));
}

pp_status pp_cpu_reverse(const pp_array *a, const pp_array *out, pp_error *error) {
  reversal job = {a, out};
  pp_for_elements(a->length, PP_GRAIN_BYTES / pp_width(a->dtype), reverse_range, &job);
  return PP_OK;
}

// The matrix is cut into blocks of about a chunk, which are square unless the matrix is thin.
typedef struct {
  const pp_array *a, *out;
  int64_t rows, columns;
  int64_t block_rows, block_columns, blocks_across;
} transposition;

static void transpose_blocks(void *context, int64_t begin, int64_t end) {
  const transposition *job = context;
  const pp_rearrange_kernels *kernels = rearrange_kernels(pp_width(job->a->dtype));
  for (int64_t block = begin; block < end; block++) {
    const int64_t row = block / job->blocks_across * job->block_rows;
    const int64_t column = block % job->blocks_across * job->block_columns;
    kernels->transpose(&(pp_rectangle){
        pp_array_at(job->a, row * job->columns + column),
        pp_array_at(job->out, column * job->rows + row), pp_min(job->block_rows, job->rows - row),
        pp_min(job->block_columns, job->columns - column), job->columns, job->rows});
  }
}

pp_status pp_cpu_transpose(const pp_array *a, int64_t width, const pp_array *out, pp_error *error) {
  enum { SIDE = 128 };
  transposition job = {.a = a, .out = out, .rows = a->length / width, .columns = width};
  job.block_rows = SIDE * pp_max(SIDE / job.columns, 1);
  job.block_columns = SIDE * pp_max(SIDE / job.rows, 1);
  job.blocks_across = pp_divide_up(job.columns, job.block_columns);
  pp_for_ranges(pp_threads_for((int64_t)pp_array_bytes(a), PP_GRAIN_BYTES),
                job.blocks_across * pp_divide_up(job.rows, job.block_rows), 1, transpose_blocks,
                &job);
  return PP_OK;
}
