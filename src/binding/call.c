#include "binding/call.h"

#include <string.h>

// `own` is a module's source up to its name: "@.../parprim".
static bool is_own_source(const char *source, const char *own) {
  if (!own || strncmp(source, own, strlen(own)) != 0)
    return false;
  const char *rest = source + strlen(own);
  return *rest == '/' || strcmp(rest, ".lua") == 0;
}

static void push_caller_location(lua_State *L) {
  lua_getfield(L, PP_SETTINGS, "own_source");
  const char *own = lua_tostring(L, -1);
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline > 0 && !is_own_source(frame.source, own)) {
      lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
      return;
    }
  }
  lua_pushliteral(L, "");
}

void pp_release_fresh(pp_call *call) {
  pp_release_scratch(&call->context, 0);
  while (call->fresh_count > 0)
    pp_array_release(call->fresh[--call->fresh_count]);
}

void pp_raise_message(pp_call *call, const char *message) {
  lua_State *L = call->L;
  pp_release_fresh(call);
  push_caller_location(L);
  lua_pushfstring(L, "parprim.%s: %s", call->function, message);
  lua_concat(L, 2);
  lua_error(L);
  __builtin_unreachable();
}

void pp_raise(pp_call *call, const char *format, ...) {
  pp_error error;
  va_list values;
  va_start(values, format);
  vsnprintf(error.message, sizeof error.message, format, values);
  va_end(values);
  pp_raise_message(call, error.message);
}

static int run_binding(lua_State *L) {
  const pp_binding *binding = lua_touserdata(L, lua_upvalueindex(PP_SHARED_UPVALUES + 1));
  luaL_checkstack(L, PP_MOST_ARGUMENTS + LUA_MINSTACK, NULL);
  lua_settop(L, PP_MOST_ARGUMENTS);
  pp_call call;
  pp_begin_call(&call, L, luaL_checkstring(L, 1));
  pp_status status = binding->run(&call);
  if (status == PP_NO_MEMORY) {
    pp_release_fresh(&call);
    lua_settop(L, PP_MOST_ARGUMENTS);
    pp_collect_everything(L);
    status = binding->run(&call);
  }
  if (status == PP_FILE_FAULT) {
    pp_release_fresh(&call);
    lua_pushnil(L);
    lua_pushstring(L, call.context.error.message);
    return 2;
  }
  if (status != PP_OK)
    pp_raise_message(&call, call.context.error.message);
  pp_release_scratch(&call.context, 0);
  for (int i = 0; i < call.fresh_count; i++)
    if (call.fresh[i]->ownership >= PP_OWNED)
      pp_add_collector_debt(pp_collector_of(L), (int64_t)pp_array_bytes(call.fresh[i]));
  return lua_gettop(L) - PP_MOST_ARGUMENTS;
}

static void push_shared_upvalues(lua_State *L, int upvalues) {
  for (int i = 0; i < PP_SHARED_UPVALUES; i++)
    lua_pushvalue(L, upvalues + i);
}

void pp_push_binding(lua_State *L, int upvalues, const pp_binding *binding) {
  push_shared_upvalues(L, upvalues);
  lua_pushlightuserdata(L, (void *)binding);
  lua_pushcclosure(L, run_binding, PP_SHARED_UPVALUES + 1);
}

void pp_push_closure(lua_State *L, int upvalues, lua_CFunction function) {
  push_shared_upvalues(L, upvalues);
  lua_pushcclosure(L, function, PP_SHARED_UPVALUES);
}
