// All that a family's lua.c needs. A signature is one function, which goes in this order:
//
//   1. says where its options are (lua/options.h);
//   2. reads its arguments and options (lua/arguments.h, lua/inputs.h);
//   3. declares its results (lua/results.h);
//   4. calls its operation, with pp_ready(c) last.
//
// A reader raises an error for a wrong value, and a status other than PP_OK becomes one too. If
// memory runs out, the signature is run once more after a garbage collection.
//
// The steps that every call takes are inlined: on a short array they cost more than the kernel.
#ifndef PP_LUA_SIGNATURE_H
#define PP_LUA_SIGNATURE_H

#include "families.h"
#include "lua/results.h"

typedef enum {
  PP_INTERNAL = 0,                  // in parprim.core
  PP_ARRAY_METHOD = PP_ARRAY_CLASS, // of lazy arrays too, but for the finaliser
  PP_SET_METHOD = PP_SET_CLASS,
  PP_EMBEDDING_METHOD = PP_EMBEDDING_CLASS,
  PP_BATCH_METHOD = PP_BATCH_CLASS,
  PP_LAZY_METHOD = PP_LAZY_CLASS,
  PP_STRING_COLUMN_METHOD = PP_STRING_COLUMN_CLASS, // beside those of arrays
  PP_SCRATCH_METHOD = PP_SCRATCH_CLASS,
  PP_FUNCTION, // in parprim, or in the table of it that the name gives
  PP_FUNCTION_AND_METHOD,
} pp_place;

typedef struct {
  const char *name; // as errors give it; its last word is its key, which may be a metamethod's
  pp_status (*run)(pp_call *c);
  pp_place place;
} pp_function;

// Each list ends with an entry that has no name.
#define PP_DECLARE_FUNCTIONS(family) extern const pp_function pp_##family##_functions[];
PP_FAMILIES(PP_DECLARE_FUNCTIONS)
PP_DECLARE_FUNCTIONS(constructor)
PP_DECLARE_FUNCTIONS(wrap)
PP_DECLARE_FUNCTIONS(metamethod)
PP_DECLARE_FUNCTIONS(sort_by)
PP_DECLARE_FUNCTIONS(machine)
PP_DECLARE_FUNCTIONS(support)
PP_DECLARE_FUNCTIONS(spec)

// For an internal function, which takes the name of the public one that it serves first.
static inline void pp_serve_named_function(pp_call *c) {
  c->function = luaL_checkstring(c->L, 1);
}

#endif
