// Each column of a list of them is held in a userdata: its own array, or one for the call's copy.
#include "keys/lua_columns.h"

#include "device/elements.h"

struct pp_held_column {
  pp_box *box;
  bool is_copy, is_list;
  int kinds;
  char name[24];
};

pp_key_column pp_key_column_of(pp_call *c, const pp_array *input, const char *name) {
  int strings = c->has_list ? pp_operand_of(c, input)->strings : 0;
  return (pp_key_column){input, name, false, strings ? pp_item_count(c, strings) : 0};
}

// The holder has a column's array at 2 nth + 1, and its strings after that.
static pp_key_column hold_column(pp_call *c, int holder, int nth, struct pp_held_column *held) {
  lua_State *L = c->L;
  pp_argument given = pp_argument_at(c, lua_gettop(L), held->name);
  pp_array *input = pp_sortable_input(c, given, PP_OWN_DTYPE);
  const pp_call_operand *operand = pp_operand_of(c, input);
  pp_key_column column = pp_key_column_of(c, input, held->name);
  pp_check_lazy_inputs(c);
  held->is_copy = !operand->box;
  held->is_list = pp_is_list_operand(operand);
  held->kinds = operand->kinds;
  if (!held->is_list && !c->has_device)
    pp_work_on(c, input->device);
  if (held->is_copy)
    pp_push_scratch_as_array(c, input);
  else
    lua_pushvalue(L, given.index);
  held->box = lua_touserdata(L, -1);
  column.values = &held->box->array;
  lua_rawseti(L, holder, 2 * nth + 1);
  if (operand->strings) {
    lua_pushvalue(L, operand->strings);
    lua_rawseti(L, holder, 2 * nth + 2);
  }
  return column;
}

static void read_directions(pp_call *c, pp_argument descending, pp_key_column *columns, int count) {
  if (descending.type != LUA_TTABLE) {
    if (pp_is_given(descending) && descending.type != LUA_TBOOLEAN)
      pp_refuse_argument(c, descending, "true, false or a list of those");
    for (int nth = 0; nth < count; nth++)
      columns[nth].descending = pp_flag(c, descending);
    return;
  }
  int64_t length = pp_survey_list(c, descending).length;
  if (length != count)
    pp_raise(c, "descending must have one boolean for each of the %d columns, got %" PRId64, count,
             length);
  for (int nth = 0; nth < count; nth++) {
    lua_rawgeti(c->L, descending.index, nth + 1);
    if (!lua_isboolean(c->L, -1))
      pp_refuse_item(c, descending, nth, "not a boolean");
    columns[nth].descending = lua_toboolean(c->L, -1);
    lua_pop(c->L, 1);
  }
}

void pp_read_columns(pp_call *c, pp_argument keys, pp_dtype list_dtype, pp_argument descending,
                     pp_columns *columns) {
  if (!pp_is_column_list(c, keys)) {
    *columns = (pp_columns){.keys = {&columns->only, 1}};
    columns->only = pp_key_column_of(c, pp_sortable_input(c, keys, list_dtype), keys.name);
    columns->only.descending = pp_flag(c, descending);
    return;
  }
  int count = (int)pp_survey_list(c, keys).length;
  if (count == 0) // a finaliser or a __len has emptied it
    pp_raise(c, "%s changed during the call", keys.name);
  pp_key_column *all = PP_SCRATCH_STRUCTS(c, pp_key_column, count);
  *columns = (pp_columns){.keys = {all, count}};
  columns->held = PP_SCRATCH_STRUCTS(c, struct pp_held_column, count);
  lua_newtable(c->L);
  columns->holder = lua_gettop(c->L);
  for (int nth = 0; nth < count; nth++) {
    struct pp_held_column *held = columns->held + nth;
    snprintf(held->name, sizeof held->name, "%s[%d]", keys.name, nth + 1);
    pp_scope scope = pp_open_scope(c);
    lua_rawgeti(c->L, keys.index, nth + 1);
    all[nth] = hold_column(c, columns->holder, nth, held);
    pp_close_scope(c, scope);
  }
  read_directions(c, descending, all, count);
}

pp_bin_codes pp_read_bins_input(pp_call *c, pp_argument keys, pp_argument count, int base) {
  const int64_t bins = pp_integer(c, count, 0, PP_MAX_LENGTH - 1);
  if (pp_is_column_list(c, keys))
    pp_raise(c, "with bins, %s must be one column, got a list of columns", keys.name);
  return pp_bins_of(pp_input(c, keys, PP_OWN_DTYPE), base, bins);
}

static void move_list(pp_call *c, const struct pp_held_column *held, int device) {
  pp_array *list = &held->box->array;
  pp_scope scope = pp_open_scope(c);
  pp_array *moved = pp_allocate_scratch(c, list->dtype, list->length, device);
  pp_check_alive(c, held->box, held->name);
  pp_check(c, pp_transfer(list, moved, c->context));
  pp_array_replace(list, moved);
  pp_close_scope(c, scope);
}

pp_context *pp_columns_ready(pp_call *c, const pp_columns *columns) {
  if (!columns->held)
    return pp_ready(c);
  const struct pp_held_column *end = columns->held + columns->keys.count;
  const int device = pp_device_for_lists(c);
  for (const struct pp_held_column *held = columns->held; held < end; held++)
    if (held->is_list && held->box->array.device != device)
      move_list(c, held, device);
  pp_context *context = pp_ready(c);
  for (const struct pp_held_column *held = columns->held; held < end; held++)
    pp_check_alive(c, held->box, held->name);
  return context;
}

pp_groups pp_groups_for(pp_call *c, const pp_columns *columns, int base) {
  pp_protect_scratch(c);
  pp_groups groups = pp_blank_groups(base, c->context);
  groups.has_first_rows = columns->held != NULL;
  return groups;
}

void pp_push_found(pp_call *c, pp_array *found, const pp_call_operand *like) {
  const pp_call_operand elements = {.array = found};
  if (like && like->strings)
    pp_push_rows(c, like->strings, &elements, 0, 1, 0);
  else if (c->gives_arrays)
    pp_push_scratch_as_array(c, found);
  else
    pp_push_elements(c, &elements,
                     like && pp_wholes_are_integers(like->kinds) ? PP_AS_INTEGERS_IF_WHOLE
                                                                 : PP_AS_VALUES);
}

pp_status pp_push_distinct_columns(pp_call *c, const pp_columns *columns, const pp_groups *groups) {
  lua_State *L = c->L;
  lua_createtable(L, columns->keys.count, 0);
  for (int nth = 0; nth < columns->keys.count; nth++) {
    const struct pp_held_column *held = columns->held + nth;
    pp_scope scope = pp_open_scope(c);
    pp_array *values = pp_call_scratch(c);
    pp_check_alive(c, held->box, held->name);
    PP_RUN(c, pp_first_values(groups, &held->box->array, values, c->context));
    lua_rawgeti(L, columns->holder, 2 * nth + 2);
    int strings = lua_isnil(L, -1) ? 0 : lua_gettop(L);
    pp_push_found(c, values, &(pp_call_operand){.kinds = held->kinds, .strings = strings});
    lua_rawseti(L, scope.top, nth + 1);
    pp_close_scope(c, scope);
  }
  return PP_OK;
}

void pp_release_columns(pp_call *c, const pp_columns *columns) {
  for (int nth = 0; columns->held && nth < columns->keys.count; nth++)
    if (columns->held[nth].is_copy)
      pp_free_array(c, columns->held[nth].box);
}
