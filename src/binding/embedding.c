// lua/parprim/embedding.lua keeps a `lineup` for each table and each batch: a userdata that
// describes the tables, and whose user value lists their arrays.
#include "binding/families.h"
#include "embedding/ops.h"
#include "embedding/ops_quantise.h"

typedef struct {
  const void *tag; // tells a lineup from any other userdata
  int64_t count, width;
  pp_table tables[];
} lineup;

static lineup *push_lineup(lua_State *L, int count) {
  lineup *made = lua_newuserdata(L, sizeof *made + (size_t)count * sizeof(pp_table));
  *made = (lineup){.count = count};
  lua_createtable(L, count, 0);
  lua_setuservalue(L, -2);
  return made;
}

static pp_status finish_lineup(pp_call *call, lineup *made) {
  made->tag = pp_embedding_bindings;
  return pp_batch_tables(made->tables, made->count, &made->width, &call->context);
}

static const lineup *to_lineup(pp_call *call, int index) {
  lua_State *L = call->L;
  const lineup *found = lua_touserdata(L, index);
  if (lua_type(L, index) != LUA_TUSERDATA || lua_rawlen(L, index) < sizeof *found ||
      found->tag != pp_embedding_bindings)
    pp_raise(call, "expected an embedding table, got %s", pp_describe(L, index).text);
  return found;
}

// One whose arrays are all alive.
static const lineup *lineup_argument(pp_call *call, int index) {
  lua_State *L = call->L;
  const lineup *found = to_lineup(call, index);
  lua_getuservalue(L, index);
  for (int t = 1; t <= found->count; t++) {
    lua_rawgeti(L, -1, t);
    const pp_box *box = lua_touserdata(L, -1);
    if (*box->root_ownership == PP_BLANK && found->count == 1)
      pp_raise(call, "the table's array was freed");
    if (*box->root_ownership == PP_BLANK)
      pp_raise(call, "the array of table %d was freed", t);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return found;
}

static pp_row_layout optional_layout(pp_call *call, int index) {
  return (pp_row_layout)pp_optional_choice(call, index, "layout", pp_row_layout_names);
}

// From (function, _, dim, format, layout?)
static pp_row_shape shape_arguments(pp_call *call) {
  int64_t dim = pp_integer_argument(call, 3, "dim", 1, PP_MAX_LENGTH);
  int format = pp_choice_argument(call, 4, "format", pp_row_format_names);
  return pp_shape_rows((pp_row_format)format, optional_layout(call, 5), dim);
}

// (function, values, dim, format) -> the array to keep, which may be `values`
static pp_status encode(pp_call *call) {
  pp_row_shape shape = shape_arguments(call);
  pp_array *stored = pp_new_array(call);
  PP_TRY(pp_encode_rows(pp_array_argument(call, 2, "values"), shape, stored, &call->context));
  if (stored->ownership == PP_BLANK) {
    lua_pushvalue(call->L, 2);
    pp_drop_scratch(call);
  }
  return PP_OK;
}

// (function, array, dim, format, layout?) -> lineup, rows, dim
static pp_status describe(pp_call *call) {
  lua_State *L = call->L;
  pp_row_shape shape = shape_arguments(call);
  lineup *made = push_lineup(L, 1);
  lua_getuservalue(L, -1);
  lua_pushvalue(L, 2);
  lua_rawseti(L, -2, 1);
  lua_pop(L, 1);
  PP_TRY(
      pp_describe_table(pp_array_argument(call, 2, "bytes"), shape, made->tables, &call->context));
  pp_push_integer(call, made->tables[0].rows);
  pp_push_integer(call, shape.dim);
  return finish_lineup(call, made);
}

// (function, list of lineups of one table) -> lineup
static pp_status join(pp_call *call) {
  lua_State *L = call->L;
  luaL_checktype(L, 2, LUA_TTABLE);
  int count = (int)lua_rawlen(L, 2);
  lineup *made = push_lineup(L, count);
  int made_at = lua_gettop(L);
  lua_getuservalue(L, made_at);
  for (int t = 1; t <= count; t++) {
    lua_rawgeti(L, 2, t);
    made->tables[t - 1] = to_lineup(call, lua_gettop(L))->tables[0];
    lua_getuservalue(L, -1);
    lua_rawgeti(L, -1, 1);
    lua_rawseti(L, made_at + 1, t);
    lua_pop(L, 2);
  }
  lua_pop(L, 1);
  PP_TRY(finish_lineup(call, made));
  lineup_argument(call, made_at);
  return PP_OK;
}

// (function, lineup), which raises an error unless its arrays are alive
static pp_status check_alive(pp_call *call) {
  lineup_argument(call, 2);
  return PP_OK;
}

// (function, lineup, layout?) -> bytes
static pp_status repack(pp_call *call) {
  pp_row_layout layout = optional_layout(call, 3);
  pp_array *packed = pp_new_array(call);
  return pp_repack_rows(lineup_argument(call, 2)->tables, layout, packed, &call->context);
}

// (function, lineup, indices, base?, out?, skip_none, offsets, weights?, mode?, count_skipped,
//  tables_per_thread?)
static pp_status lookup(pp_call *call) {
  static const char *const modes[] = {"sum", "mean", "max", NULL};
  lua_State *L = call->L;
  pp_bags bags = {.picks = {.base = pp_optional_base(call, 4), .skips_none = lua_toboolean(L, 6)},
                  .counts_skipped = lua_toboolean(L, 10)};
  bags.mode = (pp_pool_mode)pp_optional_choice(call, 9, "mode", modes);
  int64_t per_thread = pp_optional_integer(call, 11, "tables_per_thread", 1, INT64_MAX, 0);
  pp_push_result(call, 5);
  const lineup *all = lineup_argument(call, 2);
  bags.picks.indices = pp_array_argument(call, 3, "indices");
  bags.offsets = pp_array_argument(call, 7, "offsets");
  bags.weights = pp_optional_array(call, 8, "weights");
  pp_table_batch batch = {all->tables, all->count, all->width, per_thread};
  return pp_embedding_lookup(&batch, &bags, pp_result(call, 1), &call->context);
}

// (function, lineup, indices, base?, out?, skip_none)
static pp_status gather(pp_call *call) {
  pp_row_picks picks = {.base = pp_optional_base(call, 4), .skips_none = lua_toboolean(call->L, 6)};
  pp_push_result(call, 5);
  const pp_table *table = lineup_argument(call, 2)->tables;
  picks.indices = pp_array_argument(call, 3, "indices");
  return pp_embedding_gather(table, &picks, pp_result(call, 1), &call->context);
}

// (function, lineup, indices?, base?, out?, query)
static pp_status dot(pp_call *call) {
  pp_row_picks picks = {.base = pp_optional_base(call, 4)};
  pp_push_result(call, 5);
  const pp_table *table = lineup_argument(call, 2)->tables;
  picks.indices = pp_optional_array(call, 3, "indices");
  return pp_embedding_dot(table, &picks, pp_array_argument(call, 6, "query"), pp_result(call, 1),
                          &call->context);
}

const pp_binding pp_embedding_bindings[] = {{"embedding_encode", encode},
                                            {"embedding_describe", describe},
                                            {"embedding_join", join},
                                            {"embedding_check_alive", check_alive},
                                            {"embedding_repack", repack},
                                            {"embedding_lookup", lookup},
                                            {"embedding_gather", gather},
                                            {"embedding_dot", dot},
                                            {0}};
