#include "binding/families.h"
#include "scatter/ops.h"

// (function, target, positions, values or one value, op?, base?, skip_none)
static pp_status scatter(pp_call *call) {
  static const char *const ops[] = {"set", "sum", "min", "max", NULL};
  lua_State *L = call->L;
  pp_scatter_request request = {.base = pp_optional_base(call, 6),
                                .skips_none = lua_toboolean(L, 7)};
  request.op = (pp_scatter_op)pp_optional_choice(call, 5, "op", ops);
  if (pp_to_userdata(L, 4, PP_ARRAY_METATABLE))
    request.values = pp_array_argument(call, 4, "values");
  else
    request.value =
        pp_element_argument(call, 4, "values", pp_array_argument(call, 2, "target")->dtype);
  return pp_scatter(pp_array_argument(call, 2, "target"), pp_array_argument(call, 3, "positions"),
                    &request, &call->context);
}

const pp_binding pp_scatter_bindings[] = {{"scatter", scatter}, {0}};
