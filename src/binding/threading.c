#include "cpu/threading.h"
#include "binding/families.h"
#include "threading/threading.h"

// (function, work, cap, per_thread?)
static pp_status calculate_num_threads(pp_call *call) {
  int64_t work = pp_integer_argument(call, 2, "work", INT64_MIN, INT64_MAX);
  int64_t cap = pp_integer_argument(call, 3, "cap", INT64_MIN, INT64_MAX);
  int64_t per_thread =
      pp_optional_integer(call, 4, "per_thread", 1, INT64_MAX, PP_DEFAULT_TABLES_PER_THREAD);
  pp_push_integer(call, pp_calculate_num_threads(work, cap, per_thread));
  return PP_OK;
}

static pp_status max_threads(pp_call *call) {
  pp_push_integer(call, pp_max_threads());
  return PP_OK;
}

// (function, n or "auto") -> the cap before
static pp_status set_max_threads(pp_call *call) {
  int cap;
  if (lua_type(call->L, 2) != LUA_TSTRING)
    cap = (int)pp_integer_argument(call, 2, "n", 1, PP_MAX_THREADS);
  else if (strcmp(pp_text_argument(call, 2, "n"), "auto") == 0)
    cap = pp_automatic_max_threads();
  else
    pp_raise(call, "n must be \"auto\" or a whole number from 1 to %d, got %s", PP_MAX_THREADS,
             pp_describe(call->L, 2).text);
  pp_push_integer(call, pp_set_max_threads(cap));
  return PP_OK;
}

const pp_binding pp_threading_bindings[] = {{"calculate_num_threads", calculate_num_threads},
                                            {"max_threads", max_threads},
                                            {"set_max_threads", set_max_threads},
                                            {0}};
