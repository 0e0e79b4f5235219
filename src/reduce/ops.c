#include "reduce/ops.h"

#include "device/elements.h"
#include "device/positions.h"
#include "device/segments.h"
#include "expression/ops.h"

#define FOLD_NAMES "sum", "product", "min", "max", "and", "or", "xor"

const char *const pp_fold_names[] = {FOLD_NAMES, NULL};
const char *const pp_reduce_names[] = {FOLD_NAMES, "mean", "variance", NULL};

// As one that gives 0 for no elements. It is filled in place, as copying fields that were just
// stored stalls a short call.
PP_ALWAYS_INLINE void start_reduction(pp_fold op, const pp_reduce_options *options, pp_dtype dtype,
                                      pp_reduction *reduction) {
  reduction->op = op;
  reduction->empty = pp_integer_partial(0);
  reduction->refuses_empty = false;
  reduction->ddof = options ? options->ddof : 0;
  reduction->skips_nans =
      options && options->skips_nans && pp_is_float(dtype) && !pp_fold_is_bitwise(op);
  reduction->is_across = options && options->is_across;
}

static int64_t count_results(const pp_reduction *reduction, pp_segments segments, int64_t length) {
  return reduction->is_across ? segments.width : pp_bounds_of(segments, length).count;
}

// `dtype` is the input's.
static pp_status plan_reduction(pp_fold op, const pp_reduce_options *options, pp_dtype dtype,
                                pp_reduction *reduction, pp_context *context) {
  const pp_scalar *empty = options && options->has_empty ? &options->empty : NULL;
  if (empty && !pp_fold_is_extreme(op))
    return PP_REFUSE(&context->error, "empty is only for min and max, not for %s",
                     pp_reduce_names[op]);
  PP_TRY(pp_check_ddof(op, options && options->has_ddof, context));
  start_reduction(op, options, dtype, reduction);
  if (pp_fold_is_moment(op)) {
    reduction->empty = pp_real_partial(NAN);
    return PP_OK;
  }
  reduction->refuses_empty = pp_fold_is_extreme(op) && !empty;
  return pp_starting_value(op, pp_reduced_dtype(op, dtype), "empty", empty, &reduction->empty,
                           context);
}

// What a sequence points to once it is open.
typedef struct {
  pp_expression expression;
  pp_uniform_room uniforms;
} sequence_room;

// Makes it ready for a backend. A source of floats has no bit operations.
PP_ALWAYS_INLINE pp_status open_sequence(pp_fold op, pp_sequence *a, sequence_room *room,
                                         pp_context *context) {
  if (a->expression && a->array->length == 0) {
    pp_array *stored = pp_scratch(context);
    PP_TRY(pp_compute_lazy(*a->expression, stored, context));
    *a = (pp_sequence){stored, NULL, PP_ALL_VALID};
  }
  if (!a->expression)
    return pp_as_foldable(op, &a->array, context);
  room->expression = *a->expression;
  a->expression = &room->expression;
  return pp_open_expression(&room->expression, &room->uniforms, context);
}

static pp_status check_computed(const pp_sequence *a, pp_context *context) {
  return a->fault == PP_ALL_VALID ? PP_OK : pp_refuse_fault(a->expression, a->fault, context);
}

PP_ALWAYS_INLINE pp_status check_operands(const pp_sequence *a, pp_segments segments,
                                          const pp_array *out, pp_context *context) {
  const pp_array no_memory = pp_borrow(NULL, 0, a->array->dtype, a->array->device);
  return PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a->expression ? &no_memory : a->array},
                           {PP_INPUT, "offsets", segments.offsets}, {PP_RESULT, "out", out});
}

pp_status pp_reduce_whole(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                          const pp_expression *source, pp_scalar *value, bool *found,
                          pp_context *context) {
  pp_sequence a = {array, source, PP_ALL_VALID};
  const int64_t length = array->length;
  const pp_backend *backend = pp_backend_of(array->device);
  pp_element element = {.u64 = 0};
  pp_array out = pp_borrow(&element, 1, pp_reduced_dtype(op, array->dtype), PP_CPU);
  pp_reduction reduction;
  PP_TRY(plan_reduction(op, options, array->dtype, &reduction, context));
  pp_store_partial(out.dtype, &element, 0, reduction.empty);
  sequence_room room;
  PP_TRY(open_sequence(op, &a, &room, context));
  int64_t invalid = reduction.refuses_empty ? 0 : PP_ALL_VALID;
  if (length > 0)
    PP_TRY(backend->reduce(&reduction, &a, (pp_segments){0}, &out, &invalid, &context->error));
  *value = pp_scalar_load(out.dtype, &element, 0);
  *found = invalid == PP_ALL_VALID;
  return check_computed(&a, context);
}

// A lazy array is often reduced by its own offsets, which are checked as it is opened.
static bool opening_checks(const pp_expression *source, const pp_array *offsets) {
  for (int32_t at = 0; source && offsets && at < source->program->slot_count; at++) {
    const pp_slot *slot = source->program->slots + at;
    const pp_array *own = &source->bindings[at].array;
    if (slot->kind == PP_SEGMENTS_SLOT && slot->is_positional && own->data == offsets->data &&
        own->length == offsets->length && own->dtype == PP_INT64 && offsets->dtype == PP_INT64)
      return own->data != NULL;
  }
  return false;
}

pp_status pp_reduce_segments(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                             const pp_expression *source, pp_segments segments, pp_array *out,
                             pp_context *context) {
  pp_sequence a = {array, source, PP_ALL_VALID};
  const int64_t length = array->length;
  const int device = array->device;
  PP_TRY(check_operands(&a, segments, out, context));
  pp_dtype dtype = pp_reduced_dtype(op, array->dtype);
  pp_reduction reduction;
  PP_TRY(plan_reduction(op, options, array->dtype, &reduction, context));
  if (!opening_checks(source, segments.offsets))
    PP_TRY(pp_check_segments(&segments, length, context));
  sequence_room room;
  PP_TRY(open_sequence(op, &a, &room, context));
  PP_TRY(
      pp_prepare_result(out, dtype, count_results(&reduction, segments, length), device, context));
  int64_t invalid;
  PP_TRY(pp_backend_of(device)->reduce(&reduction, &a, segments, out, &invalid, &context->error));
  PP_TRY(check_computed(&a, context));
  if (invalid == PP_ALL_VALID)
    return PP_OK;
  return PP_REFUSE(&context->error,
                   "%s %" PRId64 " is empty%s and has no %s; the option empty can give it one",
                   reduction.is_across ? "column" : "segment", invalid + 1,
                   reduction.skips_nans ? " without its NaNs," : "", pp_reduce_names[op]);
}

pp_status pp_argminmax_whole(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                             const pp_expression *source, int64_t *index, pp_context *context) {
  pp_sequence a = {array, source, PP_ALL_VALID};
  pp_reduction reduction;
  start_reduction(op, options, array->dtype, &reduction);
  *index = -1;
  pp_array out = pp_borrow(index, 1, PP_INT64, PP_CPU);
  sequence_room room;
  PP_TRY(open_sequence(op, &a, &room, context));
  if (a.array->length > 0)
    PP_TRY(pp_backend_of(array->device)
               ->argminmax(&reduction, &a, (pp_segments){0}, 0, &out, &context->error));
  return check_computed(&a, context);
}

pp_status pp_argminmax_segments(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                                const pp_expression *source, pp_segments segments, int base,
                                pp_array *out, pp_context *context) {
  pp_sequence a = {array, source, PP_ALL_VALID};
  const int64_t length = array->length;
  const int device = array->device;
  PP_TRY(check_operands(&a, segments, out, context));
  PP_TRY(pp_check_segments(&segments, length, context));
  sequence_room room;
  PP_TRY(open_sequence(op, &a, &room, context));
  pp_reduction reduction;
  start_reduction(op, options, array->dtype, &reduction);
  pp_positions positions = {.result = out};
  PP_TRY(pp_prepare_positions(&positions, count_results(&reduction, segments, length), device,
                              base - 1, length - 1 + base, context));
  PP_TRY(pp_backend_of(device)->argminmax(&reduction, &a, segments, base, positions.target,
                                          &context->error));
  PP_TRY(check_computed(&a, context));
  return pp_finish_positions(&positions, context);
}
