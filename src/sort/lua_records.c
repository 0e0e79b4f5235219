// The steps of lua/parprim/sort_by.lua. That is in Lua so that a user's key function may yield.
#include "gather/ops.h"
#include "lua/signature.h"
#include "sort/cpu_ordering.h"
#include "sort/ops.h"

// (list) -> its length, whatever its metatable says
static pp_status raw_length(pp_call *c) {
  return pp_return_integer(c, (int64_t)lua_rawlen(c->L, 1));
}

// (function, data) -> the pieces of a string column, or else the data
static pp_status as_list(pp_call *c) {
  pp_serve_named_function(c);
  return pp_return_argument(c, pp_as_list(c, pp_positional(c, 2, "list")));
}

// (function, name, list, spare?) -> a copy, which may be that spare list
static pp_status snapshot(pp_call *c) {
  pp_serve_named_function(c);
  int spare = lua_istable(c->L, 4) ? 4 : 0;
  pp_push_snapshot_over(c, pp_positional(c, 3, luaL_checkstring(c->L, 2)), spare);
  return pp_return(c);
}

// From (function, items, count, field?)
static bool copy_numbers(pp_call *c, bool has_field, const pp_array *keys) {
  lua_State *L = c->L;
  if (keys->length >= PP_SHORTEST_COMPILED_LIST && pp_is_compiling(c)) {
    pp_push_hook(c, has_field ? "copy_number_fields" : "copy_numbers");
    lua_pushvalue(L, 2);
    lua_pushinteger(L, keys->length);
    lua_pushlightuserdata(L, keys->data);
    lua_pushvalue(L, 4);
    lua_call(L, 4, 1);
    return lua_toboolean(L, -1);
  }
  for (int index = 0; index < keys->length; index++) {
    lua_rawgeti(L, 2, index + 1);
    if (has_field && !lua_istable(L, -1))
      return false;
    if (has_field) {
      lua_pushvalue(L, 4);
      lua_rawget(L, -2);
    }
    double key = ((double *)keys->data)[index] = lua_tonumber(L, -1);
    bool may_be_rounded = PP_LUA_HAS_INTEGERS && fabs(key) >= (double)PP_MAX_EXACT_INTEGER;
    if (lua_type(L, -1) != LUA_TNUMBER || may_be_rounded)
      return false;
    lua_pop(L, 1 + has_field);
  }
  return true;
}

// (function, items, count, field?) -> float64 keys, if all the items, or their raw fields, are
// plain numbers
static pp_status number_keys(pp_call *c) {
  pp_serve_named_function(c);
  luaL_checktype(c->L, 2, LUA_TTABLE);
  bool has_field = pp_is_given(pp_positional(c, 4, "key"));
  lua_settop(c->L, 4);
  pp_array *keys = pp_allocate_scratch(c, PP_FLOAT64, luaL_checkinteger(c->L, 3), PP_CPU);
  if (!copy_numbers(c, has_field, keys))
    return PP_OK;
  pp_push_scratch_as_array(c, keys);
  return pp_return(c);
}

// Whether that raw field of every item is a string. With `replaces`, it takes the item's place.
static bool read_string_field(pp_call *c, int items, int field, bool replaces) {
  lua_State *L = c->L;
  const int count = (int)lua_rawlen(L, items), top = lua_gettop(L);
  bool are_strings = true;
  if (count >= PP_SHORTEST_COMPILED_LIST && pp_is_compiling(c)) {
    pp_push_hook(c, "have_string_field");
    lua_pushvalue(L, items);
    lua_pushinteger(L, count);
    lua_pushvalue(L, field);
    lua_pushboolean(L, replaces);
    lua_call(L, 4, 1);
    are_strings = lua_toboolean(L, -1);
    lua_settop(L, top);
    return are_strings;
  }
  for (int position = 1; are_strings && position <= count; position++, lua_settop(L, top)) {
    lua_rawgeti(L, items, position);
    if (lua_istable(L, -1)) {
      lua_pushvalue(L, field);
      lua_rawget(L, -2);
    }
    are_strings = lua_istable(L, top + 1) && lua_type(L, -1) == LUA_TSTRING;
    if (are_strings && replaces)
      lua_rawseti(L, items, position);
  }
  return are_strings;
}

// (items, field) -> whether that raw field of every item is a string
static pp_status have_string_field(pp_call *c) {
  luaL_checktype(c->L, 1, LUA_TTABLE);
  lua_settop(c->L, 2);
  lua_pushboolean(c->L, read_string_field(c, 1, 2, false));
  return pp_return(c);
}

// Refuses the first value that is neither a number nor a string, or not of the first one's kind.
static void check_one_kind(pp_call *c, pp_argument values, int count) {
  bool are_strings = pp_holds_strings(c, values);
  for (int index = 0; index < count; index++) {
    lua_rawgeti(c->L, values.index, index + 1);
    pp_scalar number;
    bool is_string = lua_type(c->L, -1) == LUA_TSTRING;
    if (!is_string && !pp_to_number(c, -1, &number)) {
      if (!pp_is_given(pp_argument_at(c, lua_gettop(c->L), "")))
        pp_raise(c, "%s[%d] is missing: it is nil", values.name, index + 1);
      pp_refuse_item(c, values, index, "not a number or a string");
    }
    if (is_string != are_strings)
      pp_raise(c, "%s[%d] is %s, but %s[1] is a %s: numbers and strings cannot be mixed",
               values.name, index + 1, pp_describe(c, -1).text, values.name,
               are_strings ? "string" : "number");
    lua_pop(c->L, 1);
  }
}

static bool are_all_strings(pp_call *c, pp_argument values, int count) {
  pp_array items = pp_borrow(NULL, count, PP_UINT8, PP_CPU);
  return count >= PP_SHORTEST_COMPILED_LIST && pp_is_compiling(c) &&
         pp_copy_with_hook(c, "are_strings", values, &items);
}

// (function, name, values, count, keeps_strings) -> keys that are ordered as the numbers or the
// strings are; or, if it is to keep strings, those values themselves
static pp_status value_keys(pp_call *c) {
  pp_serve_named_function(c);
  luaL_checktype(c->L, 3, LUA_TTABLE);
  pp_argument values = pp_positional(c, 3, luaL_checkstring(c->L, 2));
  int count = (int)luaL_checkinteger(c->L, 4);
  bool keeps_strings = lua_toboolean(c->L, 5), are_strings = pp_holds_strings(c, values);
  if (!are_strings || !are_all_strings(c, values, count))
    check_one_kind(c, values, count);
  if (are_strings && keeps_strings)
    return pp_return_argument(c, values);
  pp_array *keys = are_strings ? pp_rank_strings(c, pp_read_own_strings(c, values), PP_ALL_STRINGS)
                               : pp_read_list(c, values, PP_OWN_DTYPE).array;
  pp_push_scratch_as_array(c, keys);
  return pp_return(c);
}

// The arguments of order_items.
enum { ITEMS = 2, KEYS, DIRECTIONS };

static const pp_gather_request BY_INDEX = {.width = 1};

static bool is_descending(lua_State *L, int nth) {
  lua_rawgeti(L, DIRECTIONS, nth);
  bool descending = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return descending;
}

// One key of the items at `indices`, or of all while that is blank, to find the first `k` by.
static pp_status key_at(pp_call *c, int nth, pp_array *indices, int64_t k, pp_sort_request *key) {
  lua_State *L = c->L;
  *key = (pp_sort_request){.descending = is_descending(L, nth)};
  bool is_of_all = indices->ownership == PP_BLANK;
  int top = lua_gettop(L);
  lua_rawgeti(L, KEYS, nth);
  const pp_box *numbers = lua_touserdata(L, -1);
  if (!numbers) {
    const bool is_field = !lua_istable(L, -1);
    if (!is_of_all)
      pp_push_rows(c, is_field ? ITEMS : top + 1, &(pp_call_operand){.array = indices}, 0, 1, 0);
    else if (is_field)
      pp_push_snapshot(c, pp_argument_at(c, ITEMS, "list"));
    if (is_field && !read_string_field(c, lua_gettop(L), top + 1, true))
      pp_raise(c, "an item changed while the keys were read");
    pp_strings strings = pp_read_own_strings(c, pp_argument_at(c, lua_gettop(L), "key"));
    pp_wanted_strings best = {.count = k, .are_largest = key->descending};
    key->a = pp_rank_strings(c, strings, best);
  } else if (is_of_all) {
    key->a = &numbers->array;
  } else {
    pp_array *gathered = pp_call_scratch(c);
    PP_TRY(pp_gather(&numbers->array, indices, &BY_INDEX, gathered, c->context));
    key->a = gathered;
  }
  lua_settop(L, top);
  return PP_OK;
}

// Sorts `order`, which is blank for all items, by one more key. Only the first `k` are kept.
static pp_status refine_order(pp_call *c, pp_array *order, int nth, int64_t k) {
  pp_context *context = c->context;
  pp_sort_request key;
  PP_TRY(key_at(c, nth, order, k, &key));
  bool is_first = order->ownership == PP_BLANK;
  pp_array *moves = pp_scratch(context), *refined = is_first ? moves : pp_scratch(context);
  PP_TRY(k < key.a->length ? pp_topk(&key, k, pp_scratch(context), moves, NULL, context)
                           : pp_argsort(&key, moves, context));
  if (!is_first)
    PP_TRY(pp_gather(order, moves, &BY_INDEX, refined, context));
  pp_array_replace(order, refined);
  return PP_OK;
}

// The search for the first few items by several keys.
typedef struct {
  int64_t *next; // where the next chosen index goes
  int64_t wanted;
  pp_array *tied; // the indices that are still in the running; blank for all
} contest;

// Chooses the items that this key puts ahead of the last one wanted, and keeps those that tie with
// that one for the next key.
static pp_status narrow_down(pp_call *c, contest *all, int nth, bool is_last) {
  pp_sort_request key;
  PP_TRY(key_at(c, nth, all->tied, all->wanted, &key));
  pp_array *best = pp_scratch(c->context);
  PP_TRY(pp_topk(&key, all->wanted, pp_scratch(c->context), best, NULL, c->context));
  const pp_ordering ordering = pp_plan_ordering(key.a->dtype, key.descending);
  const void *keys = key.a->data;
  const int64_t *places = best->data, *indices = all->tied->data;
  const int64_t bar = pp_ordinal_at(&ordering, keys, places[all->wanted - 1]);
  for (; all->wanted > 0 && (is_last || pp_ordinal_at(&ordering, keys, *places) < bar); places++) {
    *all->next++ = indices ? indices[*places] : *places;
    all->wanted--;
  }
  if (is_last)
    return PP_OK;
  if (!indices)
    PP_TRY(pp_array_allocate(all->tied, PP_INT64, key.a->length, PP_CPU, &c->context->error));
  int64_t *tied = all->tied->data, count = 0;
  for (int64_t at = 0, end = key.a->length; at < end; at++) {
    tied[count] = indices ? indices[at] : at;
    count += pp_ordinal_at(&ordering, keys, at) == bar;
  }
  all->tied->length = count;
  return PP_OK;
}

// Items whose keys are all equal are left in their order, and the others in none.
static pp_status choose_first(pp_call *c, int key_count, int64_t k, pp_array *chosen) {
  PP_TRY(pp_array_allocate(chosen, PP_INT64, k, PP_CPU, &c->context->error));
  contest all = {chosen->data, k, pp_call_scratch(c)};
  for (int nth = 1; all.wanted > 0; nth++)
    PP_RUN(c, narrow_down(c, &all, nth, nth == key_count));
  return PP_OK;
}

static bool is_nan(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER && isnan(lua_tonumber(L, index));
}

// To write the sorted copy over a list that has changed would lose an item, or bring one back.
static void check_unchanged(pp_call *c, int list, int copy, int count) {
  lua_State *L = c->L;
  int same = 0;
  if (count >= PP_SHORTEST_COMPILED_LIST && pp_is_compiling(c)) {
    pp_push_hook(c, "count_same_items");
    lua_pushvalue(L, list);
    lua_pushinteger(L, count);
    lua_pushvalue(L, copy);
    lua_call(L, 3, 1);
    same = (int)lua_tointeger(L, -1);
  }
  for (int position = same + 1; position <= count + 1; position++) {
    lua_rawgeti(L, list, position);
    lua_rawgeti(L, copy, position);
    if (!lua_rawequal(L, -1, -2) && !(is_nan(L, -1) && is_nan(L, -2)))
      pp_raise(c,
               "cannot sort in place: the list changed at list[%d] while its keys were read; it "
               "had %d items, and has %zu",
               position, count, (size_t)lua_rawlen(L, list));
    lua_pop(L, 2);
  }
}

// (function, items, keys, descending, k?, list?) -> that list, or a new one
// `keys` has for each key an array, which is freed, a list of strings, or a field that holds them;
// `descending` has a boolean. The last key goes first: every later sort is stable, and so keeps
// that order among ties.
static pp_status order_items(pp_call *c) {
  lua_State *L = c->L;
  pp_serve_named_function(c);
  int64_t k = pp_integer_or(c, pp_positional(c, 5, "k"), 0, INT64_MAX, INT64_MAX);
  pp_argument list = pp_positional(c, 6, "out");
  pp_array *order = pp_call_scratch(c);
  int key_count = (int)lua_rawlen(L, KEYS);
  if (key_count > 1 && k < (int64_t)lua_rawlen(L, ITEMS) / 2)
    PP_RUN(c, choose_first(c, key_count, k, order));
  for (int nth = key_count; nth > 0; nth--)
    PP_RUN(c, refine_order(c, order, nth, nth == 1 ? k : INT64_MAX));
  for (int nth = 1; nth <= key_count; nth++) {
    lua_rawgeti(L, KEYS, nth);
    if (lua_isuserdata(L, -1))
      pp_free_array(c, lua_touserdata(L, -1));
    lua_pop(L, 1);
  }
  if (!pp_is_given(list)) {
    pp_push_rows(c, ITEMS, &(pp_call_operand){.array = order}, 0, 1, 0);
    return pp_return(c);
  }
  int count = (int)order->length;
  int32_t *indices = PP_SCRATCH_STRUCTS(c, int32_t, count);
  for (int at = 0; at < count; at++)
    indices[at] = (int32_t)((const int64_t *)order->data)[at];
  check_unchanged(c, list.index, ITEMS, count);
  pp_write_items(c, ITEMS, indices, count, list.index);
  return pp_return_argument(c, list);
}

const pp_function pp_sort_by_functions[] = {{"raw_length", raw_length, PP_INTERNAL},
                                            {"snapshot", snapshot, PP_INTERNAL},
                                            {"number_keys", number_keys, PP_INTERNAL},
                                            {"value_keys", value_keys, PP_INTERNAL},
                                            {"order_items", order_items, PP_INTERNAL},
                                            {"as_list", as_list, PP_INTERNAL},
                                            {"have_string_field", have_string_field, PP_INTERNAL},
                                            {0}};
