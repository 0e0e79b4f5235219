#ifndef PP_KEYS_LUA_AGGREGATE_H
#define PP_KEYS_LUA_AGGREGATE_H

#include "lua/call.h"

pp_status pp_aggregate_signature(pp_call *c);

#endif
