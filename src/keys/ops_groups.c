#include "keys/ops_groups.h"

#include "array/ops.h"
#include "array/ops_generate.h"
#include "gather/ops.h"
#include "select/ops.h"
#include "set/ops.h"
#include "transform/ops.h"

// Up to this many rows, a table gives codes sooner than a sort's many steps, even if no key
// repeats.
enum { FEW_ROWS = 1024 };

pp_groups pp_blank_groups(int base, pp_context *context) {
  pp_groups groups = {.base = base};
  groups.codes = pp_scratch(context);
  groups.order = pp_scratch(context);
  groups.offsets = pp_scratch(context);
  groups.distinct = pp_scratch(context);
  return groups;
}

static pp_dtype dtype_for_codes(const pp_groups *groups, int64_t rows) {
  return groups->has_wide_codes || rows >= INT32_MAX ? PP_INT64 : PP_INT32;
}

static pp_status count_from(int first, int64_t count, pp_dtype dtype, int device, pp_array *out,
                            pp_context *context) {
  return pp_make_range(pp_integer_scalar(first), pp_integer_scalar(first + count - 1),
                       pp_integer_scalar(1), dtype, device, out, context);
}

static pp_status gather(const pp_array *a, const pp_array *positions, int base, pp_array *out,
                        pp_context *context) {
  return pp_gather(a, positions, &(pp_gather_request){.base = base, .width = 1}, out, context);
}

// Most keys that are too far apart for a direct table show it in their first rows.
static pp_status measure_if_close(pp_tabulation *request, pp_context *context) {
  const pp_array *values = request->digits.values;
  const pp_backend *backend = pp_backend_of(values->device);
  if (values->length > INT64_C(8) * FEW_ROWS) {
    pp_array head = pp_array_view(values, 0, FEW_ROWS / 2);
    pp_tabulation trial = *request;
    trial.digits.values = &head;
    PP_TRY(backend->measure_digits(&trial.digits, &context->error));
    if (!pp_has_few_digits(&trial))
      return PP_OK;
  }
  return backend->measure_digits(&request->digits, &context->error);
}

pp_status pp_tabulate(pp_digits column, int64_t most_distinct, pp_groups *groups,
                      pp_context *context) {
  const pp_array *values = column.values;
  if (most_distinct == 0)
    return PP_OK;
  // The CPU sorts few rows, and rows that are in order already, sooner than it numbers them.
  if (groups->needs_no_codes && values->device == PP_CPU) {
    if (values->length <= FEW_ROWS)
      return PP_OK;
    int64_t descent;
    PP_TRY(pp_backend_of(PP_CPU)->check_ascending(values, NULL, &descent, &context->error));
    groups->was_ascending = descent == PP_ALL_VALID;
    if (groups->was_ascending)
      return PP_OK;
  }
  // A direct table beats hashing, and a sort must still be turned into codes if those are wanted.
  // But it reads keys three times, which for floats costs more than argsort's own counting.
  const bool avoids_digits = groups->is_for_argsort && pp_is_float(values->dtype);
  const int64_t most_digits = avoids_digits ? 0 : most_distinct * (groups->needs_no_codes ? 2 : 8);
  pp_tabulation request = {column,         most_distinct, most_digits,
                           pp_hash_seed(), groups->base,  groups->is_for_argsort};
  if (column.highest == UINT64_MAX)
    PP_TRY(measure_if_close(&request, context));
  PP_TRY(pp_array_allocate(groups->codes, dtype_for_codes(groups, values->length), values->length,
                           values->device, &context->error));
  const int kept = context->scratch_count;
  pp_array *firsts = groups->has_first_rows ? groups->distinct : pp_scratch(context);
  PP_TRY(pp_backend_of(values->device)->tabulate(&request, groups->codes, firsts, &context->error));
  groups->count = firsts->length;
  if (!pp_is_present(firsts))
    pp_array_release(groups->codes);
  else if (!groups->has_first_rows)
    PP_TRY(gather(values, firsts, 0, groups->distinct, context));
  pp_release_scratch(context, kept);
  return PP_OK;
}

static pp_status sort_into_groups(const pp_digits *column, pp_groups *groups, pp_context *context) {
  const pp_array *values = column->values;
  const int device = values->device, kept = context->scratch_count;
  const pp_backend *backend = pp_backend_of(device);
  pp_error *error = &context->error;
  PP_TRY(pp_array_allocate(groups->order, PP_INT64, values->length, device, error));
  pp_sorting sorting = {.ordering = column->ordering, .values = values, .base = groups->base};
  PP_TRY(backend->argsort(&sorting, groups->order, error));
  pp_array *sorted = pp_scratch(context);
  PP_TRY(gather(values, groups->order, groups->base, sorted, context));
  pp_marks starts;
  PP_TRY(pp_mark(sorted, PP_MARK_RUN_STARTS, &starts, context));
  groups->count = starts.count;
  PP_TRY(pp_array_allocate(groups->offsets, PP_INT64, starts.count + 1, device, error));
  pp_array all_but_last = pp_array_view(groups->offsets, 0, starts.count);
  PP_TRY(backend->marked_positions(&starts, 0, &all_but_last, error));
  PP_TRY(
      pp_write_element(groups->offsets, starts.count, pp_integer_scalar(values->length), context));
  const pp_array *source = groups->has_first_rows ? groups->order : sorted;
  groups->first_rows_base = groups->base;
  PP_TRY(pp_array_allocate(groups->distinct, source->dtype, starts.count, device, error));
  PP_TRY(backend->marked_values(&starts, source, groups->distinct, error));
  pp_release_scratch(context, kept);
  return PP_OK;
}

pp_status pp_group_column(pp_digits column, pp_groups *groups, pp_context *context) {
  const int64_t rows = column.values->length;
  PP_TRY(pp_tabulate(column, rows <= FEW_ROWS ? rows : rows / 4, groups, context));
  return pp_is_present(groups->codes) ? PP_OK : sort_into_groups(&column, groups, context);
}

pp_status pp_group_dense_codes(const pp_array *column, int64_t count, pp_groups *groups,
                               pp_context *context) {
  groups->count = count;
  PP_TRY(count_from(0, count, column->dtype, column->device, groups->distinct, context));
  if (groups->base == 0) {
    *groups->codes = pp_array_view(column, 0, column->length);
    return PP_OK;
  }
  return pp_transform(PP_OP_ADD, &(pp_term){.array = column},
                      &(pp_term){.value = pp_integer_scalar(groups->base)}, groups->codes, context);
}

pp_status pp_ensure_codes(const pp_groups *groups, pp_context *context) {
  if (pp_is_present(groups->codes))
    return PP_OK;
  const pp_array *order = groups->order;
  PP_TRY(pp_array_allocate(groups->codes, dtype_for_codes(groups, order->length), order->length,
                           order->device, &context->error));
  return pp_backend_of(order->device)
      ->code_segments(order, groups->offsets, groups->base, groups->codes, &context->error);
}

pp_status pp_first_values(const pp_groups *groups, const pp_array *column, pp_array *out,
                          pp_context *context) {
  return gather(column, groups->distinct, groups->first_rows_base, out, context);
}
