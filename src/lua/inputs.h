// The one reader of a call's data. A list may stand for an array: it is copied to the CPU at once,
// and pp_ready moves the copy to the device of the call's arrays. So may a lazy array, which is
// computed into scratch memory on its own device.
#ifndef PP_LUA_INPUTS_H
#define PP_LUA_INPUTS_H

#include "core/segments.h"
#include "expression/lua_lazy.h"
#include "lua/string_order.h"

// Null for anything but an array. An array is noted, so that pp_ready checks that it is alive.
PP_ALWAYS_INLINE pp_array *pp_input_if_stored(pp_call *c, pp_argument data) {
  pp_box *box = pp_to_box(c, data);
  if (!box)
    return NULL;
  pp_check_alive(c, box, data.name);
  c->operands[c->operand_count++] =
      (pp_call_operand){.array = &box->array, .box = box, .name = data.name};
  c->gives_arrays = true;
  return &box->array;
}

// Likewise for a lazy array, which is not computed.
const pp_lazy *pp_input_if_lazy(pp_call *c, pp_argument data);

// Either of those two. A lazy array gives its shape, and its expression as `source`.
PP_ALWAYS_INLINE const pp_array *pp_input_uncomputed(pp_call *c, pp_argument data,
                                                     const pp_expression **source) {
  const pp_array *array = pp_input_if_stored(c, data);
  const pp_lazy *lazy = array ? NULL : pp_input_if_lazy(c, data);
  *source = lazy ? &lazy->expression : NULL;
  return lazy ? &lazy->shape : array;
}

// The parts of the functions below.
pp_array *pp_compute_if_lazy(pp_call *c, pp_argument data);
_Noreturn void pp_refuse_unstored(pp_call *c, pp_argument data, const char *use);

// Null for anything but an array or a lazy one.
PP_ALWAYS_INLINE pp_array *pp_input_if_array(pp_call *c, pp_argument data) {
  pp_array *array = pp_input_if_stored(c, data);
  return array || !data.userdata ? array : pp_compute_if_lazy(c, data);
}

// For a use that needs memory. The error for a lazy array says that it cannot be `use`.
PP_ALWAYS_INLINE pp_array *pp_stored_input(pp_call *c, pp_argument data, const char *use) {
  pp_array *array = pp_input_if_stored(c, data);
  if (!array)
    pp_refuse_unstored(c, data, use);
  return array;
}

// Refuses a list.
PP_ALWAYS_INLINE pp_array *pp_array_input(pp_call *c, pp_argument data) {
  pp_array *array = pp_input_if_array(c, data);
  if (!array)
    pp_refuse_argument(c, data, "an array");
  return array;
}

// Notes the call's own copy of a list.
pp_array *pp_list_input(pp_call *c, pp_call_operand list);

// An array, or a list that is read as `list_dtype`, which may be PP_OWN_DTYPE.
PP_ALWAYS_INLINE pp_array *pp_input(pp_call *c, pp_argument data, pp_dtype list_dtype) {
  pp_array *array = pp_input_if_array(c, data);
  return array ? array : pp_list_input(c, pp_read_list(c, data, list_dtype));
}

// As pp_input_uncomputed, and a list too.
PP_ALWAYS_INLINE const pp_array *pp_sequence_input(pp_call *c, pp_argument data,
                                                   const pp_expression **source) {
  const pp_array *array = pp_input_uncomputed(c, data, source);
  return array ? array : pp_input(c, data, PP_OWN_DTYPE);
}

// As pp_input, with a list that is read as `reading` says.
PP_ALWAYS_INLINE pp_array *pp_input_as(pp_call *c, pp_argument data, pp_reading reading) {
  pp_array *array = pp_input_if_array(c, data);
  return array ? array : pp_list_input(c, pp_read_list_as(c, data, reading));
}

// Null for nil.
PP_ALWAYS_INLINE pp_array *pp_optional_input(pp_call *c, pp_argument data, pp_dtype list_dtype) {
  return pp_is_given(data) ? pp_input(c, data, list_dtype) : NULL;
}

// Also strings, in a list or a column, as codes that sort as they do.
PP_ALWAYS_INLINE pp_array *pp_sortable_input(pp_call *c, pp_argument data, pp_dtype list_dtype) {
  if (pp_holds_strings(c, data))
    return pp_list_input(c, pp_read_ordered_codes(c, data, PP_ALL_STRINGS));
  return pp_input(c, data, list_dtype);
}

// For a call that only moves its data. Gives null, and the list's length, if the items are to be
// moved as they are: when the call has no array, or no array could hold them and `extra` too.
// A string column gives its words, which pp_result_like makes a column again. Read the call's other
// data, and `out`, first.
pp_array *pp_input_unless_items(pp_call *c, pp_argument data, pp_dtype list_dtype,
                                pp_argument extra, int64_t *length);

_Noreturn void pp_refuse_out_for_items(pp_call *c);

// Whether an argument is an array, a lazy one, a list or a string column, and not a single value.
static inline bool pp_is_data(pp_call *c, pp_argument argument) {
  return argument.type == LUA_TTABLE || pp_to_box(c, argument) || pp_to_lazy(c, argument) ||
         pp_to_string_column(c, argument);
}

// The options `offsets` and `width`.
PP_ALWAYS_INLINE pp_segments pp_segments_option(pp_call *c) {
  pp_segments segments = {pp_optional_input(c, pp_option(c, "offsets"), PP_INT64), 0};
  segments.width = pp_integer_or(c, pp_option(c, "width"), 1, PP_MAX_LENGTH, 0);
  if (segments.offsets && segments.width)
    pp_raise(c, "offsets and width cannot both be given");
  return segments;
}

// The option `across`: the segments of that width are rows, and the call works down the columns.
PP_ALWAYS_INLINE bool pp_across_option(pp_call *c, pp_segments segments) {
  bool is_across = pp_flag(c, pp_option(c, "across"));
  if (is_across && !segments.width)
    pp_raise(c, "across needs width, the number of columns");
  return is_across;
}

// Sends the call's lists to this device, wherever its arrays are.
static inline void pp_work_on(pp_call *c, int device) {
  c->has_device = true;
  c->device = device;
}

// That device, or else the one of the first array that was read, or else the CPU.
int pp_device_for_lists(const pp_call *c);

// For pp_ready: refuses a lazy input whose arrays were freed, or overlap an `out`.
void pp_check_lazy_inputs(pp_call *c);

// The record of an array that one of these functions gave.
const pp_call_operand *pp_operand_of(const pp_call *c, const pp_array *input);

#endif
