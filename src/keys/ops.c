#include "keys/ops.h"

#include "array/ops_generate.h"
#include "device/elements.h"
#include "select/ops.h"
#include "sort/ops.h"

// A sort is quicker than a table for fewer rows than this, or where keys repeat less. Narrow values
// with no positions sort fastest of all, and the narrowest are sorted by counting anyway.
enum { TABULATED_FROM = 16384, REPEATS = 8, NARROW_VALUE_REPEATS = 64 };

static int64_t most_distinct(const pp_array *values, int repeats) {
  return values->length < TABULATED_FROM ? 0 : values->length / repeats;
}

static pp_status keep_order(const pp_sort_request *request, pp_array *out, pp_context *context) {
  const int64_t rows = request->a->length;
  pp_positions positions = {.result = out};
  PP_TRY(pp_prepare_order(request, rows, &positions, context));
  PP_TRY(pp_make_range(pp_integer_scalar(request->base),
                       pp_integer_scalar(request->base + rows - 1), pp_integer_scalar(1),
                       positions.target->dtype, request->a->device, positions.target, context));
  return pp_finish_positions(&positions, context);
}

pp_status pp_argsort_keys(pp_keys keys, pp_segments segments, int base, pp_array *out,
                          pp_context *context) {
  PP_TRY(pp_check_keys(keys, out, NULL, context));
  pp_array *words = pp_scratch(context);
  pp_digits merged;
  PP_TRY(pp_merge_columns(keys, words, &merged, context));
  const pp_sort_request request = {merged.values, segments,
                                   merged.values != words && keys.columns->descending, base};
  const int64_t most =
      pp_width(merged.values->dtype) == 1 ? 0 : most_distinct(merged.values, REPEATS);
  if (pp_is_whole_array(segments) && most > 0) {
    pp_groups groups = pp_blank_groups(base, context);
    groups.needs_no_codes = groups.is_for_argsort = true;
    PP_TRY(pp_tabulate(merged, most, &groups, context));
    if (groups.was_ascending && !request.descending)
      return keep_order(&request, out, context);
    const pp_bin_codes bins = pp_bins_of_groups(&groups);
    if (pp_is_present(groups.codes))
      return pp_group_by_bins(&bins, out, groups.offsets, context);
  }
  return pp_argsort(&request, out, context);
}

// A result whose `out` may be longer.
typedef struct {
  pp_array *found, *result;
  const char *name;
} delivery;

static pp_status check_room(delivery one, pp_context *context) {
  pp_array filled;
  if (!pp_is_present(one.result))
    return PP_OK;
  return pp_prepare_longer_result(one.result, one.name, one.found->dtype, one.found->length,
                                  one.found->device, &filled, context);
}

static pp_status deliver(delivery one, pp_context *context) {
  if (!one.result)
    return PP_OK;
  if (!pp_is_present(one.result)) {
    *one.result = pp_array_take(one.found);
    return PP_OK;
  }
  pp_array filled = pp_array_view(one.result, 0, one.found->length);
  return pp_transfer(one.found, &filled, context);
}

// `highest` bounds them.
static pp_status deliver_positions(pp_array *found, int64_t highest, pp_array *out,
                                   pp_context *context) {
  if (!pp_is_present(out) && found->ownership == PP_OWNED) {
    *out = pp_array_take(found);
    return PP_OK;
  }
  pp_positions positions = {.result = out};
  PP_TRY(pp_prepare_positions(&positions, found->length, found->device, 0, highest, context));
  PP_TRY(pp_convert(found, "out", positions.target->dtype, PP_EXACT, positions.target, context));
  return pp_finish_positions(&positions, context);
}

pp_status pp_unique(const pp_key_column *a, pp_array *values, pp_array *counts, int64_t *length,
                    pp_context *context) {
  PP_TRY(pp_check_keys((pp_keys){a, 1}, values, counts, context));
  pp_groups groups = pp_blank_groups(0, context);
  groups.needs_no_codes = true;
  const int width = pp_width(a->values->dtype);
  const int64_t most =
      width <= 2 ? 0 : most_distinct(a->values, width < 8 ? NARROW_VALUE_REPEATS : REPEATS);
  PP_TRY(a->code_count ? pp_group_dense_codes(a->values, a->code_count, &groups, context)
                       : pp_tabulate(pp_digits_of(a->values, false), most, &groups, context));
  if (!pp_is_present(groups.codes)) {
    pp_array *sorted = pp_scratch(context);
    PP_TRY(pp_sort(&(pp_sort_request){.a = a->values}, sorted, context));
    return pp_run_lengths(sorted, values, counts, length, context);
  }
  const delivery distinct = {groups.distinct, values, "out"};
  const pp_bin_codes bins = pp_bins_of_groups(&groups);
  pp_array filled;
  *length = groups.count;
  PP_TRY(check_room(distinct, context));
  PP_TRY(pp_prepare_longer_result(counts, "out[2]", PP_INT64, groups.count, a->values->device,
                                  &filled, context));
  PP_TRY(pp_count_bins(&bins, &filled, context));
  return deliver(distinct, context);
}

pp_status pp_factorize(pp_keys keys, pp_groups *groups, const pp_array *codes,
                       const pp_array *distinct, pp_context *context) {
  PP_TRY(pp_check_keys(keys, codes, distinct, context));
  PP_TRY(pp_find_groups(keys, groups, context));
  return pp_ensure_codes(groups, context);
}

pp_status pp_deliver_codes(const pp_groups *groups, pp_array *codes, pp_array *distinct,
                           pp_context *context) {
  const delivery keys = {groups->distinct, distinct, "out[2]"};
  PP_TRY(check_room(keys, context));
  PP_TRY(deliver_positions(groups->codes, groups->count - 1 + groups->base, codes, context));
  return deliver(keys, context);
}

pp_status pp_group(pp_keys keys, pp_groups *groups, const pp_array *order, const pp_array *offsets,
                   const pp_array *distinct, pp_context *context) {
  PP_TRY(pp_check_keys(keys, order, offsets, context));
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "keys", keys.columns->values},
                           {PP_RESULT, "out", order}, {PP_RESULT, "out[2]", offsets},
                           {PP_RESULT, "out[3]", distinct}));
  groups->needs_no_codes = true;
  return pp_find_groups(keys, groups, context);
}

pp_status pp_deliver_groups(const pp_groups *groups, pp_array *order, pp_array *offsets,
                            pp_array *distinct, pp_context *context) {
  const delivery bounds = {groups->offsets, offsets, "out[2]"},
                 keys = {groups->distinct, distinct, "out[3]"};
  const pp_bin_codes bins = pp_bins_of_groups(groups);
  PP_TRY(pp_prepare_result(groups->offsets, PP_INT64, groups->count + 1, groups->distinct->device,
                           context));
  PP_TRY(check_room(bounds, context));
  PP_TRY(check_room(keys, context));
  PP_TRY(pp_is_present(groups->order)
             ? deliver_positions(groups->order, groups->order->length - 1 + groups->base, order,
                                 context)
             : pp_group_by_bins(&bins, order, groups->offsets, context));
  PP_TRY(deliver(bounds, context));
  return deliver(keys, context);
}
