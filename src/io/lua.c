#include "io/npy.h"
#include "io/svmlight.h"
#include "lua/signature.h"

static pp_status load(pp_call *c) {
  pp_options_after(c, 1);
  const char *path = pp_string(c, pp_positional(c, 1, "path"));
  bool is_mapped = pp_flag(c, pp_option(c, "mmap"));
  pp_give_arrays(c);
  pp_array *array = pp_result(c);
  pp_shape shape;
  PP_RUN(c, pp_npy_load(path, is_mapped, array, &shape, pp_ready(c)));
  lua_createtable(c->L, shape.axes, 0);
  for (int axis = 0; axis < shape.axes; axis++) {
    pp_push_integer(c, shape.sizes[axis]);
    lua_rawseti(c->L, -2, axis + 1);
  }
  return pp_return(c);
}

static pp_shape read_shape(pp_call *c, pp_argument given) {
  if (given.type != LUA_TTABLE)
    pp_refuse_argument(c, given, "a list");
  int64_t axes = pp_survey_list(c, given).length;
  if (axes > PP_MAX_AXES)
    pp_raise(c, "shape must have at most %d axes, got %" PRId64, PP_MAX_AXES, axes);
  pp_shape shape = {.axes = (int)axes};
  for (int axis = 0; axis < shape.axes; axis++)
    shape.sizes[axis] = pp_integer_item(c, given, axis, 0, PP_MAX_LENGTH);
  return shape;
}

static pp_status save(pp_call *c) {
  pp_options_after(c, 2);
  const char *path = pp_string(c, pp_positional(c, 1, "path"));
  const pp_array *a = pp_input(c, pp_positional(c, 2, "a"), PP_OWN_DTYPE);
  pp_argument given = pp_option(c, "shape");
  pp_shape shape = pp_is_given(given) ? read_shape(c, given) : (pp_shape){1, {a->length}};
  lua_pushboolean(c->L, true);
  pp_return(c);
  return pp_npy_save(path, a, &shape, pp_ready(c));
}

static pp_status read_svmlight(pp_call *c) {
  static const char *const fields[] = {"labels",  "weights", "qids",   "row_offsets",
                                       "indices", "values",  "offsets"};
  pp_options_after(c, 1);
  const char *path = pp_string(c, pp_positional(c, 1, "path"));
  pp_argument groups = pp_option(c, "groups");
  const char *groups_path = pp_is_given(groups) ? pp_string(c, groups) : NULL;
  bool regroups = pp_flag(c, pp_option(c, "regroup"));
  pp_array *arrays[PP_COUNT_OF(fields)];
  for (size_t nth = 0; nth < PP_COUNT_OF(fields); nth++)
    arrays[nth] = pp_call_scratch(c);
  pp_rank_data data = {arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], arrays[5], arrays[6]};
  PP_RUN(c, pp_rank_read(path, groups_path, regroups, &data, pp_ready(c)));
  lua_newtable(c->L);
  for (size_t nth = 0; nth < PP_COUNT_OF(fields); nth++) {
    if (arrays[nth]->ownership == PP_BLANK)
      continue;
    pp_push_scratch_as_array(c, arrays[nth]);
    lua_setfield(c->L, -2, fields[nth]);
  }
  return pp_return(c);
}

const pp_function pp_io_functions[] = {{"load", load, PP_FUNCTION},
                                       {"save", save, PP_FUNCTION},
                                       {"rank.read", read_svmlight, PP_FUNCTION},
                                       {0}};
