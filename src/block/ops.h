#ifndef PP_BLOCK_OPS_H
#define PP_BLOCK_OPS_H

#include "device/operands.h"

typedef struct {
  bool wraps;         // rotate, or else offset
  pp_scalar distance; // a whole number of any size
  int64_t tile;       // elements; 0 for the whole array
} pp_shuffle_request;

// `edges` is null, or gets the element of each tile that falls off: its last if the distance is
// negative, else its first.
pp_status pp_shuffle_tiles(const pp_shuffle_request *request, const pp_array *a, pp_array *out,
                           pp_array *edges, pp_context *context);

#endif
