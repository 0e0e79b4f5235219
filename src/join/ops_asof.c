// The right rows are put in order by code and then by time, and each left time is searched for
// among those of its code. A step is left out where the rows are in its order already.
#include "join/ops_asof.h"

#include "array/ops.h"
#include "array/ops_generate.h"
#include "gather/ops.h"
#include "keys/ops_bins.h"
#include "sort/ops.h"
#include "transform/ops.h"

typedef struct {
  const pp_array *times; // in their present order
  pp_array *moved;       // holds those, once they have moved
  pp_array *order;       // their positions, in the dtype of `j`; blank until then
  pp_array *offsets;     // by code; blank without leading columns
} right_rows;

static pp_status count_up(int64_t first, const pp_array *out, pp_context *context) {
  pp_array all = pp_array_view(out, 0, out->length);
  return pp_make_range(pp_integer_scalar(first), pp_integer_scalar(first + out->length - 1),
                       pp_integer_scalar(1), out->dtype, out->device, &all, context);
}

// `offsets` may be null.
static pp_status ascends(const pp_array *values, const pp_array *offsets, bool *answer,
                         pp_context *context) {
  int64_t descent;
  PP_TRY(
      pp_backend_of(values->device)->check_ascending(values, offsets, &descent, &context->error));
  *answer = descent == PP_ALL_VALID;
  return PP_OK;
}

static pp_status replace_by_gathering(pp_array *result, const pp_array *a, const pp_array *order,
                                      int base, pp_context *context) {
  pp_array *gathered = pp_scratch(context);
  PP_TRY(pp_gather(a, order, &(pp_gather_request){.base = base, .width = 1}, gathered, context));
  pp_array_replace(result, gathered);
  return PP_OK;
}

static pp_status group_by_code(const pp_asof *asof, pp_dtype dtype, right_rows *rows,
                               pp_context *context) {
  const pp_array *codes = asof->codes[PP_RIGHT];
  const int device = codes->device;
  pp_error *error = &context->error;
  PP_TRY(pp_array_allocate(rows->offsets, PP_INT64, asof->highest + 2, device, error));
  bool is_grouped;
  PP_TRY(ascends(codes, NULL, &is_grouped, context));
  if (is_grouped) {
    pp_array *each = pp_scratch(context);
    PP_TRY(pp_array_allocate(each, PP_INT64, rows->offsets->length, device, error));
    PP_TRY(count_up(0, each, context));
    PP_TRY(pp_backend_of(device)->searchsorted(codes, each, (pp_insertion_rule){0},
                                               &(pp_search_segments){0}, rows->offsets, error));
    pp_array_release(each);
    return PP_OK;
  }
  const pp_bin_codes bins = pp_bins_of(codes, 0, asof->highest + 1);
  PP_TRY(pp_array_allocate(rows->order, dtype, codes->length, device, error));
  PP_TRY(pp_group_by_bins(&bins, rows->order, rows->offsets, context));
  PP_TRY(replace_by_gathering(rows->moved, rows->times, rows->order, 0, context));
  rows->times = rows->moved;
  if (asof->base == 0)
    return PP_OK;
  return pp_transform(PP_OP_ADD, &(pp_term){.array = rows->order},
                      &(pp_term){.value = pp_integer_scalar(asof->base)}, rows->order, context);
}

// Stably, so that the last of equal times is the latest row.
static pp_status sort_by_time(int base, pp_dtype dtype, right_rows *rows, pp_context *context) {
  const pp_sort_request request = {.a = rows->times,
                                   .segments.offsets =
                                       pp_is_present(rows->offsets) ? rows->offsets : NULL,
                                   .base = base};
  bool is_sorted;
  PP_TRY(ascends(rows->times, request.segments.offsets, &is_sorted, context));
  if (is_sorted)
    return PP_OK;
  pp_array *order = pp_scratch(context);
  PP_TRY(
      pp_array_allocate(order, dtype, rows->times->length, rows->times->device, &context->error));
  PP_TRY(pp_argsort(&request, order, context));
  PP_TRY(replace_by_gathering(rows->moved, rows->times, order, base, context));
  rows->times = rows->moved;
  if (pp_is_present(rows->order))
    PP_TRY(replace_by_gathering(order, rows->order, order, base, context));
  pp_array_replace(rows->order, order);
  return PP_OK;
}

static pp_status search_right_rows(const pp_asof *asof, bool has_keys, pp_array *j,
                                   pp_context *context) {
  right_rows rows = {.times = asof->times[PP_RIGHT]};
  rows.moved = pp_scratch(context);
  rows.order = pp_scratch(context);
  rows.offsets = pp_scratch(context);
  pp_search_segments segments = {0};
  if (has_keys) {
    PP_TRY(group_by_code(asof, j->dtype, &rows, context));
    segments = (pp_search_segments){*asof->codes[PP_LEFT], rows.offsets->data};
  }
  PP_TRY(sort_by_time(asof->base, j->dtype, &rows, context));
  const pp_insertion_rule rule = {true, asof->base - 1, true};
  pp_array *found = pp_is_present(rows.order) ? pp_scratch(context) : j;
  PP_TRY(pp_prepare_result(found, j->dtype, j->length, j->device, context));
  PP_TRY(pp_backend_of(j->device)->searchsorted(rows.times, asof->times[PP_LEFT], rule, &segments,
                                                found, &context->error));
  if (found == j)
    return PP_OK;
  const pp_gather_request request = {asof->base, 1, true, pp_integer_scalar(rule.first)};
  return pp_gather(rows.order, found, &request, j, context);
}

static pp_status match(pp_join_codes *keys, const pp_array *const times[2], int base, pp_array *j,
                       pp_context *context) {
  if (times[PP_LEFT]->length == 0 || times[PP_RIGHT]->length == 0)
    return pp_fill(j, pp_integer_scalar(j->length ? base - 1 : 0), context);
  const bool has_keys = keys->codes[PP_LEFT]->ownership != PP_BLANK;
  if (has_keys)
    PP_TRY(pp_narrow_join_codes(keys, context));
  const pp_asof asof = {{keys->codes[PP_LEFT], keys->codes[PP_RIGHT]},
                        {times[PP_LEFT], times[PP_RIGHT]},
                        keys->highest,
                        base};
  bool is_declined = true;
  if (has_keys)
    PP_TRY(pp_backend_of(j->device)->sweep_asof(&asof, j, &is_declined, &context->error));
  return is_declined ? search_right_rows(&asof, has_keys, j, context) : PP_OK;
}

pp_status pp_join_asof(pp_join_codes *keys, const pp_join_column *times, int base, pp_array *i,
                       pp_array *j, pp_context *context) {
  PP_TRY(pp_check_join_column(keys, times, i, j, context));
  const int64_t rows = times->values[PP_LEFT]->length;
  const int device = times->values[PP_LEFT]->device;
  pp_positions left = {.result = i, .may_be_longer = true};
  pp_positions right = {.result = j, .name = "out[2]", .may_be_longer = true};
  PP_TRY(pp_prepare_positions(&left, rows, device, base, rows - 1 + base, context));
  PP_TRY(pp_prepare_positions(&right, rows, device, base - 1,
                              times->values[PP_RIGHT]->length - 1 + base, context));
  const int kept = context->scratch_count;
  PP_TRY(match(keys, times->values, base, right.target, context));
  pp_release_scratch(context, kept);
  PP_TRY(pp_finish_positions(&right, context));
  if (rows > 0)
    PP_TRY(count_up(base, left.target, context));
  return pp_finish_positions(&left, context);
}
