#include "binding/families.h"
#include "binding/lists.h"
#include "transform/ops.h"

static pp_operator operator_argument(pp_call *call, int index) {
  return (pp_operator)pp_choice_argument(call, index, "op", pp_operator_names);
}

static bool is_array(pp_call *call, int index) {
  return pp_to_userdata(call->L, index, PP_ARRAY_METATABLE) != NULL;
}

// The dtype of the first array among the terms `a` and `b`, which are side by side.
static pp_dtype dtype_of_terms(pp_call *call, int a) {
  return is_array(call, a) ? pp_array_argument(call, a, "a")->dtype
                           : pp_array_argument(call, a + 1, "b")->dtype;
}

// Reads the terms `a` and `b`, and between their values and their arrays pushes the result.
static void take_terms(pp_call *call, int a, pp_dtype dtype, int out, pp_term terms[2]) {
  static const char *const names[] = {"a", "b"};
  for (int i = 0; i < 2; i++)
    if (!is_array(call, a + i))
      terms[i].value = pp_element_argument(call, a + i, names[i], dtype);
  pp_push_result(call, out);
  for (int i = 0; i < 2; i++)
    if (is_array(call, a + i))
      terms[i].array = pp_array_argument(call, a + i, names[i]);
}

// (function, op, a, b, out?, a_is_list?, b_is_list?)
static pp_status transform(pp_call *call) {
  pp_operator op = operator_argument(call, 2);
  pp_dtype dtype = dtype_of_terms(call, 3);
  pp_term terms[2] = {{.is_list = lua_toboolean(call->L, 6) && is_array(call, 3)},
                      {.is_list = lua_toboolean(call->L, 7) && is_array(call, 4)}};
  take_terms(call, 3, pp_is_integer(dtype) ? dtype : pp_term_dtype(op, dtype), 5, terms);
  return pp_transform(op, terms, terms + 1, pp_result(call, 1), &call->context);
}

// (function, mask, a, b, out?, dtype?): the dtype is for two single values
static pp_status where(pp_call *call) {
  pp_dtype dtype =
      is_array(call, 3) || is_array(call, 4) ? dtype_of_terms(call, 3) : pp_dtype_argument(call, 6);
  pp_term terms[2] = {0};
  take_terms(call, 3, dtype, 5, terms);
  return pp_where(pp_array_argument(call, 2, "mask"), terms, terms + 1, dtype, pp_result(call, 1),
                  &call->context);
}

// (function, name, list, dtype, op, list_is_first) -> bounds, depends, answers
// For numbers that are to be compared with integers of `dtype`. Where `depends` is true the bound
// compares as the number does; elsewhere the answer is known.
static pp_status comparison_bounds(pp_call *call) {
  lua_State *L = call->L;
  const char *name = luaL_checkstring(L, 2);
  int64_t length = pp_survey_list(call, 3, name).length;
  pp_dtype dtype = pp_dtype_argument(call, 4);
  pp_operator op = operator_argument(call, 5);
  pp_array *bounds = pp_new_array(call), *depends = pp_new_array(call);
  pp_array *answers = pp_new_array(call);
  PP_TRY(pp_array_allocate(bounds, dtype, length, PP_CPU, &call->context.error));
  PP_TRY(pp_array_allocate(depends, PP_BOOL, length, PP_CPU, &call->context.error));
  PP_TRY(pp_array_allocate(answers, PP_BOOL, length, PP_CPU, &call->context.error));
  for (int index = 0; index < length; index++) {
    lua_rawgeti(L, 3, index + 1);
    pp_scalar number;
    if (!pp_to_element(L, -1, dtype, &number) || number.kind == PP_SCALAR_BOOL)
      pp_refuse_item(call, name, index, "not a number");
    lua_pop(L, 1);
    pp_verdict verdict = pp_plan_comparison(op, lua_toboolean(L, 6), dtype, &number);
    pp_scalar_store(dtype, bounds->data, index,
                    verdict == PP_DEPENDS ? number : pp_integer_scalar(0), PP_EXACT);
    ((uint8_t *)depends->data)[index] = verdict == PP_DEPENDS;
    ((uint8_t *)answers->data)[index] = verdict == PP_ALWAYS_TRUE;
  }
  return PP_OK;
}

// (function, op)
static pp_status check_operator(pp_call *call) {
  operator_argument(call, 2);
  return PP_OK;
}

const pp_binding pp_transform_bindings[] = {{"check_operator", check_operator},
                                            {"transform", transform},
                                            {"where", where},
                                            {"comparison_bounds", comparison_bounds},
                                            {0}};
