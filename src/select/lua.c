#include "lua/signature.h"
#include "select/ops.h"

// The arguments of select and partition.
typedef struct {
  const pp_array *a; // null for a list whose items are handed on as they are
  const pp_array *mask;
  int64_t width;
  int64_t length; // of such a list
} selection;

PP_ALWAYS_INLINE selection read_selection(pp_call *c) {
  pp_options_after(c, 2);
  selection s = {.mask = pp_input(c, pp_positional(c, 2, "mask"), PP_BOOL)};
  s.width = pp_integer_or(c, pp_option(c, "width"), 1, PP_MAX_LENGTH, 1);
  pp_out_option(c);
  s.a = pp_input_unless_items(c, pp_positional(c, 1, "a"), pp_out_dtype(c, 1), pp_left_out(""),
                              &s.length);
  return s;
}

static pp_status select_masked(pp_call *c) {
  selection s = read_selection(c);
  if (s.a) {
    pp_array *kept = pp_result_like(c, s.a);
    return pp_select(s.a, s.mask, s.width, kept, pp_filled_length(c), pp_ready(c));
  }
  pp_array *indices = pp_call_scratch(c);
  PP_RUN(c, pp_check_selection_mask(s.mask, s.length, s.width, pp_ready(c)));
  PP_RUN(c, pp_nonzero(s.mask, 0, indices, &s.length, c->context));
  pp_push_rows(c, 1, &(pp_call_operand){.array = indices}, 0, s.width, 0);
  return pp_return(c);
}

static pp_status partition(pp_call *c) {
  const selection s = read_selection(c);
  int64_t count;
  if (s.a) {
    pp_array *result = pp_result_like(c, s.a);
    PP_RUN(c, pp_partition(s.a, s.mask, s.width, result, &count, pp_ready(c)));
  } else {
    pp_array *indices = pp_call_scratch(c);
    PP_RUN(c, pp_check_selection_mask(s.mask, s.length, s.width, pp_ready(c)));
    PP_RUN(c, pp_partition_indices(s.mask, indices, &count, c->context));
    pp_push_rows(c, 1, &(pp_call_operand){.array = indices}, 0, s.width, 0);
    pp_return(c);
  }
  return pp_return_integer(c, count);
}

static pp_status first_nonzero(pp_call *c) {
  pp_options_after(c, 1);
  pp_argument given = pp_positional(c, 1, "a");
  const pp_expression *source;
  const pp_array *a = pp_sequence_input(c, given, &source);
  int base = pp_base_option(c);
  int64_t index;
  PP_RUN(c, pp_first_nonzero(a, source, &index, pp_ready(c)));
  return pp_return_position(c, index, base);
}

static pp_status nonzero(pp_call *c) {
  pp_options_after(c, 1);
  const pp_array *a = pp_input(c, pp_positional(c, 1, "a"), PP_OWN_DTYPE);
  int base = pp_base_option(c);
  pp_out_option(c);
  pp_array *positions = pp_result(c);
  return pp_nonzero(a, base, positions, pp_filled_length(c), pp_ready(c));
}

static pp_status run_lengths(pp_call *c) {
  pp_options_after(c, 1);
  pp_out_option(c);
  pp_argument given = pp_positional(c, 1, "a");
  const pp_wanted_strings all = {.count = INT64_MAX, .in_any_order = true};
  const pp_array *a = pp_holds_strings(c, given)
                          ? pp_list_input(c, pp_read_ordered_codes(c, given, all))
                          : pp_input(c, given, pp_out_dtype(c, 1));
  pp_array *values = pp_result_like(c, a), *lengths = pp_result(c);
  return pp_run_lengths(a, values, lengths, pp_filled_length(c), pp_ready(c));
}

const pp_function pp_select_functions[] = {{"select", select_masked, PP_FUNCTION_AND_METHOD},
                                           {"partition", partition, PP_FUNCTION_AND_METHOD},
                                           {"first_nonzero", first_nonzero, PP_FUNCTION_AND_METHOD},
                                           {"nonzero", nonzero, PP_FUNCTION_AND_METHOD},
                                           {"run_lengths", run_lengths, PP_FUNCTION_AND_METHOD},
                                           {0}};
