#include "transform/ops.h"

#include "array/ops.h"
#include "device/checks.h"

const char *const pp_operator_names[] = {"+",   "-",  "*",  "/", "min", "max", "and", "or",
                                         "xor", "==", "~=", "<", "<=",  ">",   ">=",  NULL};

pp_dtype pp_transformed_dtype(pp_operator op, pp_dtype dtype) {
  if (pp_is_comparison(op))
    return PP_BOOL;
  if (op == PP_OP_DIVIDE && pp_is_integer(dtype))
    return PP_FLOAT64;
  return pp_is_bit_operator(op) && pp_is_float(dtype) ? PP_INT64 : dtype;
}

pp_dtype pp_term_dtype(pp_operator op, pp_dtype dtype) {
  if (pp_is_comparison(op))
    return dtype;
  dtype = pp_transformed_dtype(op, dtype);
  return dtype == PP_FLOAT16 ? PP_FLOAT32 : dtype;
}

// The comparison that gives the same answer with its operands swapped.
static pp_operator mirrored(pp_operator op) {
  switch (op) {
  case PP_OP_LESS:
    return PP_OP_GREATER;
  case PP_OP_AT_MOST:
    return PP_OP_AT_LEAST;
  case PP_OP_GREATER:
    return PP_OP_LESS;
  case PP_OP_AT_LEAST:
    return PP_OP_AT_MOST;
  default:
    return op;
  }
}

pp_verdict pp_plan_comparison(pp_operator op, bool number_is_first, pp_dtype dtype,
                              pp_scalar *number) {
  op = number_is_first ? mirrored(op) : op;
  bool is_ordering = op != PP_OP_EQUAL && op != PP_OP_UNEQUAL;
  // Among integers, i < 2.5 is i < 3, and i <= 2.5 is i <= 2.
  bool rounds_up = op == PP_OP_LESS || op == PP_OP_AT_LEAST;
  if (pp_is_float(dtype)) {
    double real = pp_scalar_to_double(pp_compared_beside(dtype, *number));
    double bound = pp_round_toward(real, rounds_up ? 1 : -1, dtype);
    *number = pp_float_scalar(is_ordering || bound == real ? bound : NAN);
    return PP_DEPENDS;
  }
  if (is_ordering && number->kind == PP_SCALAR_FLOAT)
    number->real = rounds_up ? ceil(number->real) : floor(number->real);
  pp_element element;
  if (pp_scalar_store(dtype, &element, 0, *number, PP_EXACT))
    return PP_DEPENDS;
  double beyond = pp_scalar_to_double(*number);
  bool wants_above = op == PP_OP_LESS || op == PP_OP_AT_MOST;
  bool holds = !is_ordering ? op == PP_OP_UNEQUAL : wants_above ? beyond > 0 : beyond < 0;
  return holds ? PP_ALWAYS_TRUE : PP_ALWAYS_FALSE;
}

static inline pp_status check_lengths(const char *name, const pp_array *array,
                                      const char *other_name, const pp_array *other,
                                      pp_context *context) {
  if (!array || !other || array->length == other->length)
    return PP_OK;
  return PP_REFUSE(&context->error,
                   "%s and %s must have the same length, got %" PRId64 " and %" PRId64, name,
                   other_name, array->length, other->length);
}

static pp_source source_of(const pp_array *array) {
  return (pp_source){.data = array->data, .value.u64 = 0, .dtype = array->dtype};
}

// A value takes `dtype`.
static pp_status as_source(const pp_term *term, const char *name, pp_dtype dtype, pp_source *source,
                           pp_context *context) {
  if (term->array) {
    *source = source_of(term->array);
    return PP_OK;
  }
  *source = (pp_source){.dtype = dtype};
  return pp_as_element(term->value, name, dtype, &source->value, context);
}

// `model` is an array among the sources.
PP_ALWAYS_INLINE pp_status run(pp_operator op, const pp_source *a, const pp_source *b,
                               const pp_array *model, pp_array *out, pp_context *context) {
  pp_dtype dtype = pp_transformed_dtype(op, model->dtype);
  PP_TRY(pp_prepare_result(out, dtype, model->length, model->device, context));
  const pp_backend *backend = pp_backend_of(model->device);
  if (op == PP_OP_GREATER || op == PP_OP_AT_LEAST)
    return backend->transform(mirrored(op), b, a, out, &context->error);
  return backend->transform(op, a, b, out, &context->error);
}

// An integer dtype has no -0.
static bool holds_exactly(pp_dtype dtype, pp_scalar value) {
  pp_element element;
  return pp_scalar_store(dtype, &element, 0, value, PP_EXACT) &&
         pp_bits_of_double(pp_scalar_to_double(pp_scalar_load(dtype, &element, 0))) ==
             pp_bits_of_double(pp_scalar_to_double(value));
}

PP_ALWAYS_INLINE pp_status apply_with_value(pp_operator op, const pp_array *array, pp_scalar value,
                                            bool value_is_first, pp_array *out,
                                            pp_context *context) {
  pp_dtype dtype = pp_term_dtype(op, array->dtype);
  if (pp_is_comparison(op) && dtype != PP_BOOL && value.kind != PP_SCALAR_BOOL) {
    pp_verdict verdict = pp_plan_comparison(op, value_is_first, dtype, &value);
    if (verdict != PP_DEPENDS) {
      PP_TRY(pp_prepare_result(out, PP_BOOL, array->length, array->device, context));
      return pp_fill(out, pp_bool_scalar(verdict == PP_ALWAYS_TRUE), context);
    }
  }
  if (dtype != array->dtype && holds_exactly(array->dtype, value))
    dtype = array->dtype; // which spares converting the array
  pp_source many = source_of(array), one = {.value.u64 = 0, .dtype = dtype};
  if (!pp_scalar_store(dtype, &one.value, 0, value, PP_NEAREST))
    return pp_refuse_value(value_is_first ? "a" : "b", -1, value, dtype, context);
  return run(op, value_is_first ? &one : &many, value_is_first ? &many : &one, array, out, context);
}

// Replaces an array of whole floats by int64 in scratch.
static pp_status make_integers(const pp_array **array, const char *name, pp_context *context) {
  const pp_array *floats = *array;
  if (!floats)
    return PP_OK;
  pp_array *integers = pp_scratch(context);
  *array = integers;
  return pp_as_integers(floats, name, integers, context);
}

pp_status pp_transform(pp_operator op, const pp_term *a, const pp_term *b, pp_array *out,
                       pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_REPLACEABLE, "a", a->array},
                           {PP_REPLACEABLE, "b", b->array}, {PP_RESULT, "out", out}));
  PP_TRY(check_lengths("a", a->array, "b", b->array, context));
  bool a_leads = a->array && !(a->is_list && b->array);
  const pp_array *model = a_leads ? a->array : b->array;
  const pp_term *other = a_leads ? b : a;
  if (!(other->is_list && other->array->dtype == pp_term_dtype(op, model->dtype)))
    PP_TRY(pp_check_same_dtype(a->array, b->array, context));
  if (model->dtype == PP_BOOL && op <= PP_OP_DIVIDE)
    return PP_REFUSE(&context->error,
                     "\"%s\" is arithmetic, which bool lacks; astype turns it into numbers",
                     pp_operator_names[op]);
  const pp_array *left = a->array, *right = b->array;
  if (pp_is_bit_operator(op) && pp_is_float(model->dtype)) {
    PP_TRY(make_integers(&left, "a", context));
    PP_TRY(make_integers(&right, "b", context));
    model = a_leads ? left : right;
  }
  if (!left || !right)
    return apply_with_value(op, model, other->value, !left, out, context);
  pp_source first = source_of(left), second = source_of(right);
  return run(op, &first, &second, model, out, context);
}

pp_status pp_diff(const pp_array *a, pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", out}));
  PP_TRY(pp_check_numbers(a, "a", context));
  const int64_t length = pp_max(a->length - 1, 0);
  const pp_array earlier = pp_array_view(a, 0, length);
  const pp_array later = pp_array_view(a, a->length - length, length);
  const pp_source first = source_of(&later), second = source_of(&earlier);
  return run(PP_OP_SUBTRACT, &first, &second, &later, out, context);
}

pp_status pp_where(const pp_array *mask, const pp_term *a, const pp_term *b, pp_dtype dtype,
                   pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_REPLACEABLE, "mask", mask}, {PP_REPLACEABLE, "a", a->array},
                           {PP_REPLACEABLE, "b", b->array}, {PP_RESULT, "out", out}));
  PP_TRY(pp_check_bools(mask, "mask", context));
  PP_TRY(check_lengths("mask", mask, "a", a->array, context));
  PP_TRY(check_lengths("mask", mask, "b", b->array, context));
  PP_TRY(pp_check_same_dtype(a->array, b->array, context));
  pp_source if_true, if_false;
  PP_TRY(as_source(a, "a", dtype, &if_true, context));
  PP_TRY(as_source(b, "b", dtype, &if_false, context));
  PP_TRY(pp_prepare_result(out, dtype, mask->length, mask->device, context));
  return pp_backend_of(mask->device)->where(mask, &if_true, &if_false, out, &context->error);
}

pp_status pp_replace_nans(const pp_array **a, int64_t value, pp_context *context) {
  const pp_term given = {.array = *a}, otherwise = {.value = pp_integer_scalar(value)};
  pp_array *replaced = pp_scratch(context), *is_number = pp_scratch(context);
  *a = replaced;
  PP_TRY(pp_transform(PP_OP_EQUAL, &given, &given, is_number, context));
  return pp_where(is_number, &given, &otherwise, given.array->dtype, replaced, context);
}
