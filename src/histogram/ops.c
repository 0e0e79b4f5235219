#include "histogram/ops.h"

#include "device/elements.h"
#include "reduce/ops.h"

static pp_text text_of(double value) {
  return pp_decimal(pp_float_scalar(value));
}

// NaN unless a float dtype rounds the end to a finite number.
static double rounded_end(pp_dtype dtype, double end) {
  double rounded = pp_is_float(dtype) ? pp_rounded_to(dtype, pp_float_scalar(end)) : NAN;
  return isfinite(rounded) ? rounded : NAN;
}

// Narrow integers are reduced as they are, which is many times quicker than to widen them.
static pp_status find_extremes(const pp_array *a, pp_interval *extremes, pp_context *context) {
  if (pp_is_float(a->dtype) || pp_width(a->dtype) > 2 || a->length < 1024)
    return pp_backend_of(a->device)->finite_extremes(a, extremes, &context->error);
  pp_scalar lowest, highest;
  bool found;
  PP_TRY(pp_reduce_whole(PP_FOLD_MIN, NULL, a, NULL, &lowest, &found, context));
  PP_TRY(pp_reduce_whole(PP_FOLD_MAX, NULL, a, NULL, &highest, &found, context));
  *extremes = (pp_interval){pp_scalar_to_double(lowest), pp_scalar_to_double(highest)};
  return PP_OK;
}

// `rounded` gets the given ends as elements may hold them.
static pp_status complete_range(const pp_array *a, pp_interval *range, pp_interval *rounded,
                                pp_context *context) {
  *rounded = (pp_interval){rounded_end(a->dtype, range->low), rounded_end(a->dtype, range->high)};
  bool lacks_low = isnan(range->low), lacks_high = isnan(range->high);
  pp_interval own = *range;
  if (lacks_low || lacks_high)
    PP_TRY(find_extremes(a, &own, context));
  if (isinf(own.low)) {
    own.low = lacks_high ? (lacks_low ? 0 : range->low) : range->high - 1;
    own.high = own.low + 1;
  }
  // Adding 0 makes either zero +0, whichever of them the backend met first.
  if (lacks_low)
    range->low = (own.low == rounded->high ? fmin(own.low, range->high) : own.low) + 0.0;
  if (lacks_high)
    range->high = (own.high == rounded->low ? fmax(own.high, range->low) : own.high) + 0.0;
  if (range->low > range->high)
    return PP_REFUSE(&context->error, "min must not be above max, but %s is %s and %s is %s",
                     lacks_low ? "the lowest finite element" : "min", text_of(range->low).text,
                     lacks_high ? "the highest finite element" : "max", text_of(range->high).text);
  // A range of no length is centred on the elements, and not on an end that they only round from.
  if (range->low == range->high && (lacks_low || lacks_high))
    range->low = range->high = (lacks_low ? own.low : own.high) + 0.0;
  if (range->low == range->high) {
    *range = (pp_interval){range->low - 0.5, range->high + 0.5};
    *rounded = (pp_interval){NAN, NAN};
  }
  // An element that stands for both ends goes to the nearer one.
  bool is_nearer_low = fabs(rounded->low - range->low) <= fabs(range->high - rounded->low);
  if (rounded->low == rounded->high)
    *(is_nearer_low ? &rounded->high : &rounded->low) = NAN;
  if (rounded->low == range->low)
    rounded->low = NAN;
  if (rounded->high == range->high)
    rounded->high = NAN;
  return PP_OK;
}

static bool edges_increase(const pp_bins *bins) {
  // A step of this many last places outweighs every rounding, unless it is itself subnormal.
  double largest = fabs(bins->low) > fabs(bins->high) ? fabs(bins->low) : fabs(bins->high);
  if (isnormal(bins->step) && bins->step > largest * 0x1p-48)
    return true;
  // From both ends, as doubles are sparsest at one of them.
  for (int64_t low = 0, high = bins->count; low < high; low++, high--)
    if (pp_bin_edge(bins, low) >= pp_bin_edge(bins, low + 1) ||
        pp_bin_edge(bins, high - 1) >= pp_bin_edge(bins, high))
      return false;
  return true;
}

pp_status pp_histogram(const pp_array *a, int64_t bins, pp_interval range, pp_array *counts,
                       pp_array *edges, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", counts},
                           {PP_RESULT, "out[2]", edges}));
  if (a->dtype == PP_BOOL)
    return PP_REFUSE(&context->error,
                     "a must hold numbers, got bool; astype turns booleans into numbers");
  PP_TRY(pp_prepare_result(counts, PP_INT64, bins, a->device, context));
  PP_TRY(pp_prepare_named_result(edges, "out[2]", PP_FLOAT64, bins + 1, a->device, context));
  pp_interval rounded;
  PP_TRY(complete_range(a, &range, &rounded, context));
  double span = range.high - range.low;
  if (isinf(span))
    return PP_REFUSE(&context->error,
                     "the range from %s to %s is too wide: float64 cannot hold its length",
                     text_of(range.low).text, text_of(range.high).text);
  pp_bins plan = {bins,        range.low,   range.high, span, span / (double)bins,
                  rounded.low, rounded.high};
  if (!edges_increase(&plan))
    return PP_REFUSE(&context->error,
                     "too many bins: float64 cannot tell %" PRId64
                     " even edges apart from %s to %s",
                     bins + 1, text_of(range.low).text, text_of(range.high).text);
  return pp_backend_of(a->device)->histogram(a, &plan, counts, edges, &context->error);
}
