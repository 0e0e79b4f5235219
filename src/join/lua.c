// Each column is read beside its counterpart, as a set's values are beside its keys.
#include "join/ops_asof.h"
#include "keys/lua_columns.h"
#include "lua/comparable.h"
#include "lua/signature.h"
#include "searchsorted/ops.h"

typedef struct {
  pp_argument given;
  bool has_columns; // it is a list of them, and not one
  int count;
  char column_name[24];
} join_side;

static void start_side(pp_call *c, pp_argument given, join_side *side) {
  *side = (join_side){.given = given, .has_columns = pp_is_column_list(c, given), .count = 1};
  if (side->has_columns)
    side->count = (int)pp_max(1, pp_survey_list(c, given).length);
}

// It may push the column.
static pp_argument column_of(pp_call *c, join_side *side, int nth) {
  pp_argument column = side->given;
  if (side->has_columns) {
    snprintf(side->column_name, sizeof side->column_name, "%s[%d]", side->given.name, nth + 1);
    lua_rawgeti(c->L, side->given.index, nth + 1);
    column = pp_argument_at(c, lua_gettop(c->L), side->column_name);
  }
  if (!pp_is_data(c, column))
    pp_refuse_argument(c, column, "an array or a list");
  return column;
}

// The first array, in whichever column, decides where lists go and that the results are arrays.
static void note_arrays(pp_call *c, join_side *side) {
  for (int nth = 0; nth < side->count; nth++) {
    pp_scope scope = pp_open_scope(c);
    const pp_expression *source;
    const pp_argument column = column_of(c, side, nth);
    const pp_array *array = pp_input_uncomputed(c, column, &source);
    if (pp_to_string_column(c, column))
      pp_give_arrays(c);
    if (array && !c->has_device)
      pp_work_on(c, array->device);
    pp_close_scope(c, scope);
  }
}

// Rounded to a float array's dtype, and otherwise exact. `other` may be null.
static const pp_array *read_list_beside(pp_call *c, pp_argument list, const pp_array *other,
                                        bool is_ordered, pp_outliers *outliers) {
  if (!other || other->dtype == PP_BOOL || pp_first_item_type(c, list) == LUA_TBOOLEAN)
    return pp_input(c, list, PP_OWN_DTYPE);
  if (pp_is_float(other->dtype) && !pp_is_list_operand(pp_operand_of(c, other)))
    return pp_list_input(c, pp_read_rounded(c, list, other->dtype));
  return pp_list_input(c, pp_read_comparable(c, list, other->dtype, is_ordered, outliers));
}

static void check_both_are_strings(pp_call *c, const pp_argument given[2],
                                   const bool has_strings[2], const pp_array *const values[2]) {
  if (has_strings[PP_LEFT] != has_strings[PP_RIGHT] && values[PP_LEFT]->length > 0 &&
      values[PP_RIGHT]->length > 0)
    pp_raise(c, "%s and %s must be of one kind, but only %s holds strings", given[PP_LEFT].name,
             given[PP_RIGHT].name, given[has_strings[PP_RIGHT]].name);
}

static void read_column(pp_call *c, const pp_argument given[2], const pp_array *values[2],
                        pp_outliers outliers[2]) {
  pp_string_keys dictionary = {0};
  bool has_strings[2];
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    values[side] = pp_input_if_array(c, given[side]);
    has_strings[side] = pp_holds_strings(c, given[side]);
  }
  if (has_strings[PP_RIGHT])
    values[PP_RIGHT] =
        pp_list_input(c, pp_key_codes(c, given[PP_RIGHT], given[PP_LEFT], &dictionary));
  if (has_strings[PP_LEFT])
    values[PP_LEFT] = pp_list_input(c, pp_codes_among_keys(c, given[PP_LEFT], &dictionary));
  for (int side = PP_RIGHT; side >= PP_LEFT; side--)
    if (!values[side])
      values[side] = read_list_beside(c, given[side], values[!side], false, outliers + side);
  check_both_are_strings(c, given, has_strings, values);
}

// A column that is true where a list has a number that the other side's dtype lacks. Only one side
// has any, so such a row matches nothing.
static const pp_array *flag_outliers(pp_call *c, const char *name, int64_t length,
                                     pp_outliers outliers) {
  pp_array *flags = pp_allocate_scratch(c, PP_BOOL, length, PP_CPU);
  memset(flags->data, 0, (size_t)length);
  for (int64_t nth = 0; nth < outliers.count; nth++)
    ((uint8_t *)flags->data)[outliers.items[nth].index] = 1;
  return pp_list_input(c, (pp_call_operand){.array = flags, .name = name});
}

static pp_status add_column(pp_call *c, join_side sides[2], int nth, pp_join_codes *keys,
                            const pp_array *i, const pp_array *j) {
  const pp_argument given[2] = {column_of(c, &sides[PP_LEFT], nth),
                                column_of(c, &sides[PP_RIGHT], nth)};
  pp_join_column column = {.names = {given[PP_LEFT].name, given[PP_RIGHT].name}};
  pp_outliers outliers[2] = {{0}};
  read_column(c, given, column.values, outliers);
  const bool has_outliers = outliers[PP_LEFT].count + outliers[PP_RIGHT].count > 0;
  column.is_alone = sides[PP_LEFT].count == 1 + keys->is_asof && !has_outliers;
  PP_RUN(c, pp_add_join_column(keys, &column, i, j, pp_ready(c)));
  if (!has_outliers)
    return PP_OK;
  for (int side = PP_LEFT; side <= PP_RIGHT; side++)
    column.values[side] =
        flag_outliers(c, column.names[side], keys->codes[side]->length, outliers[side]);
  PP_RUN(c, pp_add_join_column(keys, &column, i, j, pp_ready(c)));
  return PP_OK;
}

// Gives each left string the code of the last right one that is not above it, or -1.
static pp_status codes_not_above(pp_call *c, const pp_call_operand codes[2],
                                 const pp_array **left) {
  pp_strings distinct[2];
  for (int side = PP_LEFT; side <= PP_RIGHT; side++)
    distinct[side] = pp_read_ranges(c, pp_argument_at(c, codes[side].strings, codes[side].name));
  const pp_string_search search = {.sorted = distinct[PP_RIGHT].ranges->data,
                                   .sorted_count = distinct[PP_RIGHT].count,
                                   .values = distinct[PP_LEFT].ranges->data,
                                   .value_count = distinct[PP_LEFT].count,
                                   .codes = codes[PP_LEFT].array->data,
                                   .code_count = codes[PP_LEFT].array->length,
                                   .do_values_ascend = true};
  pp_array *found = pp_allocate_scratch(c, PP_INT32, search.code_count, PP_CPU);
  const pp_insertion_rule rule = {.after_equals = true, .first = -1};
  for (int side = PP_LEFT; side <= PP_RIGHT; side++)
    pp_check_strings_alive(c, distinct[side]);
  PP_RUN(c, pp_searchsorted_strings(&search, rule, found, c->context));
  *left = pp_list_input(c, (pp_call_operand){.array = found, .name = codes[PP_LEFT].name});
  return PP_OK;
}

// The last column of an as-of join is compared by order. A list that the other side's dtype cannot
// hold is read in its own.
static pp_status read_times(pp_call *c, const pp_argument given[2], const pp_array *values[2]) {
  pp_call_operand codes[2];
  bool has_strings[2];
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    has_strings[side] = pp_holds_strings(c, given[side]);
    if (has_strings[side])
      codes[side] = pp_read_ordered_codes(c, given[side], PP_ALL_STRINGS);
    values[side] =
        has_strings[side] ? pp_list_input(c, codes[side]) : pp_input_if_array(c, given[side]);
  }
  if (has_strings[PP_LEFT] && has_strings[PP_RIGHT])
    PP_TRY(codes_not_above(c, codes, &values[PP_LEFT]));
  for (int side = PP_RIGHT; side >= PP_LEFT; side--) {
    pp_outliers outliers = {0};
    if (!values[side])
      values[side] = read_list_beside(c, given[side], values[!side], true, &outliers);
    if (outliers.count > 0)
      values[side] = pp_input(c, given[side], PP_OWN_DTYPE);
  }
  check_both_are_strings(c, given, has_strings, values);
  return PP_OK;
}

static pp_status join_asof(pp_call *c, join_side sides[2], pp_join_codes *keys, int base,
                           pp_array *i, pp_array *j) {
  const int last = sides[PP_LEFT].count - 1;
  const pp_argument given[2] = {column_of(c, &sides[PP_LEFT], last),
                                column_of(c, &sides[PP_RIGHT], last)};
  pp_join_column times = {.names = {given[PP_LEFT].name, given[PP_RIGHT].name}, .is_alone = true};
  PP_TRY(read_times(c, given, times.values));
  *pp_filled_length(c) = times.values[PP_LEFT]->length;
  return pp_join_asof(keys, &times, base, i, j, pp_ready(c));
}

static pp_status join(pp_call *c) {
  enum { INNER, LEFT, ASOF };
  static const char *const kinds[] = {"inner", "left", "asof", NULL};
  pp_options_after(c, 2);
  join_side sides[2];
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    start_side(c, pp_positional(c, side + 1, side == PP_LEFT ? "left" : "right"), sides + side);
    note_arrays(c, sides + side);
  }
  if (sides[PP_LEFT].count != sides[PP_RIGHT].count)
    pp_raise(c, "left and right must have the same number of columns, got %d and %d",
             sides[PP_LEFT].count, sides[PP_RIGHT].count);
  int how = pp_choice_or(c, pp_option(c, "how"), kinds, INNER);
  int base = pp_base_option(c);
  pp_out_option(c);
  pp_array *i = pp_result(c), *j = pp_result(c);
  pp_join_codes keys = {.codes = {pp_call_scratch(c), pp_call_scratch(c)}, .is_asof = how == ASOF};
  for (int nth = 0; nth < sides[PP_LEFT].count - keys.is_asof; nth++) {
    pp_scope scope = pp_open_scope(c);
    PP_TRY(add_column(c, sides, nth, &keys, i, j));
    pp_close_scope(c, scope);
  }
  if (how == ASOF)
    return join_asof(c, sides, &keys, base, i, j);
  pp_join_plan plan;
  PP_TRY(pp_plan_join(&keys, how == LEFT, base, &plan, c->context));
  if (!c->gives_arrays)
    pp_check_list_length(c, plan.pairs);
  *pp_filled_length(c) = plan.pairs;
  return pp_join(&plan, i, j, pp_ready(c));
}

const pp_function pp_join_functions[] = {{"join", join, PP_FUNCTION_AND_METHOD}, {0}};
