// What a call returns, in the order that it is declared. Each array is the caller's `out` or comes
// blank, for the operation to allocate. A call that was given no array gives lists instead, so all
// data must be read before the first result is declared.
#ifndef PP_LUA_RESULTS_H
#define PP_LUA_RESULTS_H

#include "lua/inputs.h"

// The parts of pp_take_out.
PP_ALWAYS_INLINE bool pp_take_out_array(pp_call *c, pp_argument out) {
  pp_array *array = pp_input_if_stored(c, out);
  if (array)
    c->outs[c->out_count++] = (pp_call_out){array, out.index};
  return array != NULL;
}

void pp_take_out_list(pp_call *c, pp_argument out);

PP_ALWAYS_INLINE void pp_take_out(pp_call *c, pp_argument out) {
  if (pp_is_given(out) && !pp_take_out_array(c, out))
    pp_take_out_list(c, out);
}

PP_ALWAYS_INLINE void pp_out_option(pp_call *c) {
  pp_take_out(c, pp_option(c, "out"));
}

// Null if there is none.
static inline const pp_array *pp_first_out(const pp_call *c) {
  return c->out_count > 0 ? c->outs[0].array : NULL;
}

static inline bool pp_has_float_out(const pp_call *c) {
  return pp_first_out(c) && pp_is_float(pp_first_out(c)->dtype);
}

// The dtype in which to read values that are only stored in the first result.
static inline pp_dtype pp_stored_dtype(const pp_call *c) {
  return pp_first_out(c) ? pp_first_out(c)->dtype : PP_OWN_DTYPE;
}

// The dtype in which to read a list whose elements the nth result holds, counting from 1. A narrow
// float would round them before they are used, so for that the result is rounded instead.
static inline pp_dtype pp_out_dtype(const pp_call *c, int nth) {
  pp_dtype dtype = nth <= c->out_count ? c->outs[nth - 1].array->dtype : PP_OWN_DTYPE;
  return pp_is_narrow_float(dtype) ? PP_OWN_DTYPE : dtype;
}

// Makes the results arrays, even if all data came as lists.
static inline void pp_give_arrays(pp_call *c) {
  c->gives_arrays = true;
}

// The parts of the functions below.
pp_array *pp_new_result(pp_call *c, bool is_list, pp_array *own_copy);
pp_array *pp_result_of_list(pp_call *c, const pp_array *input, bool is_list, bool is_in_place);
pp_array *pp_result_computed_from_list(pp_call *c, const pp_array *input, pp_dtype dtype,
                                       bool is_arithmetic);

PP_ALWAYS_INLINE pp_array *pp_next_result(pp_call *c, bool is_list, pp_array *own_copy) {
  int nth = c->outs_used++;
  if (nth >= c->out_count)
    return pp_new_result(c, is_list, own_copy);
  pp_call_out out = c->outs[nth];
  c->results[c->result_count++] = (pp_call_result){.array = out.array, .index = out.index};
  return out.array;
}

static inline pp_call_result *pp_last_result(pp_call *c) {
  return &c->results[c->result_count - 1];
}

PP_ALWAYS_INLINE pp_array *pp_result(pp_call *c) {
  return pp_next_result(c, !c->gives_arrays, NULL);
}

// A result that holds elements of `input`. A list's Lua integers then come back as integers, and
// codes as their strings.
PP_ALWAYS_INLINE pp_array *pp_result_like(pp_call *c, const pp_array *input) {
  return c->has_list ? pp_result_of_list(c, input, !c->gives_arrays, false) : pp_result(c);
}

// A result of `dtype` that is computed from `input`. Arithmetic may round to anything in a float
// `out`. Other results are exact, as a minimum is, and are treated as the input's elements are.
PP_ALWAYS_INLINE pp_array *pp_result_computed_from(pp_call *c, const pp_array *input,
                                                   pp_dtype dtype, bool is_arithmetic) {
  return c->has_list ? pp_result_computed_from_list(c, input, dtype, is_arithmetic) : pp_result(c);
}

// As pp_result_like, for an operation that can work in place: the call's own copy of a list then
// serves.
PP_ALWAYS_INLINE pp_array *pp_result_over(pp_call *c, pp_array *input) {
  return c->has_list ? pp_result_of_list(c, input, !c->gives_arrays, true) : pp_result(c);
}

// Likewise, and the result's items are then written over those of `list`, which `input` is from.
static inline pp_array *pp_result_into(pp_call *c, pp_array *input, pp_argument list) {
  pp_array *array = pp_result_of_list(c, input, true, true);
  pp_last_result(c)->target_list = list.index;
  return array;
}

// For results whose `out` may be longer: where the operation is to note their length.
static inline int64_t *pp_filled_length(pp_call *c) {
  c->needs_finishing = c->has_filled_length = true;
  return &c->filled_length;
}

// For one such result, counting from 0, once the operation is done.
static inline void pp_cut_result(pp_call *c, int nth, int64_t length) {
  c->needs_finishing = c->results[nth].is_cut = true;
  c->results[nth].cut_length = length;
}

// The value on top of the stack is the next result.
static inline pp_status pp_return(pp_call *c) {
  c->results[c->result_count++] = (pp_call_result){.index = lua_gettop(c->L)};
  return PP_OK;
}

static inline pp_status pp_return_integer(pp_call *c, int64_t value) {
  pp_push_integer(c, value);
  return pp_return(c);
}

// The position of the element with that index, from 0; or nil for a negative one.
static inline pp_status pp_return_position(pp_call *c, int64_t index, int base) {
  if (index >= 0)
    return pp_return_integer(c, index + base);
  lua_pushnil(c->L);
  return pp_return(c);
}

static inline pp_status pp_return_argument(pp_call *c, pp_argument argument) {
  c->results[c->result_count++] = (pp_call_result){.index = argument.index};
  return PP_OK;
}

// The slow part of pp_ready.
void pp_settle_arguments(pp_call *c);

// Ends the reading of a signature, and gives what its operation takes last. It refuses options and
// `out`s that were not read, moves lists to their device, and checks that every array is alive.
// Nothing may allocate from Lua between this and the operation.
PP_ALWAYS_INLINE pp_context *pp_ready(pp_call *c) {
  if (c->unread_count > 0 || c->out_list || c->out_count > c->outs_used || c->has_list ||
      c->has_lazy)
    pp_settle_arguments(c);
  for (const pp_call_operand *one = c->operands; one < c->operands + c->operand_count; one++)
    if (one->box)
      pp_check_alive(c, one->box, one->name);
  return c->context;
}

// Where an input is the call's own copy, and is just what a blank result is to hold, the result
// takes it over. Call this after pp_ready.
bool pp_take_over_input(pp_call *c, pp_array *input, pp_dtype dtype, int device, pp_array *result);

// Makes the lists and views that the results call for, and ends the call.
void pp_finish_results(pp_call *c);

#endif
