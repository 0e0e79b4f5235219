#include "lua/sides.h"
#include "lua/signature.h"
#include "merge/ops.h"

// Numbers the distinct strings in one walk through both lists, and pushes a list of them.
static void number_in_order(pp_call *c, const pp_strings lists[2], const pp_array codes[2]) {
  enum { LOOK_AHEAD = 16 };
  const pp_byte_string *strings[2] = {lists[0].ranges->data, lists[1].ranges->data}, *last = NULL;
  int next[2] = {0, 0}, distinct = 0;
  pp_push_list(c, (int)(lists[0].count + lists[1].count));
  while (next[0] < lists[0].count || next[1] < lists[1].count) {
    const int side = next[0] == lists[0].count ||
                     (next[1] < lists[1].count &&
                      pp_string_precedes(strings[1][next[1]], strings[0][next[0]], false));
    const int at = next[side]++;
    __builtin_prefetch(strings[side][pp_min(at + LOOK_AHEAD, lists[side].count - 1)].bytes);
    if (!last || pp_string_precedes(*last, strings[side][at], false)) {
      last = &strings[side][at];
      lua_rawgeti(c->L, lists[side].list.index, at + 1);
      lua_rawseti(c->L, -2, ++distinct);
    } else if (pp_string_precedes(strings[side][at], *last, false)) {
      pp_refuse_descent(c, lists[side].list, at);
    }
    ((int32_t *)codes[side].data)[at] = distinct - 1;
  }
}

// Gives the codes of both lists, end to end. `halves` get a view of each list's.
static const pp_array *read_strings(pp_call *c, const pp_side sides[2], pp_array halves[2]) {
  pp_strings strings[2];
  for (int nth = 0; nth < 2; nth++) {
    if (!pp_is_list_side(sides + nth))
      pp_refuse_argument(c, sides[nth].given, "a list of strings, as the other side is");
    strings[nth] = pp_read_strings(c, sides[nth].given);
  }
  pp_check_list_length(c, strings[0].count + strings[1].count);
  pp_array *codes = pp_allocate_scratch(c, PP_INT32, strings[0].count + strings[1].count, PP_CPU);
  for (int nth = 0; nth < 2; nth++)
    halves[nth] = pp_array_view(codes, nth * strings[0].count, strings[nth].count);
  number_in_order(c, strings, halves);
  return pp_list_input(
      c,
      (pp_call_operand){.array = codes, .name = sides[0].given.name, .strings = lua_gettop(c->L)});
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
  bool has_strings = false;
  for (int nth = 0; nth < 2; nth++) {
    const pp_argument given = pp_positional(c, nth + 1, nth == 0 ? "a" : "b");
    has_strings |= pp_holds_strings(c, given);
    sides[nth] = pp_start_side(c, given);
    if (!sides[nth].array && !pp_is_list_side(sides + nth))
      pp_refuse_argument(c, sides[nth].given, "an array or a list");
  }
  pp_out_option(c);
  if (has_strings) {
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
