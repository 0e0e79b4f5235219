// The operation compares any two dtypes exactly. The work here is to read each list into an array
// without changing how its values compare with the other side's.
#include "array/ops.h"
#include "lua/comparable.h"
#include "lua/signature.h"
#include "searchsorted/ops.h"
#include "sort/ops.h"

static const char NUMBERS[] = "numbers", BOOLEANS[] = "booleans", STRINGS[] = "strings";

typedef struct {
  pp_argument given;
  const pp_array *array; // null for a list or one value
  const char *kind;      // null for an empty list, and for what will be refused
} side;

static side start_side(pp_call *c, pp_argument given) {
  side one = {given, pp_input_if_array(c, given), NULL};
  int type = given.type == LUA_TTABLE ? pp_first_item_type(c, given) : given.type;
  if (one.array)
    one.kind = one.array->dtype == PP_BOOL ? BOOLEANS : NUMBERS;
  else if (pp_to_string_column(c, given))
    one.kind = STRINGS;
  else if (type == LUA_TNUMBER || type == PP_LUA_TCDATA)
    one.kind = NUMBERS;
  else if (type == LUA_TBOOLEAN || type == LUA_TSTRING)
    one.kind = type == LUA_TBOOLEAN ? BOOLEANS : STRINGS;
  return one;
}

// A list beside an array, which rounds it only if that is a float array of the caller's.
static pp_array *list_beside(pp_call *c, pp_argument list, pp_dtype dtype, bool is_callers,
                             pp_outliers *outliers) {
  *outliers = (pp_outliers){0};
  if (dtype == PP_BOOL)
    return pp_input(c, list, dtype);
  return pp_list_input(c, is_callers && pp_is_float(dtype)
                              ? pp_read_rounded(c, list, dtype)
                              : pp_read_comparable(c, list, dtype, true, outliers));
}

// For a list that no array holds as it is.
static void check_items_ascend(pp_call *c, pp_argument list, int64_t length, pp_dtype beside) {
  pp_scalar before = pp_float_scalar(-INFINITY);
  for (int index = 0; index < length; index++) {
    pp_scalar item = pp_number_item(c, list, index, beside, true);
    if (pp_order_numbers(item, before) < 0)
      pp_refuse_descent(c, list, index);
    before = item;
  }
}

// A list is always checked, as reading it costs more. An array is checked only where the search
// costs more.
static pp_status check_order(side sorted, const pp_array *haystack, int64_t value_count,
                             pp_context *context) {
  enum { ELEMENTS_PER_VALUE = 16 };
  if (sorted.array && value_count * ELEMENTS_PER_VALUE < haystack->length)
    return PP_OK;
  return pp_check_ascending(haystack, "sorted", context);
}

// For a sorted list of int64 or uint64 that had outliers. Beside integers, a fraction acts as a
// whole neighbour does, and what is out of their range lies at an end and is left out.
static void settle_outliers(pp_array *sorted, pp_outliers outliers, pp_insertion_rule *rule) {
  uint64_t *words = sorted->data;
  int64_t kept = 0;
  for (int64_t index = 0, next = 0; index < sorted->length; index++) {
    if (next == outliers.count || outliers.items[next].index != index) {
      words[kept++] = words[index];
      continue;
    }
    double number = pp_scalar_to_double(outliers.items[next++].value);
    if (number < (double)pp_lowest_integer(sorted->dtype))
      rule->first++;
    else if (number < (double)PP_MAX_EXACT_INTEGER)
      words[kept++] = (uint64_t)(int64_t)(rule->after_equals ? ceil(number) : floor(number));
  }
  sorted->length = kept;
}

static const pp_array *read_sorted(pp_call *c, side sorted, side values, pp_insertion_rule *rule) {
  if (sorted.array)
    return sorted.array;
  if (!values.array)
    return pp_input(c, sorted.given, values.kind == BOOLEANS ? PP_BOOL : PP_OWN_DTYPE);
  pp_outliers outliers;
  pp_array *array = list_beside(c, sorted.given, values.array->dtype, true, &outliers);
  if (outliers.count > 0) {
    check_items_ascend(c, sorted.given, array->length, values.array->dtype);
    settle_outliers(array, outliers, rule);
  }
  return array;
}

static pp_status search_one(pp_call *c, side sorted, side value, pp_insertion_rule rule) {
  const pp_array *haystack = read_sorted(c, sorted, value, &rule);
  pp_scalar needle;
  if (!pp_to_operand(c, value.given.index, haystack->dtype, true, &needle))
    pp_refuse_argument(c, value.given, "one value, a list or an array");
  if (sorted.array && pp_is_float(haystack->dtype) && needle.kind != PP_SCALAR_BOOL)
    needle = pp_compared_beside(haystack->dtype, needle);
  int64_t position;
  PP_RUN(c, check_order(sorted, haystack, 1, pp_ready(c)));
  PP_RUN(c, pp_searchsorted_one(haystack, needle, rule, &position, c->context));
  return pp_return_integer(c, position);
}

static pp_status search_many(pp_call *c, side sorted, side values, pp_insertion_rule rule) {
  const pp_array *haystack = read_sorted(c, sorted, values, &rule), *needles = values.array;
  pp_outliers outliers = {0};
  if (!needles)
    needles = list_beside(c, values.given, haystack->dtype, sorted.array != NULL, &outliers);
  pp_array *positions = pp_result(c);
  PP_RUN(c, check_order(sorted, haystack, needles->length, pp_ready(c)));
  PP_RUN(c, pp_searchsorted(haystack, needles, rule, positions, c->context));
  for (const pp_outlier *one = outliers.items; outliers.count-- > 0; one++) {
    int64_t position;
    PP_RUN(c, pp_searchsorted_one(haystack, one->value, rule, &position, c->context));
    PP_RUN(c, pp_write_element(positions, one->index, pp_integer_scalar(position), c->context));
  }
  return PP_OK;
}

// Only the distinct ones are searched for. Beside more strings than the cache holds, it pays to
// sort them first.
static pp_strings read_needles(pp_call *c, pp_argument list, pp_string_search *search) {
  enum { CACHED_STRINGS = 1024 };
  search->do_values_ascend = search->sorted_count > CACHED_STRINGS;
  pp_wanted_strings all = {.count = INT64_MAX, .in_any_order = !search->do_values_ascend};
  pp_call_operand codes = pp_read_ordered_codes(c, list, all);
  pp_strings distinct = pp_read_ranges(c, pp_argument_at(c, codes.strings, list.name));
  search->values = distinct.ranges->data;
  search->value_count = distinct.count;
  search->codes = codes.array->data;
  search->code_count = codes.array->length;
  return distinct;
}

static pp_status search_strings(pp_call *c, side sorted, side values, pp_insertion_rule rule) {
  pp_strings haystack = pp_read_strings(c, sorted.given);
  pp_make_ranges(c, &haystack, NULL, haystack.count);
  int64_t descent = pp_first_descent_of_strings(haystack.ranges->data, haystack.count);
  if (descent >= 0)
    pp_refuse_descent(c, sorted.given, (int)descent);
  pp_string_search search = {.sorted = haystack.ranges->data, .sorted_count = haystack.count};
  if (values.given.type != LUA_TSTRING) {
    const pp_strings needles = read_needles(c, values.given, &search);
    pp_array *positions = pp_result(c);
    pp_context *context = pp_ready(c);
    pp_check_strings_alive(c, haystack);
    pp_check_strings_alive(c, needles);
    return pp_searchsorted_strings(&search, rule, positions, context);
  }
  pp_byte_string needle;
  needle.bytes = lua_tolstring(c->L, values.given.index, &needle.length);
  int64_t position;
  const int32_t code = 0;
  search.values = &needle;
  search.codes = &code;
  search.value_count = search.code_count = 1;
  pp_array answer = pp_borrow(&position, 1, PP_INT64, PP_CPU);
  PP_RUN(c, pp_searchsorted_strings(&search, rule, &answer, pp_ready(c)));
  return pp_return_integer(c, position);
}

static pp_status searchsorted(pp_call *c) {
  static const char *const sides[] = {"left", "right", NULL};
  pp_options_after(c, 2);
  side sorted = start_side(c, pp_positional(c, 1, "sorted"));
  side values = start_side(c, pp_positional(c, 2, "values"));
  pp_insertion_rule rule = {.after_equals = pp_choice_or(c, pp_option(c, "side"), sides, 0) == 1};
  rule.first = pp_base_option(c);
  pp_out_option(c);
  bool is_one_value = !values.array && !pp_is_data(c, values.given);
  if (!sorted.array && !pp_is_data(c, sorted.given))
    pp_refuse_argument(c, sorted.given, "an array or a list");
  if (is_one_value && !values.kind)
    pp_refuse_argument(c, values.given, "one value, a list or an array");
  if (sorted.kind && values.kind && sorted.kind != values.kind)
    pp_raise(c, "cannot look up %s among %s: sorted and values must be of one kind", values.kind,
             sorted.kind);
  if (sorted.kind == STRINGS || values.kind == STRINGS)
    return search_strings(c, sorted, values, rule);
  return is_one_value ? search_one(c, sorted, values, rule) : search_many(c, sorted, values, rule);
}

const pp_function pp_searchsorted_functions[] = {
    {"searchsorted", searchsorted, PP_FUNCTION_AND_METHOD}, {0}};
