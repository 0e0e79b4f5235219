#include "binding/families.h"
#include "binding/lists.h"
#include "searchsorted/ops.h"

// From (function, _, _, side?, base?)
static pp_insertion_rule rule_argument(pp_call *call) {
  static const char *const sides[] = {"left", "right", NULL};
  return (pp_insertion_rule){.after_equals = pp_optional_choice(call, 4, "side", sides) == 1,
                             .first = pp_optional_base(call, 5)};
}

// (function, sorted, values, side?, base?, out?, skipped?)
// `skipped` more elements come before `sorted`, and before every value.
static pp_status search(pp_call *call) {
  pp_insertion_rule rule = rule_argument(call);
  rule.first += pp_optional_integer(call, 7, "skipped", 0, PP_MAX_LENGTH, 0);
  pp_push_result(call, 6);
  return pp_searchsorted(pp_array_argument(call, 2, "sorted"), pp_array_argument(call, 3, "values"),
                         rule, pp_result(call, 1), &call->context);
}

// (function, sorted, value, side?, base?, rounds) -> position
static pp_status search_one(pp_call *call) {
  lua_State *L = call->L;
  pp_insertion_rule rule = rule_argument(call);
  pp_dtype dtype = pp_array_argument(call, 2, "sorted")->dtype;
  pp_scalar value;
  if (!pp_to_element(L, 3, dtype, &value))
    pp_raise(call, "values must be one value, a list or an array, got %s", pp_describe(L, 3).text);
  if (lua_toboolean(L, 6) && pp_is_float(dtype) && value.kind != PP_SCALAR_BOOL)
    value = pp_rounded_to(dtype, value);
  int64_t position;
  PP_TRY(pp_searchsorted_one(pp_array_argument(call, 2, "sorted"), value, rule, &position,
                             &call->context));
  pp_push_integer(call, position);
  return PP_OK;
}

static void read_strings(pp_call *call, int index, const char *name, int64_t count,
                         pp_byte_string *strings) {
  lua_State *L = call->L;
  for (int at = 0; at < count; at++) {
    lua_rawgeti(L, index, at + 1);
    if (lua_type(L, -1) != LUA_TSTRING)
      pp_refuse_item(call, name, at, "not a string");
    strings[at].bytes = lua_tolstring(L, -1, &strings[at].length);
    lua_pop(L, 1);
  }
}

// (function, sorted list, list of values, side?, base?, out?)
// No Lua code runs between reading the strings and the search, so none of them can be collected.
static pp_status search_strings(pp_call *call) {
  pp_insertion_rule rule = rule_argument(call);
  int64_t sorted_count = pp_survey_list(call, 2, "sorted").length;
  int64_t value_count = pp_survey_list(call, 3, "values").length;
  pp_push_result(call, 6);
  pp_array *room = pp_new_array(call);
  int64_t bytes = (sorted_count + value_count) * (int64_t)sizeof(pp_byte_string);
  PP_TRY(pp_array_allocate(room, PP_UINT8, bytes, PP_CPU, &call->context.error));
  pp_byte_string *sorted = room->data, *values = sorted + sorted_count;
  read_strings(call, 2, "sorted", sorted_count, sorted);
  read_strings(call, 3, "values", value_count, values);
  PP_TRY(pp_searchsorted_strings(sorted, sorted_count, values, value_count, rule,
                                 pp_result(call, 1), &call->context));
  pp_array_release(room);
  lua_pop(call->L, 1);
  return PP_OK;
}

const pp_binding pp_searchsorted_bindings[] = {{"searchsorted", search},
                                               {"searchsorted_one", search_one},
                                               {"searchsorted_strings", search_strings},
                                               {0}};
