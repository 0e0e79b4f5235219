// Lists go straight to int64 here, so that no integer is rounded on the way.
#include "lua/signature.h"
#include "trapezoid/ops.h"

static int64_t group_size_at(pp_call *c, int position) {
  return pp_integer(c, pp_positional(c, position, "n"), 0, PP_MAX_GROUP);
}

static int64_t height(pp_call *c) {
  return pp_integer_or(c, pp_positional(c, 2, "the height h"), 0, INT64_MAX, INT64_MAX);
}

static int64_t one_position(pp_call *c, pp_argument argument) {
  pp_scalar position = pp_whole_number(c, argument);
  if (position.kind != PP_SCALAR_INT)
    pp_raise(c, "%s is %s, which is out of range", argument.name, pp_decimal(position).text);
  return position.integer;
}

static pp_status area(pp_call *c) {
  pp_no_options_after(c, 2);
  int64_t n = group_size_at(c, 1);
  return pp_return_integer(c, pp_trapezoid_area(n, height(c)));
}

static pp_status segmented_threads(pp_call *c) {
  pp_options_after_optional(c, 2);
  const pp_array *offsets = pp_input(c, pp_positional(c, 1, "offsets"), PP_INT64);
  int64_t h = height(c), total;
  pp_out_option(c);
  pp_array *totals = pp_result(c);
  PP_RUN(c, pp_segmented_threads(offsets, h, totals, &total, pp_ready(c)));
  return pp_return_integer(c, total);
}

static pp_status pairs(pp_call *c) {
  pp_options_after_optional(c, 2);
  const pp_array *offsets = pp_input(c, pp_positional(c, 1, "offsets"), PP_INT64);
  int64_t h = height(c);
  int base = pp_base_option(c);
  pp_argument given_first = pp_option(c, "first");
  int64_t count = pp_integer_or(c, pp_option(c, "count"), 0, INT64_MAX, INT64_MAX);
  pp_out_option(c);
  pp_end_options(c);
  int64_t first = pp_integer_or(c, given_first, base, INT64_MAX, base);
  pp_array *i = pp_result(c), *j = pp_result(c);
  // More pairs than a list can hold are refused before any work goes into them.
  if (!c->gives_arrays && count > PP_LONGEST_LIST) {
    int64_t total;
    PP_RUN(c, pp_segmented_threads(offsets, h, pp_scratch(c->context), &total, pp_ready(c)));
    pp_check_list_length(c, pp_min(count, total - (first - base)));
  }
  return pp_trapezoid_pairs(offsets, h, first, count, base, i, j, pp_ready(c));
}

static pp_status unravel(pp_call *c) {
  pp_options_after(c, 2);
  pp_argument k = pp_positional(c, 1, "k");
  int64_t n = group_size_at(c, 2);
  int base = pp_base_option(c);
  pp_out_option(c);
  if (!pp_is_data(c, k)) {
    int64_t number = one_position(c, k);
    pp_pair pair;
    PP_RUN(c, pp_unravel_one(number, n, base, &pair, pp_ready(c)));
    pp_return_integer(c, pair.i);
    return pp_return_integer(c, pair.j);
  }
  const pp_array *numbers = pp_input(c, k, PP_INT64);
  pp_array *i = pp_result(c), *j = pp_result(c);
  return pp_unravel_all(numbers, n, base, i, j, pp_ready(c));
}

// A single position becomes an array of one.
static const pp_array *positions_input(pp_call *c, pp_argument positions, bool is_single) {
  if (!is_single)
    return pp_input(c, positions, PP_INT64);
  int64_t position = one_position(c, positions);
  pp_array *array = pp_allocate_scratch(c, PP_INT64, 1, PP_CPU);
  *(int64_t *)array->data = position;
  return pp_list_input(c, (pp_call_operand){.array = array, .name = positions.name});
}

static pp_status ravel(pp_call *c) {
  pp_options_after(c, 3);
  pp_argument i = pp_positional(c, 1, "i"), j = pp_positional(c, 2, "j");
  int64_t n = group_size_at(c, 3), number;
  int base = pp_base_option(c);
  pp_out_option(c);
  bool i_is_single = !pp_is_data(c, i), j_is_single = !pp_is_data(c, j);
  if (i_is_single && j_is_single) {
    pp_pair pair;
    pair.i = one_position(c, i);
    pair.j = one_position(c, j);
    PP_RUN(c, pp_ravel_one(pair, n, base, &number, pp_ready(c)));
    return pp_return_integer(c, number);
  }
  const pp_array *all_i = positions_input(c, i, i_is_single);
  const pp_array *all_j = positions_input(c, j, j_is_single);
  pp_array *k = pp_result(c);
  return pp_ravel_all(all_i, all_j, i_is_single, j_is_single, n, base, k, pp_ready(c));
}

const pp_function pp_trapezoid_functions[] = {
    {"trapezoid.area", area, PP_FUNCTION},
    {"trapezoid.segmented_threads", segmented_threads, PP_FUNCTION},
    {"trapezoid.pairs", pairs, PP_FUNCTION},
    {"trapezoid.unravel", unravel, PP_FUNCTION},
    {"trapezoid.ravel", ravel, PP_FUNCTION},
    {0}};
