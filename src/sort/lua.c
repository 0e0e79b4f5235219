// A list of strings goes through each of these as codes, which the results turn back into strings.
#include "lua/signature.h"
#include "sort/ops.h"

// Whether a list holds numbers that its sorted elements would not give back as they were: integers
// among whole floats or, where the caller's own list is to keep them, LuaJIT's boxes.
static bool needs_own_items(const pp_call_operand *list, bool is_in_place) {
  if (PP_LUA_HAS_INTEGERS)
    return (list->kinds & PP_LUA_INTEGERS) && (list->kinds & PP_WHOLE_FLOATS);
  return is_in_place && !list->strings && pp_is_integer(list->array->dtype);
}

static pp_status sort_items(pp_call *c, const pp_sort_request *request, pp_argument list,
                            bool is_in_place) {
  pp_array *order = pp_call_scratch(c);
  PP_RUN(c, pp_argsort(request, order, pp_ready(c)));
  pp_push_rows(c, list.index, &(pp_call_operand){.array = order}, 0, 1, 0);
  if (!is_in_place)
    return pp_return(c);
  pp_overwrite_list(c, lua_gettop(c->L), list.index);
  return pp_return_argument(c, list);
}

static pp_status sort(pp_call *c) {
  pp_options_after(c, 1);
  pp_argument given = pp_positional(c, 1, "a"), out = pp_option(c, "out");
  bool is_list_in_place =
      given.type == LUA_TTABLE && pp_is_given(out) && lua_rawequal(c->L, given.index, out.index);
  if (!is_list_in_place)
    pp_take_out(c, out);
  pp_array *a = pp_sortable_input(c, given, pp_out_dtype(c, 1));
  pp_sort_request request = {.a = a, .segments = pp_segments_option(c)};
  request.descending = pp_flag(c, pp_option(c, "descending"));
  if ((is_list_in_place || !c->gives_arrays) &&
      needs_own_items(pp_operand_of(c, a), is_list_in_place))
    return sort_items(c, &request, given, is_list_in_place);
  pp_array *sorted = is_list_in_place ? pp_result_into(c, a, given) : pp_result_over(c, a);
  return pp_sort(&request, sorted, pp_ready(c));
}

static pp_status topk(pp_call *c) {
  pp_options_after(c, 2);
  int64_t k = pp_integer(c, pp_positional(c, 2, "k"), 0, INT64_MAX);
  pp_out_option(c);
  pp_argument given = pp_positional(c, 1, "a");
  bool are_strings = pp_holds_strings(c, given);
  const pp_array *a = are_strings ? NULL : pp_input(c, given, pp_out_dtype(c, 1));
  pp_sort_request request = {.segments = pp_segments_option(c)};
  request.descending = !pp_flag(c, pp_option(c, "smallest"));
  if (are_strings) { // the best k of the whole list are among the best k distinct ones
    pp_wanted_strings best = {.count = pp_is_whole_array(request.segments) ? k : INT64_MAX,
                              .are_largest = request.descending};
    a = pp_list_input(c, pp_read_ordered_codes(c, given, best));
  }
  request.a = a;
  request.base = pp_base_option(c);
  pp_array *values = pp_result_like(c, a), *positions = pp_result(c);
  pp_array *offsets = pp_is_whole_array(request.segments) ? NULL : pp_result(c);
  return pp_topk(&request, k, values, positions, offsets, pp_ready(c));
}

const pp_function pp_sort_functions[] = {
    {"sort", sort, PP_FUNCTION_AND_METHOD}, {"topk", topk, PP_FUNCTION_AND_METHOD}, {0}};
