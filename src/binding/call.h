// How a C function becomes a Lua function, and how a status becomes a Lua error.
//
// A function of parprim.core takes the public function's name first, for its errors, and returns
// what it pushes. It may be run twice, if memory runs out the first time.
//
// Anything that allocates from Lua may run a finaliser, and that may free an array. So a function
// reads its numbers first, then makes its results, and takes its arrays last.
#ifndef PP_BINDING_CALL_H
#define PP_BINDING_CALL_H

#include "binding/compat.h"
#include "device/context.h"
#include "lua/collector.h"

// Every closure has these upvalues, which all loads of the module in one Lua state share.
#define PP_ARRAY_METATABLE lua_upvalueindex(1)
#define PP_SET_METATABLE lua_upvalueindex(2)
#define PP_ARRAY_METHODS lua_upvalueindex(3)
#define PP_SETTINGS lua_upvalueindex(4)
#define PP_COLLECTOR_DEBT lua_upvalueindex(5)
enum { PP_SHARED_UPVALUES = 5 };

enum { PP_MOST_ARGUMENTS = 12, PP_MOST_RESULTS = 8 };

typedef struct {
  lua_State *L;
  const char *function;
  pp_array *fresh[PP_MOST_RESULTS]; // made by this call, and released if it fails
  int fresh_count;
  pp_context context;
} pp_call;

typedef struct {
  const char *name;
  pp_status (*run)(pp_call *call);
} pp_binding;

// For a function that Lua calls directly, such as a metamethod.
static inline void pp_begin_call(pp_call *call, lua_State *L, const char *function) {
  call->L = L;
  call->function = function;
  call->fresh_count = 0;
  call->context.scratch_count = 0;
}

// Pushes a closure that runs `binding`; the shared upvalues are on the stack from `upvalues` on.
void pp_push_binding(lua_State *L, int upvalues, const pp_binding *binding);
void pp_push_closure(lua_State *L, int upvalues, lua_CFunction function);

void pp_release_fresh(pp_call *call);

// Raises "file:line: parprim.function: message", at the nearest caller outside parprim.
_Noreturn void pp_raise(pp_call *call, const char *format, ...) PP_PRINTF(2, 3);
_Noreturn void pp_raise_message(pp_call *call, const char *message);

static inline pp_collector *pp_collector_of(lua_State *L) {
  return lua_touserdata(L, PP_COLLECTOR_DEBT);
}

#endif
