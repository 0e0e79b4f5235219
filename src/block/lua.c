#include "block/ops.h"
#include "lua/signature.h"

static int64_t threads_in(pp_call *c, pp_argument shape) {
  if (shape.type != LUA_TTABLE)
    return pp_integer(c, shape, 1, PP_MAX_BLOCK_THREADS);
  int64_t axes = pp_survey_list(c, shape).length, threads = 1;
  if (axes < 1 || axes > 3)
    pp_raise(c, "shape must be a count or {x, y, z}, got a list of %" PRId64, axes);
  for (int axis = 0; axis < axes; axis++)
    threads *= pp_integer_item(c, shape, axis, 1, PP_MAX_BLOCK_THREADS);
  if (threads > PP_MAX_BLOCK_THREADS)
    pp_raise(c, "shape must have at most %d threads in all, got %" PRId64, PP_MAX_BLOCK_THREADS,
             threads);
  return threads;
}

PP_ALWAYS_INLINE int64_t option_of_shape(pp_call *c, pp_argument option, int64_t threads,
                                         int64_t min, int64_t max) {
  if (pp_is_given(option) && threads == 0)
    pp_raise(c, "%s needs a shape", option.name);
  return pp_integer_or(c, option, min, max, min);
}

PP_ALWAYS_INLINE pp_status shuffle(pp_call *c, pp_shuffle_request request, bool has_edges) {
  pp_out_option(c);
  pp_argument shape = pp_option(c, "shape"), items = pp_option(c, "items");
  pp_argument observer = has_edges ? pp_option(c, "observer") : pp_left_out("observer");
  pp_end_options(c);
  int64_t threads = pp_is_given(shape) ? threads_in(c, shape) : 0;
  request.tile = threads * option_of_shape(c, items, threads, 1, PP_MAX_LENGTH);
  // Every thread sees the same suffix or prefix, so the observer has only to exist.
  option_of_shape(c, observer, threads, 0, threads - 1);
  pp_array *a = pp_input(c, pp_positional(c, 1, "a"), pp_stored_dtype(c));
  pp_array *shuffled = pp_result_over(c, a);
  pp_array *edges = has_edges ? pp_result_like(c, a) : NULL;
  return pp_shuffle_tiles(&request, a, shuffled, edges, pp_ready(c));
}

static pp_status by_distance(pp_call *c, bool wraps) {
  pp_options_after(c, 2);
  pp_scalar distance = pp_whole_number(c, pp_positional(c, 2, "distance"));
  return shuffle(c, (pp_shuffle_request){.wraps = wraps, .distance = distance}, false);
}

static pp_status by_one(pp_call *c, int distance) {
  pp_options_after(c, 1);
  return shuffle(c, (pp_shuffle_request){.distance = pp_integer_scalar(distance)}, true);
}

static pp_status offset(pp_call *c) {
  return by_distance(c, false);
}

static pp_status rotate(pp_call *c) {
  return by_distance(c, true);
}

static pp_status up(pp_call *c) {
  return by_one(c, -1);
}

static pp_status down(pp_call *c) {
  return by_one(c, 1);
}

const pp_function pp_block_functions[] = {{"block.offset", offset, PP_FUNCTION},
                                          {"block.rotate", rotate, PP_FUNCTION},
                                          {"block.up", up, PP_FUNCTION},
                                          {"block.down", down, PP_FUNCTION},
                                          {0}};
