// float32 and the 64-bit dtypes go through the chains of expressions, as do 32-bit integers in
// `where`. The rest have kernels here, which fit more elements in a vector.
#include "transform/cpu.h"

#include "array/cpu_convert.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "expression/chain.h"

PP_KERNELS_BY_DTYPE(pp_transform_kernels, transform, avx2)
PP_KERNELS_BY_WIDTH(pp_where_kernels, where, avx2)

// Some positions of a transform or of `where`.
typedef struct {
  pp_operator op;
  const uint8_t *mask; // null in a transform
  pp_source a, b;
  pp_array out;
} mapping;

PP_ALWAYS_INLINE pp_source source_from(pp_source source, int64_t first) {
  if (source.data)
    source.data = (const char *)source.data + first * pp_width(source.dtype);
  return source;
}

PP_ALWAYS_INLINE mapping part_of(const mapping *job, int64_t begin, int64_t end) {
  return (mapping){job->op, job->mask ? job->mask + begin : NULL, source_from(job->a, begin),
                   source_from(job->b, begin), pp_array_view(&job->out, begin, end - begin)};
}

// The places of a chain. The first two are also the numbers of its uniform values.
enum { A, B, MASK, OUT };

PP_ALWAYS_INLINE void run_chain(const mapping *job, pp_dtype dtype, pp_opcode op, int64_t count,
                                bool streams) {
  const bool compares = op >= PP_EQUAL && op <= PP_AT_MOST;
  const bool swaps = !job->a.data && job->b.data; // the quickest loops start from an array
  const int modifiers =
      (swaps || !job->b.data) * PP_UNIFORM + (swaps && !pp_is_symmetric(op)) * PP_REVERSED;
  const pp_step all_steps[] = {
      {PP_STEP_CODE(PP_STEP_READ_BOOLS, 0), MASK, {0}, false},
      {PP_STEP_CODE(PP_LOAD, job->a.data || swaps ? 0 : PP_UNIFORM), swaps ? B : A, {0}, false},
      {PP_STEP_CODE((int)op, modifiers), swaps ? A : B, {0}, false},
      {PP_STEP_CODE(compares ? PP_STEP_WRITE_BOOLS : PP_STEP_WRITE, PP_LAST), OUT, {0}, false}};
  const pp_step *steps = all_steps + !job->mask; // only `where` has a mask
  char *places[] = {(char *)job->a.data, (char *)job->b.data, (char *)job->mask, job->out.data};
  const pp_element uniforms[] = {job->a.value, job->b.value};
  pp_chain_for(dtype)(steps, &(pp_chain_input){places, uniforms, 0, count, streams, NULL});
}

// Room for a group of any narrow dtype.
typedef struct {
  _Alignas(PP_CACHE_LINE) uint64_t words[PP_GROUP / 2];
} group;

// One value is repeated in `room`, for `count` elements.
PP_ALWAYS_INLINE pp_groups groups_of(const pp_source *source, int64_t count, group *room) {
  int64_t width = pp_width(source->dtype);
  if (source->data)
    return (pp_groups){source->data, PP_GROUP};
  uint64_t word = source->value.u64;
  for (int64_t bits = 8 * width; bits < 64; bits *= 2)
    word |= word << bits;
  for (int64_t at = 0; 8 * at < pp_min(count, PP_GROUP) * width; at += 4)
    room->words[at] = room->words[at + 1] = room->words[at + 2] = room->words[at + 3] = word;
  return (pp_groups){room->words, 0};
}

PP_ALWAYS_INLINE void transform_part(const mapping *job, bool streams) {
  static const pp_opcode opcodes[PP_BACKEND_OPERATORS] = {
      PP_ADD, PP_SUBTRACT, PP_MULTIPLY, PP_DIVIDE,  PP_MIN,  PP_MAX,    PP_AND,
      PP_OR,  PP_XOR,      PP_EQUAL,    PP_UNEQUAL, PP_LESS, PP_AT_MOST};
  const int64_t count = job->out.length;
  group a_room, b_room;
  if (job->a.dtype == PP_FLOAT32 || pp_width(job->a.dtype) == 8)
    run_chain(job, job->a.dtype, opcodes[job->op], count, streams);
  else
    transform_kernels(job->a.dtype)
        ->apply[job->op](groups_of(&job->a, count, &a_room), groups_of(&job->b, count, &b_room),
                         count, job->out.data, streams);
}

static bool is_worth_streaming(const mapping *job) {
  return pp_array_bytes(&job->out) >= PP_STREAMED_BYTES && job->out.data != job->a.data &&
         job->out.data != job->b.data;
}

static void transform_range(void *context, int64_t begin, int64_t end) {
  const mapping part = part_of(context, begin, end);
  transform_part(&part, is_worth_streaming(context));
}

static pp_source converted(pp_source source, pp_dtype dtype, int64_t count, pp_batch *room) {
  if (source.dtype == dtype)
    return source;
  pp_source result = {source.data ? room : NULL, {.u64 = 0}, dtype};
  if (source.data)
    pp_caster(source.dtype, dtype)(source.data, count, room);
  else
    pp_caster(source.dtype, dtype)(&source.value, 1, &result.value);
  return result;
}

// Integers that divide as float64, or float16 that is computed beside float32.
static void converted_range(void *context, int64_t begin, int64_t end) {
  const pp_dtype dtype =
      ((const mapping *)context)->out.dtype == PP_FLOAT16 ? PP_FLOAT32 : PP_FLOAT64;
  pp_batch a_room, b_room;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    mapping part = part_of(context, at, pp_min(at + PP_BATCH, end));
    const pp_array out = part.out;
    part.a = converted(part.a, dtype, out.length, &a_room);
    part.b = converted(part.b, dtype, out.length, &b_room);
    if (dtype == PP_FLOAT32)
      part.out = pp_borrow(&a_room, out.length, dtype, PP_CPU);
    transform_part(&part, false);
    if (dtype == PP_FLOAT32)
      pp_caster(dtype, out.dtype)(&a_room, out.length, out.data);
  }
}

pp_status pp_cpu_transform(pp_operator op, const pp_source *a, const pp_source *b,
                           const pp_array *out, pp_error *error) {
  mapping job = {op, NULL, *a, *b, *out};
  if (a->dtype != b->dtype || (op == PP_OP_DIVIDE && a->dtype >= PP_INT64 && a->dtype <= PP_UINT64))
    pp_for_elements(out->length, PP_GRAIN_BYTES / sizeof(double), converted_range, &job);
  else if (out->length > PP_CHUNK)
    pp_for_elements(out->length, PP_GRAIN_BYTES / pp_width(a->dtype), transform_range, &job);
  else
    transform_part(&job, false);
  return PP_OK;
}

static void where_range(void *context, int64_t begin, int64_t end) {
  const mapping *job = context;
  const mapping part = part_of(job, begin, end);
  const int width = pp_width(part.out.dtype);
  const int64_t count = end - begin, whole = count & -PP_GRANULE;
  if (width < 4) {
    group a_room, b_room;
    where_kernels(width)->choose(part.mask, groups_of(&part.a, count, &a_room),
                                 groups_of(&part.b, count, &b_room), count, part.out.data);
    return;
  }
  run_chain(&part, width == 4 ? PP_INT32 : PP_INT64, PP_SELECT, whole, is_worth_streaming(job));
  for (int64_t at = whole; at < count; at++) {
    const pp_source *chosen = job->mask[begin + at] ? &part.a : &part.b;
    pp_store_bits(width, part.out.data, at,
                  chosen->data ? pp_load_bits(width, chosen->data, at) : chosen->value.u64);
  }
}

pp_status pp_cpu_where(const pp_array *mask, const pp_source *a, const pp_source *b,
                       const pp_array *out, pp_error *error) {
  pp_for_elements(out->length, PP_GRAIN_BYTES / pp_width(out->dtype), where_range,
                  &(mapping){.mask = mask->data, .a = *a, .b = *b, .out = *out});
  return PP_OK;
}
