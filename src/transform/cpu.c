#include "transform/cpu.h"

#include "array/cpu_convert.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

PP_KERNELS_BY_DTYPE(pp_transform_kernels, transform)
PP_KERNELS_BY_WIDTH(pp_where_kernels, where)

typedef struct {
  pp_operator op;
  const pp_array *mask; // null in a transform
  const pp_source *a, *b;
  pp_dtype dtype; // that the kernel takes
  const pp_array *out;
} mapping;

// Room for a group of any dtype.
typedef struct {
  _Alignas(64) unsigned char bytes[PP_GROUP * sizeof(pp_element)];
} group;

static bool converts(const mapping *job, const pp_source *source) {
  return source->dtype != job->dtype;
}

// A source's elements in the kernel's dtype. Fewer than a group are padded to one in `room`.
static pp_groups read_groups(const mapping *job, const pp_source *source, int64_t first,
                             int64_t count, pp_batch *batch, group *room) {
  int width = pp_width(job->dtype);
  if (!source->data)
    return (pp_groups){room->bytes, 0};
  pp_array array = pp_borrow((void *)source->data, first + count, source->dtype, PP_CPU);
  const void *data = converts(job, source) ? pp_read_reals(&array, first, count, batch)
                                           : pp_array_at(&array, first);
  if (count < PP_GROUP)
    data = memcpy(room->bytes, data, (size_t)(count * width));
  return (pp_groups){data, PP_GROUP};
}

static void map_range(void *context, int64_t begin, int64_t end) {
  const mapping *job = context;
  const pp_array *out = job->out;
  int width = pp_width(job->dtype);
  group a_room, b_room, mask_room = {{0}}, out_room;
  for (int64_t i = 0; i < PP_GROUP; i++) {
    memcpy(a_room.bytes + i * width, &job->a->value, sizeof(pp_element));
    memcpy(b_room.bytes + i * width, &job->b->value, sizeof(pp_element));
  }
  bool is_in_place = out->data == job->a->data || out->data == job->b->data;
  bool is_batched = converts(job, job->a) || converts(job, job->b);
  bool streams = pp_array_bytes(out) >= PP_STREAMED_BYTES && !is_in_place && !is_batched;
  pp_batch batch; // at most one source is converted
  for (int64_t at = begin, count; at < end; at += count) {
    count = is_batched ? pp_min(PP_BATCH, end - at) : end - at;
    bool is_ragged = count < PP_GROUP;
    count -= is_ragged ? 0 : count % PP_GROUP;
    pp_groups a = read_groups(job, job->a, at, count, &batch, &a_room);
    pp_groups b = read_groups(job, job->b, at, count, &batch, &b_room);
    void *to = is_ragged ? out_room.bytes : pp_array_at(out, at);
    int64_t groups = pp_divide_up(count, PP_GROUP);
    if (job->mask) {
      const uint8_t *mask = pp_array_at(job->mask, at);
      if (is_ragged)
        mask = memcpy(mask_room.bytes, mask, (size_t)count);
      where_kernels(width)->choose(mask, a, b, groups, to);
    } else {
      transform_kernels(job->dtype)->apply[job->op](a, b, groups, to, streams && !is_ragged);
    }
    if (is_ragged)
      memcpy(pp_array_at(out, at), to, (size_t)(count * pp_width(out->dtype)));
  }
}

static pp_status map(mapping job) {
  pp_for_elements(job.out->length, PP_GRAIN_BYTES / pp_width(job.dtype), map_range, &job);
  return PP_OK;
}

pp_status pp_cpu_transform(pp_operator op, const pp_source *a, const pp_source *b,
                           const pp_array *out, pp_error *error) {
  // Integers of one dtype divide in a kernel of their own; beside float64 they are converted.
  return map((mapping){op, NULL, a, b, a->dtype == b->dtype ? a->dtype : PP_FLOAT64, out});
}

pp_status pp_cpu_where(const pp_array *mask, const pp_source *a, const pp_source *b,
                       const pp_array *out, pp_error *error) {
  return map((mapping){.mask = mask, .a = a, .b = b, .dtype = out->dtype, .out = out});
}
