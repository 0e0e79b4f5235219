// transform, the arithmetic operators of arrays, diff and where.
#include "lua/comparable.h"
#include "lua/sides.h"
#include "lua/signature.h"
#include "lua/wide.h"
#include "transform/ops.h"

PP_ALWAYS_INLINE pp_side start_side(pp_call *c, pp_argument given) {
  if (given.type == LUA_TNIL || given.type == LUA_TFUNCTION || given.type == LUA_TTHREAD)
    pp_refuse_argument(c, given, "an array, a list or one value");
  return pp_start_side(c, given);
}

// Whether a number's value counts, and not just its bits.
static bool is_ordered(pp_operator op) {
  return op == PP_OP_DIVIDE || op == PP_OP_MIN || op == PP_OP_MAX || op >= PP_OP_LESS;
}

PP_ALWAYS_INLINE pp_term term_of(pp_call *c, const pp_side *side, pp_dtype dtype, bool ordered) {
  if (side->array)
    return (pp_term){.array = side->array, .is_list = pp_is_list_side(side)};
  return (pp_term){.value = pp_operand_value(c, side->given, dtype, ordered)};
}

// The dtype that gives a list's items, or a single value, their meaning beside `dtype`. Integers
// keep their own even in a division, so that decimal strings and hashes still serve.
static pp_dtype read_beside(pp_operator op, pp_dtype dtype) {
  return pp_is_integer(dtype) ? dtype : pp_term_dtype(op, dtype);
}

PP_ALWAYS_INLINE pp_status run_transform(pp_call *c, pp_operator op, const pp_side *a,
                                         const pp_side *b, pp_array **result) {
  const pp_array *model = pp_leading_array(a, b);
  if (!model)
    pp_raise(c, "a or b must be an array or a list, got %s and %s",
             pp_describe(c, a->given.index).text, pp_describe(c, b->given.index).text);
  pp_dtype dtype = a->array && b->array ? model->dtype : read_beside(op, model->dtype);
  pp_term left = term_of(c, a, dtype, is_ordered(op)), right = term_of(c, b, dtype, is_ordered(op));
  *result = !c->has_list || pp_is_comparison(op)
                ? pp_result(c)
                : pp_result_computed_from(c, model, pp_transformed_dtype(op, model->dtype),
                                          op <= PP_OP_DIVIDE);
  // A whole quotient of Lua's integers is exact if float64 held them.
  if (op == PP_OP_DIVIDE && a->kinds == PP_LUA_INTEGERS)
    pp_last_result(c)->keeps_integers = a->dtype == PP_FLOAT64 && b->dtype == PP_FLOAT64;
  return pp_transform(op, &left, &right, *result, pp_ready(c));
}

static pp_array *new_list_input(pp_call *c, const pp_side *side, pp_dtype dtype, int64_t length) {
  pp_array *array = pp_allocate_scratch(c, dtype, length, PP_CPU);
  return pp_list_input(c, (pp_call_operand){.array = array, .name = side->given.name});
}

// Compares elements of `dtype` with a list of any numbers, which that dtype need not hold. Each
// number becomes a bound that compares as it does; or else the answer is known, and is put in
// after.
static pp_status compare_exactly(pp_call *c, pp_operator op, pp_side *a, pp_side *b,
                                 pp_dtype dtype) {
  pp_side *numbers = a->dtype == dtype ? b : a;
  pp_read_list_side(c, numbers == a ? b : a, dtype);
  pp_array *result;
  if (!pp_is_list_side(numbers))
    return run_transform(c, op, a, b, &result);
  int64_t length = pp_survey_list(c, numbers->given).length;
  pp_array *bounds = new_list_input(c, numbers, dtype, length);
  pp_array *depends = new_list_input(c, numbers, PP_BOOL, length);
  pp_array *answers = new_list_input(c, numbers, PP_BOOL, length);
  for (int index = 0; index < length; index++) {
    lua_rawgeti(c->L, numbers->given.index, index + 1);
    pp_scalar number;
    if (!pp_to_operand(c, -1, dtype, is_ordered(op), &number) || number.kind == PP_SCALAR_BOOL)
      pp_refuse_item(c, numbers->given, index, "not a number");
    lua_pop(c->L, 1);
    pp_verdict verdict = pp_plan_comparison(op, numbers == a, dtype, &number);
    pp_scalar_store(dtype, bounds->data, index,
                    verdict == PP_DEPENDS ? number : pp_integer_scalar(0), PP_EXACT);
    ((uint8_t *)depends->data)[index] = verdict == PP_DEPENDS;
    ((uint8_t *)answers->data)[index] = verdict == PP_ALWAYS_TRUE;
  }
  numbers->array = bounds;
  PP_TRY(run_transform(c, op, a, b, &result));
  return pp_where(depends, &(pp_term){.array = result}, &(pp_term){.array = answers}, PP_BOOL,
                  result, c->context);
}

// For a list beside an array of float16 or float32. False if that dtype cannot stand for it.
static bool read_rounded_side(pp_call *c, pp_side *side, pp_dtype dtype) {
  pp_call_operand list = pp_read_rounded(c, side->given, dtype);
  if (list.array->dtype == dtype)
    side->array = pp_list_input(c, list);
  else
    pp_array_release(list.array);
  return side->array != NULL;
}

// For `+`, `-` and `*` of sides whose own dtypes have given `dtype`. See lua/wide.h.
static pp_dtype arithmetic_dtype(pp_call *c, pp_operator op, const pp_side *a, const pp_side *b,
                                 pp_dtype dtype) {
  if (!pp_has_float_out(c) && !(a->kinds & ~PP_LUA_INTEGERS))
    return a->kinds == PP_LUA_INTEGERS ? PP_INT64 : dtype; // as Lua computes
  bool is_exact = op != PP_OP_MULTIPLY && dtype == PP_INT64 &&
                  pp_cannot_wrap(pp_measure_wholes(c, a->inferred, a->given).largest +
                                 pp_measure_wholes(c, b->inferred, b->given).largest);
  return is_exact ? PP_INT64 : PP_FLOAT64;
}

static pp_status apply_to_lists(pp_call *c, pp_operator op, pp_side *a, pp_side *b) {
  bool compares = pp_is_comparison(op);
  pp_dtype of_out = compares || pp_has_float_out(c) ? PP_OWN_DTYPE : pp_out_dtype(c, 1);
  pp_dtype dtype = pp_shared_dtype(c, a, b, of_out);
  pp_array *result;
  if (compares && pp_is_narrow_float(dtype) && read_rounded_side(c, a->array ? b : a, dtype))
    return run_transform(c, op, a, b, &result);
  if (compares && dtype != PP_BOOL && dtype != PP_FLOAT64)
    return compare_exactly(c, op, a, b, dtype);
  if (op <= PP_OP_MULTIPLY && (a->inferred || b->inferred) && dtype != PP_BOOL)
    dtype = arithmetic_dtype(c, op, a, b, dtype);
  pp_reading reading = {pp_term_dtype(op, dtype), read_beside(op, dtype), PP_NEAREST,
                        is_ordered(op)};
  pp_read_list_side_as(c, a, reading);
  pp_read_list_side_as(c, b, reading);
  return run_transform(c, op, a, b, &result);
}

// The sides are at these positions.
static pp_status apply(pp_call *c, int left, pp_operator op, int right) {
  pp_side a = start_side(c, pp_positional(c, left, "a"));
  pp_side b = start_side(c, pp_positional(c, right, "b"));
  if (pp_is_list_side(&a) || pp_is_list_side(&b))
    return apply_to_lists(c, op, &a, &b);
  pp_array *result;
  return run_transform(c, op, &a, &b, &result);
}

static pp_status transform(pp_call *c) {
  pp_options_after(c, 3);
  pp_operator op = (pp_operator)pp_advised_choice(c, pp_positional(c, 2, "op"), pp_operator_names,
                                                  "; for other arithmetic, use an expression such "
                                                  "as pp.eval(\"exp(a) % k\", { a = a, k = 2 })");
  pp_out_option(c);
  return apply(c, 1, op, 3);
}

// Reads a list as `-` would if it stood on both sides.
static void read_list_to_subtract(pp_call *c, pp_side *a) {
  pp_dtype dtype = pp_has_float_out(c) ? PP_OWN_DTYPE : pp_out_dtype(c, 1);
  if (dtype == PP_OWN_DTYPE) {
    const pp_call_operand list = pp_read_list(c, a->given, PP_OWN_DTYPE);
    *a = (pp_side){a->given, NULL, list.array->dtype, list.array, list.kinds};
    dtype = a->dtype == PP_BOOL ? PP_BOOL : arithmetic_dtype(c, PP_OP_SUBTRACT, a, a, a->dtype);
  }
  pp_read_list_side_as(c, a, (pp_reading){dtype, dtype, PP_NEAREST, false});
}

static pp_status diff(pp_call *c) {
  pp_options_after(c, 1);
  pp_side a = pp_start_side(c, pp_positional(c, 1, "a"));
  pp_out_option(c);
  if (!a.array && !pp_is_list_side(&a))
    pp_refuse_argument(c, a.given, "an array or a list");
  if (!a.array)
    read_list_to_subtract(c, &a);
  pp_array *result = pp_result_computed_from(c, a.array, a.array->dtype, true);
  return pp_diff(a.array, result, pp_ready(c));
}

static pp_status where(pp_call *c) {
  pp_options_after(c, 3);
  const pp_array *mask = pp_input(c, pp_positional(c, 1, "mask"), PP_BOOL);
  pp_side a = start_side(c, pp_positional(c, 2, "a"));
  pp_side b = start_side(c, pp_positional(c, 3, "b"));
  pp_out_option(c);
  pp_dtype dtype = pp_shared_dtype(c, &a, &b, pp_stored_dtype(c));
  pp_read_list_side(c, &a, dtype);
  pp_read_list_side(c, &b, dtype);
  pp_term if_true = term_of(c, &a, dtype, false), if_false = term_of(c, &b, dtype, false);
  pp_array *result = pp_result(c);
  pp_last_result(c)->keeps_integers = pp_wholes_are_integers(a.kinds);
  return pp_where(mask, &if_true, &if_false, dtype, result, pp_ready(c));
}

static pp_status apply_operator(pp_call *c, pp_operator op) {
  c->function = "transform";
  return apply(c, 1, op, 2);
}

static pp_status add(pp_call *c) {
  return apply_operator(c, PP_OP_ADD);
}

static pp_status subtract(pp_call *c) {
  return apply_operator(c, PP_OP_SUBTRACT);
}

static pp_status multiply(pp_call *c) {
  return apply_operator(c, PP_OP_MULTIPLY);
}

static pp_status divide(pp_call *c) {
  return apply_operator(c, PP_OP_DIVIDE);
}

// Subtracting from -0 flips the sign of either zero.
static pp_status negate(pp_call *c) {
  c->function = "transform";
  lua_settop(c->L, 1);
  lua_pushnumber(c->L, -0.0);
  c->argument_count = 2;
  return apply(c, 2, PP_OP_SUBTRACT, 1);
}

// Lua's own error would not say where to turn.
static pp_status refuse_operator(pp_call *c) {
  static const char *const sources[][2] = {{"mod", "a % b"},  {"pow", "a ^ b"},  {"idiv", "a // b"},
                                           {"lt", "a < b"},   {"le", "a <= b"},  {"band", "a & b"},
                                           {"bor", "a | b"},  {"bxor", "a ~ b"}, {"shl", "a << b"},
                                           {"shr", "a >> b"}, {"bnot", "~a"}};
  size_t nth = 0;
  while (strcmp(c->function + strlen("array.__"), sources[nth][0]) != 0)
    nth++;
  const char *source = sources[nth][1];
  c->function = "array";
  pp_raise(c, "the operators of arrays are + - * and /; for this one, use pp.eval(\"%s\", { %s })",
           source, strchr(source, 'b') ? "a = a, b = b" : "a = a");
}

const pp_function pp_transform_functions[] = {{"transform", transform, PP_FUNCTION_AND_METHOD},
                                              {"diff", diff, PP_FUNCTION_AND_METHOD},
                                              {"where", where, PP_FUNCTION_AND_METHOD},
                                              {"array.__add", add, PP_ARRAY_METHOD},
                                              {"array.__sub", subtract, PP_ARRAY_METHOD},
                                              {"array.__mul", multiply, PP_ARRAY_METHOD},
                                              {"array.__div", divide, PP_ARRAY_METHOD},
                                              {"array.__unm", negate, PP_ARRAY_METHOD},
                                              {"array.__mod", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__pow", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__idiv", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__lt", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__le", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__band", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__bor", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__bxor", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__shl", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__shr", refuse_operator, PP_ARRAY_METHOD},
                                              {"array.__bnot", refuse_operator, PP_ARRAY_METHOD},
                                              {0}};
