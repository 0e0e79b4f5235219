#include "keys/lua_aggregate.h"
#include "keys/lua_columns.h"
#include "keys/ops.h"
#include "lua/signature.h"

static pp_status argsort(pp_call *c) {
  pp_options_after(c, 1);
  pp_out_option(c);
  pp_columns columns;
  pp_read_columns(c, pp_positional(c, 1, "a"), PP_OWN_DTYPE, pp_option(c, "descending"), &columns);
  pp_segments segments = pp_segments_option(c);
  int base = pp_base_option(c);
  pp_array *positions = pp_result(c);
  PP_TRY(pp_argsort_keys(columns.keys, segments, base, positions, pp_columns_ready(c, &columns)));
  pp_release_columns(c, &columns);
  return PP_OK;
}

static pp_status unique(pp_call *c) {
  pp_options_after(c, 1);
  pp_out_option(c);
  const pp_array *a = pp_sortable_input(c, pp_positional(c, 1, "a"), pp_out_dtype(c, 1));
  const pp_key_column column = pp_key_column_of(c, a, "a");
  pp_array *values = pp_result_like(c, a), *counts = pp_result(c);
  return pp_unique(&column, values, counts, pp_filled_length(c), pp_ready(c));
}

// Null for a list of columns, whose distinct keys are made afterwards.
static pp_array *distinct_result(pp_call *c, const pp_columns *columns) {
  return columns->held ? NULL : pp_result_like(c, columns->only.values);
}

// The distinct keys of columns take more memory, so this comes before any `out` is written.
static pp_status return_distinct(pp_call *c, const pp_columns *columns, const pp_groups *groups) {
  if (!columns->held) {
    pp_cut_result(c, c->result_count - 1, groups->count);
    return PP_OK;
  }
  PP_TRY(pp_push_distinct_columns(c, columns, groups));
  pp_release_columns(c, columns);
  return pp_return(c);
}

static pp_status factorize(pp_call *c) {
  pp_options_after(c, 1);
  int base = pp_base_option(c);
  pp_out_option(c);
  pp_columns columns;
  pp_read_columns(c, pp_positional(c, 1, "keys"), pp_out_dtype(c, 2), pp_left_out(""), &columns);
  pp_groups groups = pp_groups_for(c, &columns, base);
  pp_array *codes = pp_result(c), *distinct = distinct_result(c, &columns);
  groups.has_wide_codes = c->gives_arrays && !pp_is_present(codes);
  PP_RUN(c, pp_factorize(columns.keys, &groups, codes, distinct, pp_columns_ready(c, &columns)));
  PP_TRY(return_distinct(c, &columns, &groups));
  return pp_deliver_codes(&groups, codes, distinct, pp_ready(c));
}

static pp_status group(pp_call *c) {
  pp_options_after(c, 1);
  pp_argument keys = pp_positional(c, 1, "keys"), bin_count = pp_option(c, "bins");
  int base = pp_base_option(c);
  pp_out_option(c);
  if (pp_is_given(bin_count)) {
    const pp_bin_codes bins = pp_read_bins_input(c, keys, bin_count, base);
    if (!c->gives_arrays)
      pp_check_list_length(c, bins.addressing.rows + 1);
    pp_array *order = pp_result(c), *offsets = pp_result(c);
    return pp_group_by_bins(&bins, order, offsets, pp_ready(c));
  }
  pp_columns columns;
  pp_read_columns(c, keys, pp_out_dtype(c, 3), pp_left_out(""), &columns);
  pp_groups groups = pp_groups_for(c, &columns, base);
  pp_array *order = pp_result(c), *offsets = pp_result(c), *distinct = distinct_result(c, &columns);
  PP_RUN(c,
         pp_group(columns.keys, &groups, order, offsets, distinct, pp_columns_ready(c, &columns)));
  pp_cut_result(c, 1, groups.count + 1);
  PP_TRY(return_distinct(c, &columns, &groups));
  return pp_deliver_groups(&groups, order, offsets, distinct, pp_ready(c));
}

const pp_function pp_keys_functions[] = {
    {"argsort", argsort, PP_FUNCTION_AND_METHOD},
    {"unique", unique, PP_FUNCTION_AND_METHOD},
    {"factorize", factorize, PP_FUNCTION_AND_METHOD},
    {"group", group, PP_FUNCTION_AND_METHOD},
    {"aggregate", pp_aggregate_signature, PP_FUNCTION_AND_METHOD},
    {0}};
