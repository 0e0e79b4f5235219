// One side is *indexed*, and its keys alone get codes: integers of a narrow span by subtraction,
// and others by a hash set, as the position of their first row.
#include "join/ops.h"

#include "array/ops_generate.h"
#include "core/memory.h"
#include "device/checks.h"
#include "device/positions.h"
#include "gather/ops.h"
#include "keys/ops_groups.h"
#include "reduce/ops.h"
#include "scan/ops.h"
#include "scatter/ops.h"
#include "select/ops.h"
#include "set/ops.h"

// The product of two codes up to this fits int64.
#define MOST_COMBINED_CODES (INT64_C(1) << 31)

// The keys of an as-of join repeat. Where each comes this often, only the distinct ones fill a set.
enum { REPEATS = 8 };

// The right rows are grouped in any case, so the left is indexed only if it is far shorter. For an
// as-of join it never is, so that right rows that are in order of their keys get codes in order.
static int indexed_side(const pp_join_codes *keys, const pp_array *const sides[2]) {
  return !keys->is_asof && sides[PP_LEFT]->length < sides[PP_RIGHT]->length / 4 ? PP_LEFT
                                                                                : PP_RIGHT;
}

// Up to this many codes, grouping by them costs less than hashing would.
static int64_t most_bins(const pp_join_codes *keys, const pp_array *const sides[2]) {
  return 4 * sides[indexed_side(keys, sides)]->length + 256;
}

static pp_status allocate_codes(pp_array *codes, int64_t highest, const pp_array *rows,
                                pp_context *context) {
  return pp_array_allocate(codes, highest <= INT32_MAX ? PP_INT32 : PP_INT64, rows->length,
                           rows->device, &context->error);
}

// The count stays 0 unless the indexed side's values are integers whose span is at most `widest`,
// and the other side's compare with them by their bits.
static pp_status measure_span(const pp_join_codes *keys, const pp_array *const values[2],
                              int64_t widest, pp_key_span *span, pp_context *context) {
  const pp_array *indexed = values[indexed_side(keys, values)];
  const pp_dtype domain = pp_key_domain(values[PP_LEFT]->dtype);
  *span = (pp_key_span){0};
  if (domain == PP_FLOAT64 || domain != pp_key_domain(values[PP_RIGHT]->dtype) ||
      indexed->length == 0)
    return PP_OK;
  pp_scalar lowest, highest;
  bool found;
  PP_TRY(pp_reduce_whole(PP_FOLD_MIN, NULL, indexed, NULL, &lowest, &found, context));
  PP_TRY(pp_reduce_whole(PP_FOLD_MAX, NULL, indexed, NULL, &highest, &found, context));
  if (highest.bits - lowest.bits < (uint64_t)widest)
    *span = (pp_key_span){lowest.bits, highest.bits - lowest.bits + 1};
  return PP_OK;
}

// Replaces the codes by those of `values`, which may be the codes themselves. If these are the
// last, and the right keys turn out to be distinct, the right rows need none.
static pp_status hash_codes(pp_join_codes *keys, const pp_array *const values[2], bool is_last,
                            pp_context *context) {
  const int kept = context->scratch_count, indexed = indexed_side(keys, values);
  pp_groups groups = {0};
  if (keys->is_asof) {
    groups = pp_blank_groups(1, context);
    PP_TRY(pp_tabulate(pp_digits_of(values[indexed], false), values[indexed]->length / REPEATS,
                       &groups, context));
  }
  const bool is_tabulated = pp_is_present(groups.codes);
  pp_set set;
  PP_TRY(pp_build_scratch_set(&set, is_tabulated ? groups.distinct : values[indexed], context));
  keys->highest = set.key_count;
  keys->are_right_rows =
      is_last && !keys->is_asof && indexed == PP_RIGHT && set.distinct == set.key_count;
  for (int side = PP_LEFT; side <= (keys->are_right_rows ? PP_LEFT : PP_RIGHT); side++) {
    if (is_tabulated && side == indexed) {
      pp_array_replace(keys->codes[side], groups.codes);
      continue;
    }
    pp_array *codes = pp_scratch(context);
    PP_TRY(allocate_codes(codes, keys->highest, values[side], context));
    PP_TRY(pp_backend_of(codes->device)
               ->set_probe(&set, values[side], 1, codes, NULL, &context->error));
    pp_array_replace(keys->codes[side], codes);
  }
  pp_release_scratch(context, kept);
  return PP_OK;
}

// An indexed row has the code 0 only if its key changed between two readings. All such rows would
// be paired with all the unmatched ones, which could fill the memory.
static pp_status check_unchanged(const pp_join_codes *keys, const pp_array *const codes[2],
                                 pp_context *context) {
  pp_scalar lowest;
  bool found;
  PP_TRY(pp_reduce_whole(PP_FOLD_MIN, NULL, codes[indexed_side(keys, codes)], NULL, &lowest, &found,
                         context));
  if (found && lowest.integer == 0)
    return PP_REFUSE(&context->error, "the keys changed during the call");
  return PP_OK;
}

// Leaves no code above the number of indexed rows. None of those has the code 0, so it stays 0.
static pp_status renumber(pp_join_codes *keys, bool is_last, pp_context *context) {
  const pp_array *codes[2] = {keys->codes[PP_LEFT], keys->codes[PP_RIGHT]};
  PP_TRY(check_unchanged(keys, codes, context));
  return hash_codes(keys, codes, is_last, context);
}

static pp_status extend(pp_join_codes *keys, const pp_array *const values[2], pp_key_span span,
                        pp_context *context) {
  const bool has_codes = pp_is_present(keys->codes[PP_LEFT]);
  if (has_codes && keys->highest > INT64_MAX / (int64_t)span.count)
    PP_TRY(renumber(keys, false, context));
  keys->highest = (has_codes ? keys->highest : 1) * (int64_t)span.count;
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    pp_array *codes = pp_scratch(context);
    PP_TRY(allocate_codes(codes, keys->highest, values[side], context));
    PP_TRY(pp_backend_of(codes->device)
               ->extend_codes(has_codes ? keys->codes[side] : NULL, values[side], span, codes,
                              &context->error));
    pp_array_replace(keys->codes[side], codes);
  }
  return PP_OK;
}

pp_status pp_check_join_column(const pp_join_codes *keys, const pp_join_column *column,
                               const pp_array *i, const pp_array *j, pp_context *context) {
  const pp_array *const *values = column->values;
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, column->names[PP_LEFT], values[PP_LEFT]},
                           {PP_INPUT, column->names[PP_RIGHT], values[PP_RIGHT]},
                           {PP_RESULT, "out", i}, {PP_RESULT, "out[2]", j}));
  if ((values[PP_LEFT]->dtype == PP_BOOL) != (values[PP_RIGHT]->dtype == PP_BOOL) &&
      values[PP_LEFT]->length > 0 && values[PP_RIGHT]->length > 0)
    return PP_REFUSE(&context->error, "%s and %s must be of one kind, but only %s holds booleans",
                     column->names[PP_LEFT], column->names[PP_RIGHT],
                     column->names[values[PP_LEFT]->dtype == PP_BOOL ? PP_LEFT : PP_RIGHT]);
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    const pp_array *codes = keys->codes[side];
    if (!pp_is_present(codes))
      continue;
    PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the first column", codes},
                             {PP_INPUT, column->names[side], values[side]}));
    PP_TRY(pp_check_length(values[side], column->names[side], codes->length,
                           "the columns before it", context));
  }
  if (!column->is_alone && values[indexed_side(keys, values)]->length > MOST_COMBINED_CODES)
    return PP_REFUSE(&context->error, "a join by several columns is limited to 2^31 rows");
  return PP_OK;
}

pp_status pp_add_join_column(pp_join_codes *keys, const pp_join_column *column, const pp_array *i,
                             const pp_array *j, pp_context *context) {
  const pp_array *const *values = column->values;
  PP_TRY(pp_check_join_column(keys, column, i, j, context));
  pp_key_span span;
  PP_TRY(measure_span(keys, values,
                      column->is_alone ? most_bins(keys, values) : MOST_COMBINED_CODES, &span,
                      context));
  if (span.count > 0)
    return extend(keys, values, span, context);
  if (!pp_is_present(keys->codes[PP_LEFT]))
    return hash_codes(keys, values, column->is_alone, context);
  pp_join_codes own = {.codes = {pp_scratch(context), pp_scratch(context)}};
  PP_TRY(hash_codes(&own, values, false, context));
  const pp_array *digits[2] = {own.codes[PP_LEFT], own.codes[PP_RIGHT]};
  return extend(keys, digits, (pp_key_span){1, (uint64_t)pp_max(1, own.highest)}, context);
}

// If no two right rows share a code, a left row's code becomes that of its one match: its position.
static pp_status look_up_right_rows(pp_join_codes *keys, pp_context *context) {
  pp_array *left = keys->codes[PP_LEFT];
  const pp_array *right = keys->codes[PP_RIGHT];
  if (right->length == 0 || right->length > keys->highest)
    return PP_OK;
  const int kept = context->scratch_count;
  const pp_scalar one = pp_integer_scalar(1), last = pp_integer_scalar(right->length);
  pp_array *rows = pp_scratch(context), *table = pp_scratch(context), *found = pp_scratch(context);
  PP_TRY(pp_make_range(one, last, one, right->dtype, right->device, rows, context));
  PP_TRY(pp_make_full(keys->highest + 1, pp_integer_scalar(0), right->dtype, right->device, table,
                      context));
  PP_TRY(pp_scatter(table, right, &(pp_scatter_request){.op = PP_SCATTER_SET, .values = rows},
                    context));
  const pp_array matchable = pp_array_view(table, 1, keys->highest);
  pp_marks filled;
  PP_TRY(pp_mark(&matchable, PP_MARK_NONZERO, &filled, context));
  if (filled.count == right->length) {
    PP_TRY(pp_gather(table, left, &(pp_gather_request){.width = 1}, found, context));
    pp_array_replace(left, found);
    keys->highest = right->length;
    keys->are_right_rows = true;
  }
  pp_release_scratch(context, kept);
  return PP_OK;
}

static pp_status group_right_rows(const pp_join_codes *keys, pp_joining *joining,
                                  pp_context *context) {
  pp_array *codes = keys->codes[PP_RIGHT], *order = pp_scratch(context),
           *offsets = pp_scratch(context);
  PP_TRY(pp_array_allocate(order, PP_INT64, codes->length + PP_PAIR_BLOCK, codes->device,
                           &context->error));
  pp_array rows = pp_array_view(order, 0, codes->length);
  PP_TRY(check_unchanged(keys, (const pp_array *const[]){keys->codes[PP_LEFT], codes}, context));
  const pp_bin_codes bins = pp_bins_of(codes, 0, keys->highest + 1);
  PP_TRY(pp_group_by_bins(&bins, &rows, offsets, context));
  joining->order = order->data;
  joining->offsets = offsets->data;
  return PP_OK;
}

static pp_status count_pairs(const pp_joining *joining, pp_array *starts, int64_t *total,
                             pp_context *context) {
  const int device = joining->codes.device;
  const int64_t tiles = pp_divide_up(joining->codes.length, pp_join_tile(device));
  pp_array *counts = pp_scratch(context);
  PP_TRY(pp_array_allocate(counts, PP_INT64, tiles, device, &context->error));
  PP_TRY(pp_backend_of(device)->count_matches(joining, counts, &context->error));
  PP_TRY(pp_offsets(counts, starts, context));
  pp_array_release(counts);
  pp_scalar last;
  PP_TRY(pp_read_element(starts, tiles, &last, context));
  *total = last.integer;
  if (*total > PP_MAX_LENGTH)
    return PP_REFUSE(&context->error,
                     "repeated keys would make %" PRId64 " pairs, which is above the limit of 2^40",
                     *total);
  return PP_OK;
}

pp_status pp_narrow_join_codes(pp_join_codes *keys, pp_context *context) {
  const pp_array *codes[2] = {keys->codes[PP_LEFT], keys->codes[PP_RIGHT]};
  return keys->highest > most_bins(keys, codes) ? renumber(keys, true, context) : PP_OK;
}

pp_status pp_plan_join(pp_join_codes *keys, bool keeps_unmatched, int base, pp_join_plan *plan,
                       pp_context *context) {
  const pp_array *codes[2] = {keys->codes[PP_LEFT], keys->codes[PP_RIGHT]};
  if (!keys->are_right_rows && keys->highest > most_bins(keys, codes))
    PP_TRY(renumber(keys, true, context));
  else if (!keys->are_right_rows)
    PP_TRY(look_up_right_rows(keys, context));
  pp_array *starts = pp_scratch(context);
  *plan =
      (pp_join_plan){.joining = {*codes[PP_LEFT], NULL, NULL, keeps_unmatched, base},
                     .starts = starts,
                     .right_rows = keys->are_right_rows ? keys->highest : codes[PP_RIGHT]->length};
  if (!keys->are_right_rows)
    PP_TRY(group_right_rows(keys, &plan->joining, context));
  pp_array_release(keys->codes[PP_RIGHT]);
  return count_pairs(&plan->joining, starts, &plan->pairs, context);
}

// Linux grants any one block that is no larger than its memory, and ends the process if together
// they turn out to be. So both new results are first asked for as one block, which is not touched.
static pp_status check_room_for_both(int64_t pairs, pp_context *context) {
  enum { UNCHECKED_PAIRS = 1 << 24 };
  void *both = NULL;
  if (pairs > UNCHECKED_PAIRS)
    PP_TRY(pp_allocate((size_t)pairs * 2 * sizeof(int64_t), &both, &context->error));
  pp_release(both);
  return PP_OK;
}

pp_status pp_join(const pp_join_plan *plan, pp_array *i, pp_array *j, pp_context *context) {
  const pp_joining *joining = &plan->joining;
  const int device = joining->codes.device, base = joining->base;
  if (device == PP_CPU && !pp_is_present(i))
    PP_TRY(check_room_for_both(plan->pairs, context));
  pp_positions left = {.result = i, .may_be_longer = true};
  pp_positions right = {.result = j, .name = "out[2]", .may_be_longer = true};
  PP_TRY(pp_prepare_positions(&left, plan->pairs, device, base, joining->codes.length - 1 + base,
                              context));
  PP_TRY(pp_prepare_positions(&right, plan->pairs, device, base - joining->keeps_unmatched,
                              plan->right_rows - 1 + base, context));
  PP_TRY(pp_backend_of(device)->write_matches(joining, plan->starts, left.target, right.target,
                                              &context->error));
  PP_TRY(pp_finish_positions(&left, context));
  return pp_finish_positions(&right, context);
}
