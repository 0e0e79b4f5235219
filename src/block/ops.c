#include "block/ops.h"

// From 0 to below `length`.
static inline int64_t modulo(pp_scalar distance, int64_t length) {
  if (distance.kind == PP_SCALAR_UINT)
    return (int64_t)(distance.bits % (uint64_t)length);
  int64_t rest = distance.kind == PP_SCALAR_FLOAT ? (int64_t)fmod(distance.real, (double)length)
                                                  : distance.integer;
  if (rest >= length || rest <= -length)
    rest %= length;
  return rest < 0 ? rest + length : rest;
}

static inline pp_tile_move plan_move(const pp_shuffle_request *request, int64_t length) {
  if (request->wraps)
    return pp_rotate_move(length, modulo(request->distance, length));
  double distance = pp_scalar_to_double(request->distance);
  return pp_offset_move(length, fabs(distance) < (double)length ? (int64_t)distance : 0);
}

pp_status pp_shuffle_tiles(const pp_shuffle_request *request, const pp_array *a, pp_array *out,
                           pp_array *edges, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_REPLACEABLE, "a", a}, {PP_RESULT, "out", out},
                           {PP_RESULT, "out[2]", edges}));
  int64_t tile = pp_max(1, request->tile ? pp_min(request->tile, a->length) : a->length);
  PP_TRY(pp_prepare_result(out, a->dtype, a->length, a->device, context));
  if (edges)
    PP_TRY(pp_prepare_named_result(edges, "out[2]", a->dtype, pp_divide_up(a->length, tile),
                                   a->device, context));
  pp_tile_move full = plan_move(request, tile);
  pp_shuffle shuffle = {.tile = tile,
                        .full = full,
                        .last = tile < a->length ? plan_move(request, pp_max(1, a->length % tile))
                                                 : full,
                        .edge_is_last = edges && pp_scalar_to_double(request->distance) < 0};
  return pp_backend_of(a->device)->shuffle(&shuffle, a, out, edges, &context->error);
}
