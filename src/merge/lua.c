#include "lua/sides.h"
#include "lua/signature.h"
#include "merge/ops.h"

// The operation would show the codes, which mean nothing to the caller.
static void check_ascending(pp_call *c, pp_argument strings, const pp_array *codes) {
  const int32_t *code = codes->data;
  for (int index = 1; index < codes->length; index++)
    if (code[index] < code[index - 1])
      pp_refuse_descent(c, strings, index);
}

// Gives the codes of both lists, end to end. `halves` get a view of each list's.
static const pp_array *read_strings(pp_call *c, const pp_side sides[2], pp_array halves[2]) {
  pp_strings strings[2];
  for (int nth = 0; nth < 2; nth++) {
    if (!pp_is_list_side(sides + nth))
      pp_refuse_argument(c, sides[nth].given, "a list of strings, as the other side is");
    strings[nth] = pp_read_strings(c, sides[nth].given);
  }
  const pp_array *codes =
      pp_list_input(c, pp_ordered_codes(c, pp_join_strings(c, strings[0], strings[1])));
  for (int nth = 0; nth < 2; nth++) {
    halves[nth] = pp_array_view(codes, nth * strings[0].count, strings[nth].count);
    check_ascending(c, strings[nth].list, halves + nth);
  }
  return codes;
}

typedef struct {
  const pp_array *a, *b;
  const pp_array *elements; // the input that the result takes after
  pp_array halves[2];       // for strings
} ascending_inputs;

// Also takes `out`, which may give lists their dtype.
static void read_inputs(pp_call *c, ascending_inputs *in) {
  pp_options_after(c, 2);
  pp_side sides[2];
  for (int nth = 0; nth < 2; nth++) {
    sides[nth] = pp_start_side(c, pp_positional(c, nth + 1, nth == 0 ? "a" : "b"));
    if (!sides[nth].array && !pp_is_list_side(sides + nth))
      pp_refuse_argument(c, sides[nth].given, "an array or a list");
  }
  pp_out_option(c);
  if (pp_is_string_list(c, sides[0].given) || pp_is_string_list(c, sides[1].given)) {
    in->elements = read_strings(c, sides, in->halves);
    in->a = &in->halves[0];
    in->b = &in->halves[1];
    return;
  }
  pp_dtype dtype = pp_shared_dtype(c, &sides[0], &sides[1], pp_out_dtype(c, 1));
  pp_read_list_side(c, &sides[0], dtype);
  pp_read_list_side(c, &sides[1], dtype);
  in->elements = pp_leading_array(&sides[0], &sides[1]);
  in->a = sides[0].array;
  in->b = sides[1].array;
}

static pp_status merge(pp_call *c) {
  ascending_inputs in;
  read_inputs(c, &in);
  bool has_positions = pp_flag(c, pp_option(c, "positions"));
  int base = pp_base_option(c);
  pp_array *merged = pp_result_like(c, in.elements);
  pp_array *positions = has_positions ? pp_result(c) : NULL;
  return pp_merge(in.a, in.b, base, merged, positions, pp_ready(c));
}

static pp_status combine_sets(pp_call *c, pp_set_operation operation) {
  ascending_inputs in;
  read_inputs(c, &in);
  pp_array *out = pp_result_like(c, in.elements);
  return pp_combine_sets(operation, in.a, in.b, out, pp_filled_length(c), pp_ready(c));
}

static pp_status set_union(pp_call *c) {
  return combine_sets(c, PP_UNION);
}

static pp_status intersection(pp_call *c) {
  return combine_sets(c, PP_INTERSECTION);
}

static pp_status difference(pp_call *c) {
  return combine_sets(c, PP_DIFFERENCE);
}

static pp_status symmetric_difference(pp_call *c) {
  return combine_sets(c, PP_SYMMETRIC_DIFFERENCE);
}

const pp_function pp_merge_functions[] = {
    {"merge", merge, PP_FUNCTION_AND_METHOD},
    {"union", set_union, PP_FUNCTION_AND_METHOD},
    {"intersection", intersection, PP_FUNCTION_AND_METHOD},
    {"difference", difference, PP_FUNCTION_AND_METHOD},
    {"symmetric_difference", symmetric_difference, PP_FUNCTION_AND_METHOD},
    {0}};
