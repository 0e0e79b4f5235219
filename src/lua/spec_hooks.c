// What lets specs reach paths that a machine would seldom take by itself.
#include "core/memory.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/simd/upper_halves.h"
#include "cpu/threading.h"
#include "lua/signature.h"
#include "os/threads.h"
#include "sort/cpu_quicksort.h"

// (name) -> the name before
static pp_status set_isa(pp_call *c) {
  const char *name = luaL_checkstring(c->L, 1);
  lua_pushstring(c->L, pp_isa_name(pp_isa()));
  PP_TRY(pp_choose_isa(name, "the name", &c->context->error));
  return pp_return(c);
}

static pp_status set_eager_threads(pp_call *c) {
  lua_pushboolean(c->L, pp_set_eager_threads(lua_toboolean(c->L, 1)));
  return pp_return(c);
}

// (count) -> the count before
static pp_status set_most_guesses(pp_call *c) {
  return pp_return_integer(c, pp_set_most_guesses((int)luaL_checkinteger(c->L, 1)));
}

static pp_status worker_count(pp_call *c) {
  return pp_return_integer(c, pp_pool_workers());
}

// (is_on) -> since the last call: the jobs, their most threads, and their work and span in seconds
static pp_status time_jobs(pp_call *c) {
  const pp_job_times times = pp_time_jobs(lua_toboolean(c->L, 1));
  pp_return_integer(c, times.jobs);
  pp_return_integer(c, times.most_threads);
  lua_pushnumber(c->L, (double)times.work * 1e-9);
  pp_return(c);
  lua_pushnumber(c->L, (double)times.span * 1e-9);
  return pp_return(c);
}

static pp_status fail_allocation(pp_call *c) {
  pp_fail_allocations_from(luaL_optinteger(c->L, 1, 0));
  return PP_OK;
}

static pp_status live_allocations(pp_call *c) {
  return pp_return_integer(c, pp_live_allocations());
}

// (root) -> the CPUs allowed, and the quota alone, with /proc and /sys read from under `root`
static pp_status usable_cpus(pp_call *c) {
  const char *root = luaL_checkstring(c->L, 1);
  pp_return_integer(c, pp_usable_cpus(root));
  return pp_return_integer(c, pp_cpu_quota(root));
}

// Gives nothing where that cannot be seen.
static pp_status has_bits_in_upper_halves(pp_call *c) {
#ifdef PP_CAN_SEE_UPPER_HALVES
  if (pp_usable_isas() > 1) {
    lua_pushboolean(c->L, pp_has_bits_in_upper_halves());
    pp_return(c);
  }
#endif
  return PP_OK;
}

const pp_function pp_spec_functions[] = {
    {"has_bits_in_upper_halves", has_bits_in_upper_halves, PP_INTERNAL},
    {"set_isa", set_isa, PP_INTERNAL},
    {"set_eager_threads", set_eager_threads, PP_INTERNAL},
    {"set_most_guesses", set_most_guesses, PP_INTERNAL},
    {"worker_count", worker_count, PP_INTERNAL},
    {"time_jobs", time_jobs, PP_INTERNAL},
    {"fail_allocation", fail_allocation, PP_INTERNAL},
    {"live_allocations", live_allocations, PP_INTERNAL},
    {"usable_cpus", usable_cpus, PP_INTERNAL},
    {0}};
