// What an array's end means to the arrays that pp.wrap has made over it.
#ifndef PP_ARRAY_LUA_WRAP_H
#define PP_ARRAY_LUA_WRAP_H

#include "lua/box.h"

// Ends every wrap that has this array or a view of it as its owner, and then their wraps. It
// allocates nothing, so it cannot fail.
void pp_end_wraps(pp_call *c, pp_argument owner);

#endif
