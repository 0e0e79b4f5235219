// Each column is read beside its counterpart, as a set's values are beside its keys.
#include "join/ops.h"
#include "keys/lua_columns.h"
#include "lua/comparable.h"
#include "lua/signature.h"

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
    const pp_array *array = pp_input_uncomputed(c, column_of(c, side, nth), &source);
    if (array && !c->has_device)
      pp_work_on(c, array->device);
    pp_close_scope(c, scope);
  }
}

// Rounded to a float array's dtype, and otherwise exact. `other` may be null.
static const pp_array *read_list_beside(pp_call *c, pp_argument list, const pp_array *other,
                                        pp_outliers *outliers) {
  if (!other || other->dtype == PP_BOOL || pp_first_item_type(c, list) == LUA_TBOOLEAN)
    return pp_input(c, list, PP_OWN_DTYPE);
  if (pp_is_float(other->dtype) && !pp_is_list_operand(pp_operand_of(c, other)))
    return pp_list_input(c, pp_read_rounded(c, list, other->dtype));
  return pp_list_input(c, pp_read_comparable(c, list, other->dtype, false, outliers));
}

static void read_column(pp_call *c, const pp_argument given[2], const pp_array *values[2],
                        pp_outliers outliers[2]) {
  pp_string_keys dictionary = {0};
  bool has_strings[2];
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    values[side] = pp_input_if_array(c, given[side]);
    has_strings[side] = pp_is_string_list(c, given[side]);
  }
  if (has_strings[PP_RIGHT])
    values[PP_RIGHT] = pp_list_input(c, pp_key_codes(c, given[PP_RIGHT], false, &dictionary));
  if (has_strings[PP_LEFT])
    values[PP_LEFT] = pp_list_input(c, pp_codes_among_keys(c, given[PP_LEFT], dictionary));
  for (int side = PP_RIGHT; side >= PP_LEFT; side--)
    if (!values[side])
      values[side] = read_list_beside(c, given[side], values[!side], outliers + side);
  if (has_strings[PP_LEFT] != has_strings[PP_RIGHT] && values[PP_LEFT]->length > 0 &&
      values[PP_RIGHT]->length > 0)
    pp_raise(c, "%s and %s must be of one kind, but only %s holds strings", given[PP_LEFT].name,
             given[PP_RIGHT].name, given[has_strings[PP_RIGHT]].name);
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
  column.is_alone = sides[PP_LEFT].count == 1 && !has_outliers;
  PP_RUN(c, pp_add_join_column(keys, &column, i, j, pp_ready(c)));
  if (!has_outliers)
    return PP_OK;
  for (int side = PP_LEFT; side <= PP_RIGHT; side++)
    column.values[side] =
        flag_outliers(c, column.names[side], keys->codes[side]->length, outliers[side]);
  PP_RUN(c, pp_add_join_column(keys, &column, i, j, pp_ready(c)));
  return PP_OK;
}

static pp_status join(pp_call *c) {
  static const char *const kinds[] = {"inner", "left", NULL};
  pp_options_after(c, 2);
  join_side sides[2];
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    start_side(c, pp_positional(c, side + 1, side == PP_LEFT ? "left" : "right"), sides + side);
    note_arrays(c, sides + side);
  }
  if (sides[PP_LEFT].count != sides[PP_RIGHT].count)
    pp_raise(c, "left and right must have the same number of columns, got %d and %d",
             sides[PP_LEFT].count, sides[PP_RIGHT].count);
  bool keeps_unmatched = pp_choice_or(c, pp_option(c, "how"), kinds, 0);
  int base = pp_base_option(c);
  pp_out_option(c);
  pp_array *i = pp_result(c), *j = pp_result(c);
  pp_join_codes keys = {.codes = {pp_call_scratch(c), pp_call_scratch(c)}};
  for (int nth = 0; nth < sides[PP_LEFT].count; nth++) {
    pp_scope scope = pp_open_scope(c);
    PP_TRY(add_column(c, sides, nth, &keys, i, j));
    pp_close_scope(c, scope);
  }
  pp_join_plan plan;
  PP_TRY(pp_plan_join(&keys, keeps_unmatched, base, &plan, c->context));
  if (!c->gives_arrays)
    pp_check_list_length(c, plan.pairs);
  *pp_filled_length(c) = plan.pairs;
  return pp_join(&plan, i, j, pp_ready(c));
}

const pp_function pp_join_functions[] = {{"join", join, PP_FUNCTION_AND_METHOD}, {0}};
