#include "array/ops_generate.h"
#include "binding/families.h"
#include "binding/lists.h"
#include "os/entropy.h"

// (function, n, dtype) -> an array on the CPU whose elements are not set
static pp_status uncleared(pp_call *call) {
  int64_t length = pp_length_argument(call, 2);
  pp_dtype dtype = pp_dtype_argument(call, 3);
  return pp_array_allocate(pp_new_array(call), dtype, length, PP_CPU, &call->context.error);
}

// (function, n, dtype?, device?)
static pp_status zeros(pp_call *call) {
  int64_t length = pp_length_argument(call, 2);
  pp_dtype dtype = pp_optional_dtype(call, 3, PP_FLOAT64);
  int device = pp_optional_device(call, 4, PP_CPU);
  pp_scalar zero = dtype == PP_BOOL ? pp_bool_scalar(false) : pp_integer_scalar(0);
  return pp_make_full(length, zero, dtype, device, pp_new_array(call), &call->context);
}

// (function, n, value, dtype?, device?)
static pp_status full(pp_call *call) {
  int64_t length = pp_length_argument(call, 2);
  pp_survey survey = {0};
  pp_survey_value(call->L, 3, &survey);
  pp_dtype dtype = pp_optional_dtype(call, 4, pp_surveyed_dtype(&survey));
  pp_scalar value = pp_element_argument(call, 3, "value", dtype);
  int device = pp_optional_device(call, 5, PP_CPU);
  return pp_make_full(length, value, dtype, device, pp_new_array(call), &call->context);
}

// (function, first, last, dtype?, step?, device?)
static pp_status range(pp_call *call) {
  pp_dtype dtype = pp_optional_dtype(call, 4, PP_INT64);
  pp_scalar first = pp_element_argument(call, 2, "first", dtype);
  pp_scalar last = pp_element_argument(call, 3, "last", dtype);
  // A negative step goes down, even beside uint64.
  pp_scalar step =
      lua_isnil(call->L, 5)
          ? pp_integer_scalar(1)
          : pp_element_argument(call, 5, "step", dtype == PP_UINT64 ? PP_INT64 : dtype);
  int device = pp_optional_device(call, 6, PP_CPU);
  return pp_make_range(first, last, step, dtype, device, pp_new_array(call), &call->context);
}

static uint64_t seed_argument(pp_call *call, int index) {
  if (lua_isnil(call->L, index))
    return pp_entropy();
  pp_scalar seed = pp_whole_argument(call, index, "seed");
  if (seed.kind == PP_SCALAR_FLOAT)
    pp_raise(call, "seed must fit in 64 bits, got %s", pp_decimal(seed).text);
  return seed.bits;
}

// (function, n, dtype?, seed?, min?, max?, device?)
static pp_status random_array(pp_call *call) {
  int64_t length = pp_length_argument(call, 2);
  pp_dtype dtype = pp_optional_dtype(call, 3, PP_FLOAT64);
  uint64_t seed = seed_argument(call, 4);
  pp_scalar bounds[2];
  const pp_scalar *min = pp_optional_element(call, 5, "min", dtype, &bounds[0]);
  const pp_scalar *max = pp_optional_element(call, 6, "max", dtype, &bounds[1]);
  int device = pp_optional_device(call, 7, PP_CPU);
  return pp_make_random(length, seed, min, max, dtype, device, pp_new_array(call), &call->context);
}

const pp_binding pp_generate_bindings[] = {{"uncleared", uncleared}, {"zeros", zeros},
                                           {"full", full},           {"range", range},
                                           {"random", random_array}, {0}};
