#include "cpu/threading.h"
#include "lua/signature.h"
#include "threading/threading.h"

static pp_status calculate_num_threads(pp_call *c) {
  pp_no_options_after(c, 3);
  int64_t work = pp_integer(c, pp_positional(c, 1, "work"), INT64_MIN, INT64_MAX);
  int64_t cap = pp_integer(c, pp_positional(c, 2, "cap"), INT64_MIN, INT64_MAX);
  int64_t per_thread = pp_integer_or(c, pp_positional(c, 3, "per_thread"), 1, INT64_MAX,
                                     PP_DEFAULT_TABLES_PER_THREAD);
  return pp_return_integer(c, pp_calculate_num_threads(work, cap, per_thread));
}

static pp_status max_threads(pp_call *c) {
  pp_no_options_after(c, 0);
  return pp_return_integer(c, pp_max_threads());
}

static pp_status set_max_threads(pp_call *c) {
  pp_no_options_after(c, 1);
  pp_argument n = pp_positional(c, 1, "n");
  if (n.type == LUA_TSTRING && strcmp(pp_string(c, n), "auto") != 0)
    pp_raise(c, "n must be \"auto\" or a whole number from 1 to %d, got %s", PP_MAX_THREADS,
             pp_describe(c, n.index).text);
  int cap =
      n.type == LUA_TSTRING ? pp_automatic_max_threads() : (int)pp_integer(c, n, 1, PP_MAX_THREADS);
  return pp_return_integer(c, pp_set_max_threads(cap));
}

const pp_function pp_threading_functions[] = {
    {"threading.calculate_num_threads", calculate_num_threads, PP_FUNCTION},
    {"threading.max_threads", max_threads, PP_FUNCTION},
    {"threading.set_max_threads", set_max_threads, PP_FUNCTION},
    {0}};
