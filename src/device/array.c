#include "device/array.h"

#include <inttypes.h>

#include "device/device.h"
#include "os/mapping.h"

pp_status pp_array_allocate(pp_array *array, pp_dtype dtype, int64_t length, int device,
                            pp_error *error) {
  if (length > PP_MAX_LENGTH)
    return PP_REFUSE(error, "a length of %" PRId64 " is above the limit of 2^40", length);
  pp_array fresh = {.length = length, .dtype = dtype, .device = device, .ownership = PP_OWNED};
  PP_TRY(pp_backend_of(device)->allocate(&fresh, error));
  *array = fresh;
  return PP_OK;
}

void pp_array_release(pp_array *array) {
  if (array->ownership == PP_OWNED)
    pp_backend_of(array->device)->release(array);
  else if (array->ownership == PP_MAPPED)
    pp_unmap((char *)array->data - array->mapping_offset,
             array->mapping_offset + pp_array_bytes(array));
  array->data = NULL;
  array->ownership = PP_BLANK;
}
