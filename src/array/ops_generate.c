#include "array/ops_generate.h"

#include "array/ops.h"

static pp_status check_fits(const char *name, pp_scalar value, pp_dtype dtype,
                            pp_context *context) {
  pp_element unused;
  return pp_as_element(value, name, dtype, &unused, context);
}

static pp_status check_finite(const char *name, pp_scalar value, pp_context *context) {
  if (value.kind == PP_SCALAR_BOOL || !isfinite(pp_scalar_to_double(value)))
    return PP_REFUSE(&context->error, "%s must be a finite number, got %s", name,
                     pp_decimal(value).text);
  return PP_OK;
}

// A finite whole number. Beyond 2^120 it is cut to that, which is as far out of every range.
static pp_int128 widen(pp_scalar value) {
  if (value.kind == PP_SCALAR_FLOAT)
    return (pp_int128)fmax(-0x1p120, fmin(value.real, 0x1p120));
  return value.kind == PP_SCALAR_UINT ? (pp_int128)value.bits : value.integer;
}

pp_status pp_make_full(int64_t length, pp_scalar value, pp_dtype dtype, int device,
                       pp_array *result, pp_context *context) {
  PP_TRY(check_fits("value", value, dtype, context));
  PP_TRY(pp_array_allocate(result, dtype, length, device, &context->error));
  return pp_fill(result, value, context);
}

static pp_status refuse_long_range(pp_context *context) {
  return PP_REFUSE(&context->error, "the range's length is above the limit of 2^40");
}

static pp_status refuse_last(pp_scalar last, pp_dtype dtype, pp_context *context) {
  return PP_REFUSE(&context->error, "last is %s, so the range reaches values that %s cannot hold",
                   pp_decimal(last).text, pp_dtype_name(dtype));
}

static pp_status plan_integer_range(pp_scalar first, pp_scalar last, pp_scalar step, pp_dtype dtype,
                                    pp_range *range, int64_t *length, pp_context *context) {
  if (step.kind == PP_SCALAR_FLOAT && step.real != floor(step.real))
    return PP_REFUSE(&context->error, "step must be a whole number for %s, got %s",
                     pp_dtype_name(dtype), pp_decimal(step).text);
  PP_TRY(check_fits("first", first, dtype, context));
  pp_int128 start = widen(first), stride = widen(step);
  if (last.kind == PP_SCALAR_FLOAT)
    last.real = stride > 0 ? floor(last.real) : ceil(last.real);
  pp_int128 distance = widen(last) - start;
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the caller has refused a step of 0
  pp_int128 count = distance != 0 && (distance < 0) != (stride < 0) ? 0 : distance / stride + 1;
  if (count > PP_MAX_LENGTH)
    return refuse_long_range(context);
  pp_int128 end = count > 0 ? start + (count - 1) * stride : start;
  if (end < pp_lowest_integer(dtype) || end > pp_highest_integer(dtype))
    return refuse_last(last, dtype, context);
  *range = (pp_range){.first = (uint64_t)start, .step = (uint64_t)stride};
  *length = (int64_t)count;
  return PP_OK;
}

// Rounding may put the element that was meant to be `last` a little beyond it.
static bool just_passes(const pp_range *range, int64_t index, double last) {
  double beyond = fabs(pp_range_unclamped(range, index) - last);
  return beyond <= 0x1p-50 * fmax(fabs(range->real_first), fabs(last)) &&
         beyond < fabs(pp_range_unclamped(range, index - 1) - last);
}

static pp_status plan_real_range(pp_scalar first, pp_scalar last, pp_scalar step, pp_dtype dtype,
                                 pp_range *range, int64_t *length, pp_context *context) {
  PP_TRY(check_fits("first", first, dtype, context));
  double start = pp_scalar_to_double(first), end = pp_scalar_to_double(last);
  double stride = pp_scalar_to_double(step);
  *range = (pp_range){.real_first = start,
                      .real_step = stride,
                      .lowest = stride > 0 ? -INFINITY : end,
                      .highest = stride > 0 ? end : INFINITY};
  if (isinf(end - start) && (end > start) == (stride > 0))
    return PP_REFUSE(&context->error, "the range is too wide: float64 cannot hold last - first");
  double count = floor((end - start) / stride) + 1;
  if (count > (double)PP_MAX_LENGTH)
    return refuse_long_range(context);
  *length = count < 0 ? 0 : (int64_t)count + just_passes(range, (int64_t)count, end);
  if (*length > 0 && pp_overflows(dtype, pp_range_real(range, *length - 1)))
    return refuse_last(last, dtype, context);
  return PP_OK;
}

pp_status pp_make_range(pp_scalar first, pp_scalar last, pp_scalar step, pp_dtype dtype, int device,
                        pp_array *result, pp_context *context) {
  if (dtype == PP_BOOL)
    return PP_REFUSE(&context->error, "dtype must be numeric, got bool");
  PP_TRY(check_finite("first", first, context));
  PP_TRY(check_finite("last", last, context));
  PP_TRY(check_finite("step", step, context));
  if (pp_scalar_to_double(step) == 0)
    return PP_REFUSE(&context->error, "step must not be 0");
  pp_range range;
  int64_t length;
  PP_TRY(pp_is_float(dtype)
             ? plan_real_range(first, last, step, dtype, &range, &length, context)
             : plan_integer_range(first, last, step, dtype, &range, &length, context));
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_RESULT, "out", result}));
  PP_TRY(pp_prepare_result(result, dtype, length, device, context));
  return pp_backend_of(device)->range(&range, result, &context->error);
}

static pp_status plan_random_integers(const pp_scalar *min, const pp_scalar *max, pp_dtype dtype,
                                      pp_random *random, pp_context *context) {
  if (min)
    PP_TRY(check_fits("min", *min, dtype, context));
  if (max)
    PP_TRY(check_fits("max", *max, dtype, context));
  pp_int128 lowest = min ? widen(*min) : pp_lowest_integer(dtype);
  pp_int128 highest = max ? widen(*max) : pp_highest_integer(dtype);
  if (min && max && lowest > highest)
    return PP_REFUSE(&context->error, "min must not be above max, got %s and %s",
                     pp_decimal(*min).text, pp_decimal(*max).text);
  random->first = (uint64_t)lowest;
  random->span = (uint64_t)(highest - lowest + 1);
  random->unfair = random->span ? (0 - random->span) % random->span : 0;
  return PP_OK;
}

static pp_status plan_random_reals(pp_scalar min, pp_scalar max, pp_dtype dtype, pp_random *random,
                                   pp_context *context) {
  PP_TRY(check_finite("min", min, context));
  PP_TRY(check_finite("max", max, context));
  double low = pp_scalar_to_double(min), high = pp_scalar_to_double(max);
  if (low >= high)
    return PP_REFUSE(&context->error, "min must be below max, got %s and %s", pp_decimal(min).text,
                     pp_decimal(max).text);
  if (isinf(pp_round_toward(low, -1, dtype)))
    return pp_refuse_value("min", -1, min, dtype, context);
  if (isinf(pp_round_toward(high, 1, dtype)))
    return pp_refuse_value("max", -1, max, dtype, context);
  random->lowest = pp_round_toward(low, 1, dtype);
  random->highest = pp_round_toward(nextafter(high, -INFINITY), -1, dtype);
  if (random->lowest > random->highest)
    return PP_REFUSE(&context->error, "%s has no value from min %s to below max %s",
                     pp_dtype_name(dtype), pp_decimal(min).text, pp_decimal(max).text);
  random->precision = pp_precision(dtype);
  random->scale = isinf(high - low) ? 2 : 1;
  random->origin = low / random->scale;
  random->width = high / random->scale - random->origin;
  return PP_OK;
}

pp_status pp_make_random(int64_t length, uint64_t seed, const pp_scalar *min, const pp_scalar *max,
                         pp_dtype dtype, int device, pp_array *result, pp_context *context) {
  pp_random random = {.seed = seed};
  if (pp_is_float(dtype))
    PP_TRY(plan_random_reals(min ? *min : pp_float_scalar(0), max ? *max : pp_float_scalar(1),
                             dtype, &random, context));
  else
    PP_TRY(plan_random_integers(min, max, dtype, &random, context));
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_RESULT, "out", result}));
  PP_TRY(pp_prepare_result(result, dtype, length, device, context));
  return pp_backend_of(device)->random(&random, result, &context->error);
}
