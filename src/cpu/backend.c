#include "cpu/backend.h"

#include "core/memory.h"

pp_status pp_cpu_allocate(pp_array *array, pp_error *error) {
  return pp_allocate(pp_array_bytes(array), &array->data, error);
}

static void release(const pp_array *array) {
  pp_release(array->data);
}

#define PP_MEMBER(name, ...) pp_cpu_##name,
const pp_backend pp_cpu_backend = {PP_BACKEND_MEMBERS release};
