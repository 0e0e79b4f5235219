// Block shuffles. Each one moves a tile as two runs of elements, so backends know nothing else.
#ifndef PP_BLOCK_BLOCK_H
#define PP_BLOCK_BLOCK_H

#include "core/array.h"

enum { PP_MAX_BLOCK_THREADS = 1024 };

// Within a tile, out[i] = in[i + head_shift] for i < split, and in[i + tail_shift] from there on.
typedef struct {
  int64_t split;
  int64_t head_shift;
  int64_t tail_shift;
} pp_tile_move;

typedef struct {
  int64_t tile;      // elements in a full tile: at least 1, and no more than a nonempty array's
  pp_tile_move full; // for those
  pp_tile_move last; // for a short last tile
  bool edge_is_last; // whether each tile reports its last element, or else its first
} pp_shuffle;

// `distance` is within the length, either way.
PP_SHARED pp_tile_move pp_offset_move(int64_t length, int64_t distance) {
  pp_tile_move forward = {length - distance, distance, 0};
  pp_tile_move backward = {-distance, 0, distance};
  return distance >= 0 ? forward : backward;
}

// `distance` is from 0 to below the length.
PP_SHARED pp_tile_move pp_rotate_move(int64_t length, int64_t distance) {
  pp_tile_move move = {length - distance, distance, distance - length};
  return move;
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_block(X)                                                                        \
  /* `out` may be `in`. `edges` is null, or gets one element of each tile. */                      \
  X(shuffle, const pp_shuffle *shuffle, const pp_array *in, const pp_array *out,                   \
    const pp_array *edges)
// clang-format on

#endif
