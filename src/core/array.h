// Typed, contiguous memory on one device.
#ifndef PP_CORE_ARRAY_H
#define PP_CORE_ARRAY_H

#include "core/dtype.h"
#include "core/status.h"

#define PP_MAX_LENGTH (INT64_C(1) << 40)

// A device is this, or a CUDA ordinal.
enum { PP_CPU = -1 };

typedef enum {
  PP_BLANK,    // no memory yet, or none any more
  PP_BORROWED, // somebody else's
  PP_OWNED,    // from the device's backend
  PP_MAPPED,   // a file's pages, from `mapping_offset` bytes before the data to the data's end
} pp_ownership;

// lua/parprim/ffi/layout.lua mirrors this layout.
typedef struct {
  void *data;
  int64_t length;
  pp_dtype dtype;
  int device;
  pp_ownership ownership;
  bool read_only;
  size_t mapping_offset;
} pp_array;

// As pp_width, by a table. That is cheaper where the width is only multiplied, not branched on.
static inline int64_t pp_element_bytes(const pp_array *array) {
  static const uint8_t widths[PP_DTYPE_COUNT] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  return widths[array->dtype];
}

static inline size_t pp_array_bytes(const pp_array *array) {
  return (size_t)array->length * (size_t)pp_element_bytes(array);
}

static inline void *pp_array_at(const pp_array *array, int64_t index) {
  return (char *)array->data + index * pp_element_bytes(array);
}

static inline pp_array pp_borrow(void *data, int64_t length, pp_dtype dtype, int device) {
  pp_array array = {data, length, dtype, device, PP_BORROWED, false, 0};
  return array;
}

static inline pp_array pp_array_view(const pp_array *array, int64_t first, int64_t length) {
  pp_array view = pp_borrow(pp_array_at(array, first), length, array->dtype, array->device);
  view.read_only = array->read_only;
  return view;
}

// The array, with whatever it owns. It is left blank.
static inline pp_array pp_array_take(pp_array *array) {
  pp_array taken = *array;
  array->data = NULL;
  array->ownership = PP_BLANK;
  return taken;
}

#endif
