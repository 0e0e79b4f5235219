// The keys are grouped once. Each entry is then read, computed and stored in a scope of its own.
#include "keys/lua_aggregate.h"

#include "device/checks.h"
#include "keys/lua_columns.h"
#include "keys/lua_wanted.h"
#include "keys/ops_aggregate.h"
#include "reduce/lua_lists.h"
#include "reduce/lua_options.h"

// Quantiles of the same values are found together, up to this many at a time.
enum { SHARED_QUANTILES = 16 };

typedef struct {
  pp_aggregation all;
  pp_wanted wanted;
  int results; // the stack index of their table
} job;

// The entry's result is on top of the stack.
static void store_top(pp_call *c, const job *self, pp_entry *entry) {
  pp_push_entry_part(c, &self->wanted, entry, PP_ENTRY_NAME, "");
  lua_insert(c->L, -2);
  lua_rawset(c->L, self->results);
  entry->is_done = true;
}

static void store(pp_call *c, const job *self, pp_entry *entry, pp_array *found,
                  const pp_call_operand *like) {
  pp_push_found(c, found, like);
  store_top(c, self, entry);
}

// Strings are moved as they are, and `empty` may then be anything. So a list with no items counts
// as one of strings, unless `empty` is a number.
static bool are_items(pp_call *c, pp_argument values, pp_argument empty) {
  if (pp_first_item_type(c, values) != LUA_TNIL)
    return pp_holds_strings(c, values);
  return pp_is_given(empty) && empty.type != LUA_TNUMBER && empty.type != PP_LUA_TCDATA;
}

static pp_status add_end_item(pp_call *c, const job *self, pp_entry *entry, pp_argument given,
                              pp_argument empty, pp_aggregated what) {
  const int64_t length = pp_checked_item_count(c, given);
  const pp_array shape = pp_borrow(NULL, length, PP_INT64, self->all.device);
  what.values = &shape;
  pp_array *rows = pp_call_scratch(c);
  PP_RUN(c, pp_find_ends(&self->all, what, entry->kind == PP_WANTS_LAST,
                         &(pp_reduce_options){.has_empty = pp_is_given(empty)}, rows, pp_ready(c)));
  pp_push_rows(c, given.index, &(pp_call_operand){.array = rows}, 0, 1,
               pp_is_given(empty) ? empty.index : 0);
  store_top(c, self, entry);
  return PP_OK;
}

// Also for the first value and the last.
static pp_status add_fold(pp_call *c, const job *self, pp_entry *entry) {
  const pp_fold op = entry->op;
  const bool is_extreme = pp_fold_is_extreme(op);
  const pp_entry_label name = pp_label_entry(entry, ""), values_name = pp_label_entry(entry, "[2]"),
                       option_name = pp_label_entry(entry, is_extreme ? ".empty" : ".ddof");
  const pp_argument none = pp_left_out(""),
                    option = pp_push_entry_part(c, &self->wanted, entry, PP_ENTRY_OPTION,
                                                option_name.text),
                    empty = is_extreme ? option : none;
  pp_argument given =
      pp_push_entry_part(c, &self->wanted, entry, PP_ENTRY_VALUES, values_name.text);
  pp_aggregated what = {NULL, name.text, values_name.text, option_name.text};
  const bool is_end = entry->kind != PP_WANTS_FOLD;
  if (is_end && are_items(c, given, empty))
    return add_end_item(c, self, entry, given, empty, what);
  const pp_array *values = given.type == LUA_TTABLE
                               ? pp_list_to_fold(c, given, op, PP_OWN_DTYPE, empty)
                               : pp_input(c, given, PP_OWN_DTYPE);
  const pp_reduce_options options = pp_read_reduce_options(
      c, op, values->dtype, empty, is_extreme ? none : option, entry->skips_nans, false);
  pp_array *found = pp_call_scratch(c);
  what.values = values;
  PP_RUN(c, is_end ? pp_aggregate_ends(&self->all, what, entry->kind == PP_WANTS_LAST, &options,
                                       found, pp_ready(c))
                   : pp_aggregate(&self->all, what, op, &options, found, pp_ready(c)));
  store(c, self, entry, found, is_extreme ? pp_operand_of(c, values) : NULL);
  return PP_OK;
}

static pp_status add_quantiles(pp_call *c, const job *self, pp_entry *first) {
  const pp_entry_label values_name = pp_label_entry(first, "[2]");
  const pp_array *values =
      pp_input(c, pp_push_entry_part(c, &self->wanted, first, PP_ENTRY_VALUES, values_name.text),
               PP_OWN_DTYPE);
  pp_entry *entries[SHARED_QUANTILES];
  pp_array *found[SHARED_QUANTILES];
  double q[SHARED_QUANTILES];
  int count = 0;
  for (pp_entry *entry = first; entry && count < SHARED_QUANTILES; entry = entry->next_quantile) {
    if (entry->is_done || entry->skips_nans != first->skips_nans)
      continue;
    entries[count] = entry;
    q[count] = entry->q;
    found[count++] = pp_call_scratch(c);
  }
  const pp_aggregated what = {.values = values, .values_name = values_name.text};
  PP_RUN(c,
         pp_aggregate_quantiles(&self->all, what, q, count, first->skips_nans, found, pp_ready(c)));
  for (int nth = 0; nth < count; nth++) {
    const pp_scope scope = pp_open_scope(c);
    store(c, self, entries[nth], found[nth], NULL);
    pp_close_scope(c, scope);
  }
  return PP_OK;
}

static pp_status add_count(pp_call *c, const job *self, pp_entry *entry) {
  pp_array *found = pp_call_scratch(c);
  PP_RUN(c, pp_ensure_counts(&self->all, pp_ready(c)));
  *found = pp_array_take(self->all.counts);
  store(c, self, entry, found, NULL);
  return PP_OK;
}

// Counts come last, as a fold finds them on its way.
static pp_status add_results(pp_call *c, job *self) {
  static pp_status (*const add[])(pp_call *, const job *,
                                  pp_entry *) = {[PP_WANTS_FOLD] = add_fold,
                                                 [PP_WANTS_QUANTILE] = add_quantiles,
                                                 [PP_WANTS_FIRST] = add_fold,
                                                 [PP_WANTS_LAST] = add_fold,
                                                 [PP_WANTS_COUNT] = add_count};
  lua_createtable(c->L, 0, self->wanted.count);
  self->results = lua_gettop(c->L);
  for (pp_wanted_kind kind = 0; kind < PP_COUNT_OF(add); kind++)
    for (int nth = 0; nth < self->wanted.count; nth++) {
      pp_entry *entry = self->wanted.entries + nth;
      if (entry->kind != kind || entry->is_done)
        continue;
      const pp_scope scope = pp_open_scope(c);
      PP_TRY(add[kind](c, self, entry));
      pp_close_scope(c, scope);
    }
  return pp_return(c);
}

// Once the keys are read. Their device counts before that of any values.
static void read_wanted(pp_call *c, job *self) {
  if (c->operand_count > 0 && !pp_is_list_operand(c->operands)) // one array
    pp_work_on(c, pp_device_for_lists(c));
  self->wanted = pp_read_wanted(c, pp_positional(c, 2, "wanted"));
  self->all.device = pp_device_for_lists(c);
  self->all.counts = pp_call_scratch(c);
}

static pp_status aggregate_bins(pp_call *c, pp_argument keys, pp_argument count, int base) {
  const pp_bin_codes bins = pp_read_bins_input(c, keys, count, base);
  job self = {.all = {.rows = bins.codes->length, .has_empty_groups = true}};
  read_wanted(c, &self);
  if (!c->gives_arrays)
    pp_check_list_length(c, bins.addressing.rows);
  self.all.groups = pp_blank_groups(base, pp_ready(c));
  self.all.groups.count = bins.addressing.rows;
  *self.all.groups.codes = pp_array_view(bins.codes, 0, bins.codes->length);
  PP_TRY(pp_check_whole_numbers(bins.codes, keys.name, c->context));
  if (self.wanted.count == 0) // a key outside is an error all the same
    PP_RUN(c, pp_ensure_counts(&self.all, c->context));
  return add_results(c, &self);
}

pp_status pp_aggregate_signature(pp_call *c) {
  pp_options_after(c, 2);
  pp_argument keys = pp_positional(c, 1, "keys"), bin_count = pp_option(c, "bins");
  const int base = pp_base_option(c);
  if (pp_is_given(bin_count))
    return aggregate_bins(c, keys, bin_count, base);
  pp_columns columns;
  pp_read_columns(c, keys, PP_OWN_DTYPE, pp_left_out(""), &columns);
  job self = {.all = {.rows = columns.keys.columns->values->length}};
  read_wanted(c, &self);
  pp_groups *groups = &self.all.groups;
  *groups = pp_groups_for(c, &columns, 0);
  PP_TRY(pp_check_keys(columns.keys, NULL, NULL, pp_columns_ready(c, &columns)));
  PP_RUN(c, pp_find_groups(columns.keys, groups, c->context));
  if (columns.held)
    PP_TRY(pp_push_distinct_columns(c, &columns, groups));
  else
    pp_push_found(c, groups->distinct, pp_operand_of(c, columns.only.values));
  const pp_argument distinct = {.index = lua_gettop(c->L)};
  pp_release_columns(c, &columns);
  PP_TRY(add_results(c, &self));
  return pp_return_argument(c, distinct);
}
