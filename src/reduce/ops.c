#include "reduce/ops.h"

#include "array/ops.h"
#include "device/checks.h"
#include "device/segments.h"

const char *const pp_fold_names[] = {"sum", "product", "min", "max", "and", "or", "xor", NULL};

static const pp_reduce_backend *backend_of(const pp_array *array) {
  return pp_backend_of(array->device)->reduce;
}

static bool needs_integers(pp_fold op, pp_dtype dtype) {
  return pp_fold_is_bitwise(op) && pp_is_float(dtype);
}

pp_dtype pp_reduced_dtype(pp_fold op, pp_dtype dtype) {
  return needs_integers(op, dtype) ? PP_INT64 : pp_folded_dtype(op, dtype);
}

// The data and its segments, as a backend takes them.
typedef struct {
  pp_array a, offsets;
} inputs;

// Call `release_inputs` afterwards, even on failure.
static pp_status open_inputs(pp_fold op, const pp_array *a, const pp_array *offsets, inputs *opened,
                             pp_error *error) {
  *opened = (inputs){.a = pp_array_view(a, 0, a->length)};
  PP_TRY(pp_as_segments(offsets, a->length, &opened->offsets, error));
  return needs_integers(op, a->dtype) ? pp_as_integers(a, "a", &opened->a, error) : PP_OK;
}

static pp_status release_inputs(pp_status status, inputs *opened) {
  pp_array_release(&opened->a);
  pp_array_release(&opened->offsets);
  return status;
}

// A given value, checked as a store is, or else the identity.
static pp_status starting_value(pp_fold op, pp_dtype dtype, const char *name,
                                const pp_scalar *given, pp_partial *start, pp_error *error) {
  pp_element element;
  if (given)
    PP_TRY(pp_as_element(*given, name, dtype, &element, error));
  *start = given ? pp_load_partial(dtype, &element, 0) : pp_identity(op, dtype);
  return PP_OK;
}

static pp_status plan_reduction(pp_fold op, const pp_scalar *empty, pp_dtype dtype,
                                pp_reduction *reduction, pp_error *error) {
  if (empty && !pp_fold_is_extreme(op))
    return PP_REFUSE(error, "empty is only for min and max, not for %s", pp_fold_names[op]);
  *reduction = (pp_reduction){.op = op, .refuses_empty = pp_fold_is_extreme(op) && !empty};
  return starting_value(op, dtype, "empty", empty, &reduction->empty, error);
}

pp_status pp_reduce_whole(pp_fold op, const pp_scalar *empty, const pp_array *a, pp_scalar *value,
                          bool *found, pp_error *error) {
  pp_element element = {.u64 = 0};
  pp_array out = pp_borrow(&element, 1, pp_reduced_dtype(op, a->dtype), PP_CPU);
  pp_reduction reduction;
  PP_TRY(plan_reduction(op, empty, out.dtype, &reduction, error));
  pp_store_partial(out.dtype, &element, 0, reduction.empty);
  inputs in;
  int64_t misfit;
  pp_status status = open_inputs(op, a, NULL, &in, error);
  if (status == PP_OK && a->length > 0)
    status = backend_of(a)->reduce(&reduction, &in.a, NULL, &out, &misfit, error);
  *value = pp_scalar_load(out.dtype, &element, 0);
  *found = a->length > 0 || !reduction.refuses_empty;
  return release_inputs(status, &in);
}

pp_status pp_reduce_segments(pp_fold op, const pp_scalar *empty, const pp_array *a,
                             const pp_array *offsets, pp_array *out, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", a}, {PP_INPUT, "offsets", offsets},
                           {PP_RESULT, "out", out}));
  pp_dtype dtype = pp_reduced_dtype(op, a->dtype);
  pp_reduction reduction;
  PP_TRY(plan_reduction(op, empty, dtype, &reduction, error));
  inputs in;
  int64_t misfit = PP_NO_MISFIT;
  pp_status status = open_inputs(op, a, offsets, &in, error);
  if (status == PP_OK)
    status = pp_prepare_result(out, dtype, offsets->length - 1, a->device, error);
  if (status == PP_OK)
    status = backend_of(a)->reduce(&reduction, &in.a, &in.offsets, out, &misfit, error);
  if (status == PP_OK && misfit != PP_NO_MISFIT)
    status = PP_REFUSE(
        error, "segment %" PRId64 " is empty and has no %s; the option empty can give it one",
        misfit + 1, pp_fold_names[op]);
  return release_inputs(status, &in);
}

pp_status pp_locate_whole(pp_fold op, const pp_array *a, int64_t *index, pp_error *error) {
  *index = -1;
  pp_array out = pp_borrow(index, 1, PP_INT64, PP_CPU);
  return a->length > 0 ? backend_of(a)->locate(op, a, NULL, 0, &out, error) : PP_OK;
}

pp_status pp_locate_segments(pp_fold op, const pp_array *a, const pp_array *offsets, int base,
                             pp_array *out, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", a}, {PP_INPUT, "offsets", offsets},
                           {PP_RESULT, "out", out}));
  inputs in;
  pp_positions positions = {.result = out};
  pp_status status = open_inputs(op, a, offsets, &in, error);
  if (status == PP_OK)
    status = pp_prepare_positions(&positions, offsets->length - 1, a->device, base - 1,
                                  a->length - 1 + base, error);
  if (status == PP_OK)
    status = backend_of(a)->locate(op, a, &in.offsets, base, &positions.target, error);
  return release_inputs(pp_finish_positions(status, &positions, error), &in);
}

static pp_status check_scan_dtype(const pp_scan_request *request, pp_dtype own, pp_error *error) {
  pp_dtype usual = pp_reduced_dtype(request->op, own);
  bool has_choice = pp_is_integer(own) && own != usual;
  if (request->dtype == usual || (has_choice && request->dtype == own))
    return PP_OK;
  return PP_REFUSE(error, "dtype must be %s%s%s for a running %s of %s, got %s",
                   pp_dtype_name(usual), has_choice ? " or " : "",
                   has_choice ? pp_dtype_name(own) : "", pp_fold_names[request->op],
                   pp_dtype_name(own), pp_dtype_name(request->dtype));
}

pp_status pp_scan(const pp_scan_request *request, const pp_array *a, const pp_array *offsets,
                  pp_array *out, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_REPLACEABLE, "a", a}, {PP_INPUT, "offsets", offsets},
                           {PP_RESULT, "out", out}));
  PP_TRY(check_scan_dtype(request, a->dtype, error));
  pp_scanning scanning = {.op = request->op, .is_exclusive = request->is_exclusive};
  PP_TRY(starting_value(request->op, request->dtype, "init", request->init, &scanning.init, error));
  // No sum is -0 once it starts from +0, in whatever order a backend adds.
  if (request->op == PP_FOLD_SUM && pp_is_float(request->dtype) && scanning.init.real == 0)
    scanning.init.real = 0;
  inputs in;
  pp_status status = open_inputs(request->op, a, offsets, &in, error);
  if (status == PP_OK)
    status = pp_prepare_result(out, request->dtype, a->length, a->device, error);
  if (status == PP_OK)
    status = backend_of(a)->scan(&scanning, &in.a, offsets ? &in.offsets : NULL, out, error);
  return release_inputs(status, &in);
}

// The bits of all elements together: negative if any element is, and at least as large as each.
static pp_status merge_bits(const pp_array *integers, int64_t *merged, pp_error *error) {
  pp_scalar bits;
  bool found;
  PP_TRY(pp_reduce_whole(PP_FOLD_OR, NULL, integers, &bits, &found, error));
  *merged = bits.integer;
  return PP_OK;
}

static pp_status refuse_negative_length(const pp_array *lengths, pp_error *error) {
  int64_t at;
  pp_scalar length;
  PP_TRY(pp_locate_whole(PP_FOLD_MIN, lengths, &at, error));
  PP_TRY(pp_read_element(lengths, at, &length, error));
  return PP_REFUSE(error, "lengths must not be negative, but lengths[%" PRId64 "] is %" PRId64,
                   at + 1, length.integer);
}

// `lengths` has an integer dtype that int64 holds.
static pp_status add_up_lengths(const pp_array *lengths, pp_array *out, pp_error *error) {
  int64_t merged;
  PP_TRY(merge_bits(lengths, &merged, error));
  if (merged < 0)
    return refuse_negative_length(lengths, error);
  PP_TRY(pp_prepare_result(out, PP_INT64, lengths->length + 1, lengths->device, error));
  PP_TRY(pp_write_element(out, 0, pp_integer_scalar(0), error));
  pp_array ends = pp_array_view(out, 1, lengths->length);
  ends.dtype = pp_folded_dtype(PP_FOLD_SUM, lengths->dtype);
  pp_scanning scanning = {.op = PP_FOLD_SUM};
  PP_TRY(backend_of(lengths)->scan(&scanning, lengths, NULL, &ends, error));
  if (merged <= INT64_MAX / out->length)
    return PP_OK;
  PP_TRY(merge_bits(out, &merged, error)); // the first total to overflow is negative
  return merged < 0 ? PP_REFUSE(error, "the sum of lengths overflows int64") : PP_OK;
}

pp_status pp_offsets_of_lengths(const pp_array *lengths, pp_array *out, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "lengths", lengths}, {PP_RESULT, "out", out}));
  if (pp_is_integer(lengths->dtype) && lengths->dtype != PP_UINT64)
    return add_up_lengths(lengths, out, error);
  PP_TRY(pp_check_whole_numbers(lengths, "lengths", error));
  // The others are converted into the result, and added up there.
  PP_TRY(pp_prepare_result(out, PP_INT64, lengths->length + 1, lengths->device, error));
  pp_array integers = pp_array_view(out, 1, lengths->length);
  PP_TRY(pp_convert(lengths, "lengths", PP_INT64, PP_EXACT, &integers, error));
  return add_up_lengths(&integers, out, error);
}
