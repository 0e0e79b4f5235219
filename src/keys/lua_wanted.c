#include "keys/lua_wanted.h"

#include <stdlib.h>

#include "reduce/ops.h"
#include "strings/order.h"

pp_entry_label pp_label_entry(const pp_entry *entry, const char *suffix) {
  pp_entry_label label;
  snprintf(label.text, sizeof label.text, "wanted.%.40s%s", entry->name.bytes, suffix);
  return label;
}

pp_argument pp_push_entry_part(pp_call *c, const pp_wanted *wanted, const pp_entry *entry,
                               pp_entry_part part, const char *name) {
  lua_rawgeti(c->L, wanted->holder, entry->first_part + (int)part);
  return pp_argument_at(c, lua_gettop(c->L), name);
}

static bool is_string(lua_State *L, int index, const char *text) {
  size_t length = 0;
  const char *bytes = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &length) : "";
  return length == strlen(text) && memcmp(bytes, text, length) == 0;
}

// In the order of pp_wanted_kind, after the folds.
static const char *const other_ops[] = {"quantile", "first", "last"};

// Besides skip_nan. Null if it takes none.
static const char *option_of(const pp_entry *entry) {
  if (entry->kind == PP_WANTS_QUANTILE)
    return "q";
  return pp_fold_is_extreme(entry->op) ? "empty" : entry->op == PP_FOLD_VARIANCE ? "ddof" : NULL;
}

static void refuse_strays(pp_call *c, int table, const pp_entry *entry) {
  lua_State *L = c->L;
  const char *option = option_of(entry);
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    double place = lua_type(L, -2) == LUA_TNUMBER ? lua_tonumber(L, -2) : 0;
    if (place != 1 && place != 2 && !is_string(L, -2, "skip_nan") &&
        !(option && is_string(L, -2, option)))
      pp_raise(c, "%s has the stray key %s; %s takes its values and the option%s%s%s skip_nan",
               pp_label_entry(entry, "").text, pp_describe(c, -2).text,
               entry->kind == PP_WANTS_FOLD ? pp_reduce_names[entry->op]
                                            : other_ops[entry->kind - PP_WANTS_QUANTILE],
               option ? "s " : "", option ? option : "", option ? " and" : "");
  }
}

static double read_q(pp_call *c, pp_argument given) {
  pp_scalar number;
  double q = pp_to_number(c, given.index, &number) ? pp_scalar_to_double(number) : NAN;
  if (!(q >= 0 && q <= 1))
    pp_refuse_argument(c, given, "a number from 0 to 1");
  return q;
}

static void read_op(pp_call *c, pp_argument given, pp_entry *entry) {
  enum { FOLDS = PP_FOLD_VARIANCE + 1 };
  const char *names[FOLDS + PP_COUNT_OF(other_ops) + 1] = {0};
  memcpy((void *)names, (const void *)pp_reduce_names, FOLDS * sizeof *names);
  memcpy((void *)(names + FOLDS), (const void *)other_ops, sizeof other_ops);
  const char *advice =
      is_string(c->L, given.index, "count") ? "; write \"count\" with no table" : "";
  const int op = pp_advised_choice(c, given, names, advice);
  entry->kind = op < FOLDS ? PP_WANTS_FOLD : (pp_wanted_kind)(PP_WANTS_QUANTILE + op - FOLDS);
  entry->op = op < FOLDS ? (pp_fold)op : PP_FOLD_MIN;
}

// The values are on top of the stack. Under them as a key, the holder has their latest quantile.
static void link_quantile(lua_State *L, int holder, pp_entry *entry) {
  lua_pushvalue(L, -1);
  lua_rawget(L, holder);
  pp_entry *latest = lua_touserdata(L, -1);
  if (latest)
    latest->next_quantile = entry;
  lua_pop(L, 1);
  lua_pushvalue(L, -1);
  lua_pushlightuserdata(L, entry);
  lua_rawset(L, holder);
}

// Replaces the entry, which the holder has in place of its values, by its parts.
static void read_entry(pp_call *c, const pp_wanted *wanted, pp_entry *entry) {
  lua_State *L = c->L;
  const pp_entry_label label = pp_label_entry(entry, ""), op_label = pp_label_entry(entry, "[1]");
  pp_argument given = pp_push_entry_part(c, wanted, entry, PP_ENTRY_VALUES, label.text);
  entry->kind = PP_WANTS_COUNT;
  if (is_string(L, given.index, "count"))
    return;
  if (given.type != LUA_TTABLE)
    pp_refuse_argument(c, given, "\"count\" or a table of an op and its values");
  lua_rawgeti(L, given.index, 1);
  read_op(c, pp_argument_at(c, lua_gettop(L), op_label.text), entry);
  refuse_strays(c, given.index, entry);
  lua_getfield(L, given.index, "skip_nan");
  if (!lua_isnil(L, -1))
    entry->skips_nans =
        pp_flag(c, pp_argument_at(c, lua_gettop(L), pp_label_entry(entry, ".skip_nan").text));
  lua_rawgeti(L, given.index, 2);
  pp_argument values = pp_argument_at(c, lua_gettop(L), "");
  const pp_box *box = pp_to_box(c, values);
  const pp_lazy *lazy = pp_to_lazy(c, values);
  if (box || lazy || (values.userdata && pp_holds_strings(c, values)))
    pp_give_arrays(c);
  if ((box || lazy) && !c->has_device)
    pp_work_on(c, box ? box->array.device : lazy->shape.device);
  if (entry->kind == PP_WANTS_QUANTILE && pp_is_data(c, values))
    link_quantile(L, wanted->holder, entry);
  lua_rawseti(L, wanted->holder, entry->first_part + PP_ENTRY_VALUES);
  if (!option_of(entry))
    return;
  lua_getfield(L, given.index, option_of(entry));
  if (entry->kind == PP_WANTS_QUANTILE)
    entry->q = read_q(c, pp_argument_at(c, lua_gettop(L), pp_label_entry(entry, ".q").text));
  lua_rawseti(L, wanted->holder, entry->first_part + PP_ENTRY_OPTION);
}

static int compare_names(const void *a, const void *b) {
  const pp_byte_string x = ((const pp_entry *)a)->name, y = ((const pp_entry *)b)->name;
  return pp_string_precedes(y, x, false) - pp_string_precedes(x, y, false);
}

static int hold_entries(pp_call *c, pp_argument given, int holder) {
  lua_State *L = c->L;
  int count = 0;
  for (lua_pushnil(L); lua_next(L, given.index); count++) {
    if (lua_type(L, -2) != LUA_TSTRING)
      pp_raise(c, "wanted must be a table of names, such as {n = \"count\"}, but has the key %s",
               pp_describe(c, -2).text);
    lua_rawseti(L, holder, 1 + count * PP_ENTRY_PARTS + PP_ENTRY_VALUES);
    lua_pushvalue(L, -1);
    lua_rawseti(L, holder, 1 + count * PP_ENTRY_PARTS + PP_ENTRY_NAME);
  }
  return count;
}

pp_wanted pp_read_wanted(pp_call *c, pp_argument given) {
  lua_State *L = c->L;
  if (given.type != LUA_TTABLE)
    pp_refuse_argument(c, given, "a table of names");
  lua_createtable(L, 4 * PP_ENTRY_PARTS, 0);
  pp_wanted wanted = {.holder = lua_gettop(L)};
  wanted.count = hold_entries(c, given, wanted.holder);
  wanted.entries = PP_SCRATCH_STRUCTS(c, pp_entry, wanted.count);
  const int top = lua_gettop(L);
  for (int nth = 0; nth < wanted.count; nth++, lua_settop(L, top)) {
    pp_entry *entry = wanted.entries + nth;
    *entry = (pp_entry){.first_part = 1 + nth * PP_ENTRY_PARTS};
    pp_push_entry_part(c, &wanted, entry, PP_ENTRY_NAME, "");
    entry->name.bytes = lua_tolstring(L, -1, &entry->name.length);
  }
  qsort(wanted.entries, (size_t)wanted.count, sizeof *wanted.entries, compare_names);
  for (int nth = 0; nth < wanted.count; nth++, lua_settop(L, top))
    read_entry(c, &wanted, wanted.entries + nth);
  return wanted;
}
