// What one call carries through its operations: its error message and its scratch arrays. Whoever
// starts a call sets `scratch_count` to 0, and releases the scratch at its end, however it ends.
#ifndef PP_DEVICE_CONTEXT_H
#define PP_DEVICE_CONTEXT_H

#include "device/array.h"

// Compiling an expression takes 20, and no other operation as many. None takes them in a loop.
// The rest is for the caller.
enum { PP_MAX_SCRATCH = 48 };

typedef struct {
  pp_error error;
  int scratch_count;
  pp_array scratch[PP_MAX_SCRATCH];
} pp_context;

// A blank array that is released when the call ends. It may also be released sooner.
static inline pp_array *pp_scratch(pp_context *context) {
  if (context->scratch_count == PP_MAX_SCRATCH)
    __builtin_unreachable(); // which the sanitizers report
  pp_array *array = &context->scratch[context->scratch_count++];
  *array = (pp_array){0};
  return array;
}

// Releases all but the first `keep`.
static inline void pp_release_scratch(pp_context *context, int keep) {
  while (context->scratch_count > keep)
    pp_array_release(&context->scratch[--context->scratch_count]);
}

#endif
