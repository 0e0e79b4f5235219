// Below a signature nothing prints, aborts or jumps: a failure is a status and a message.
#ifndef PP_CORE_STATUS_H
#define PP_CORE_STATUS_H

#include <stdarg.h>
#include <stdio.h>

#include "core/common.h"

typedef enum {
  PP_OK,
  PP_INVALID,      // a wrong call
  PP_NO_MEMORY,    // worth one more try after a garbage collection
  PP_DEVICE_FAULT, // the device is missing or has failed
  PP_FILE_FAULT,   // reaches Lua as `nil, message`
} pp_status;

typedef struct {
  char message[512];
} pp_error;

static inline __attribute__((cold))
PP_PRINTF(2, 3) void pp_set_message(pp_error *error, const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(error->message, sizeof error->message, format, values);
  va_end(values);
}

// Macros, so that the compiler and the analyser see which status comes back.
#define PP_FAIL(error, status, ...) (pp_set_message(error, __VA_ARGS__), status)
#define PP_REFUSE(error, ...) PP_FAIL(error, PP_INVALID, __VA_ARGS__)

#define PP_TRY(call)                                                                               \
  do {                                                                                             \
    pp_status tried_status = (call);                                                               \
    if (tried_status != PP_OK)                                                                     \
      return tried_status;                                                                         \
  } while (0)

#endif
