// Columns are the digits of one number, each in the radix of its own range. Where that number would
// pass 63 bits, what it has so far is replaced by its dense codes, and if need be the next column.
#include "keys/ops_columns.h"

#include "device/checks.h"

pp_status pp_check_keys(pp_keys keys, const pp_array *out, const pp_array *second_out,
                        pp_context *context) {
  const pp_key_column *first = keys.columns;
  for (const pp_key_column *one = first; one < first + keys.count; one++) {
    PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, first->name, first->values},
                             {PP_INPUT, one->name, one->values}, {PP_RESULT, "out", out},
                             {PP_RESULT, "out[2]", second_out}));
    PP_TRY(pp_check_length(one->values, one->name, first->values->length, first->name, context));
  }
  return PP_OK;
}

// Of codes from 0 to below `count`.
static pp_digits digits_of_codes(const pp_array *codes, int64_t count, bool descending) {
  pp_digits digits = pp_digits_of(codes, descending);
  digits.lowest = pp_ordinal_of(&digits.ordering, descending ? count - 1 : 0);
  digits.highest = (uint64_t)count - 1;
  return digits;
}

static pp_digits known_digits(const pp_key_column *column) {
  return column->code_count
             ? digits_of_codes(column->values, column->code_count, column->descending)
             : pp_digits_of(column->values, column->descending);
}

static pp_status measure(const pp_key_column *column, pp_digits *digits, pp_context *context) {
  *digits = known_digits(column);
  if (column->code_count)
    return PP_OK;
  return pp_backend_of(column->values->device)->measure_digits(digits, &context->error);
}

static bool fit_one_word(const pp_digits *high, const pp_digits *low) {
  return (high->highest | low->highest) < INT64_MAX &&
         (pp_uint128)(high->highest + 1) * (low->highest + 1) < INT64_MAX;
}

// `codes` is blank, or holds the digits' values.
static pp_status make_dense(pp_digits *digits, pp_array *codes, pp_context *context) {
  const int kept = context->scratch_count;
  pp_groups groups = pp_blank_groups(0, context);
  PP_TRY(pp_group_column(*digits, &groups, context));
  PP_TRY(pp_ensure_codes(&groups, context));
  pp_array_replace(codes, groups.codes);
  *digits = digits_of_codes(codes, groups.count, false);
  pp_release_scratch(context, kept);
  return PP_OK;
}

static pp_status append(pp_digits low, pp_array *words, pp_digits *merged, pp_context *context) {
  const int kept = context->scratch_count, device = low.values->device;
  pp_array *longer = pp_scratch(context);
  if (!fit_one_word(merged, &low))
    PP_TRY(make_dense(&low, pp_scratch(context), context));
  if (!fit_one_word(merged, &low))
    return PP_REFUSE(&context->error,
                     "keys have too many distinct values: those of a column, times those of the "
                     "columns before it, are above the limit of 2^63");
  const int64_t count = (int64_t)((merged->highest + 1) * (low.highest + 1));
  PP_TRY(pp_array_allocate(longer, count <= INT32_MAX ? PP_INT32 : PP_INT64, low.values->length,
                           device, &context->error));
  PP_TRY(pp_backend_of(device)->combine_digits(merged, &low, longer, &context->error));
  pp_array_replace(words, longer);
  *merged = digits_of_codes(words, count, false);
  pp_release_scratch(context, kept);
  return PP_OK;
}

pp_status pp_merge_columns(pp_keys keys, pp_array *words, pp_digits *merged, pp_context *context) {
  const uint64_t rows = (uint64_t)keys.columns->values->length;
  *merged = known_digits(keys.columns);
  if (keys.count == 1 || rows == 0)
    return PP_OK;
  PP_TRY(measure(keys.columns, merged, context));
  for (int nth = 1; nth < keys.count; nth++) {
    pp_digits next;
    PP_TRY(measure(keys.columns + nth, &next, context));
    if (next.highest == 0)
      continue;
    if (!fit_one_word(merged, &next) && merged->highest >= rows) {
      PP_TRY(make_dense(merged, words, context));
      if (merged->highest + 1 == rows) // no ties are left to break
        break;
    }
    PP_TRY(append(next, words, merged, context));
  }
  return PP_OK;
}

pp_status pp_find_groups(pp_keys keys, pp_groups *groups, pp_context *context) {
  if (keys.columns->code_count && !groups->has_first_rows)
    return pp_group_dense_codes(keys.columns->values, keys.columns->code_count, groups, context);
  pp_array *words = pp_scratch(context);
  pp_digits merged;
  PP_TRY(pp_merge_columns(keys, words, &merged, context));
  PP_TRY(pp_group_column(merged, groups, context));
  pp_array_release(words);
  return PP_OK;
}
