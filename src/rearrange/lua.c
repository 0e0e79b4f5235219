#include "device/elements.h"
#include "lua/signature.h"
#include "rearrange/ops.h"

// Pushes the part with that index, from 0. Its name is only worked out where it is needed.
static pp_argument push_part(pp_call *c, pp_argument parts, int index) {
  lua_rawgeti(c->L, parts.index, index + 1);
  return pp_argument_at(c, lua_gettop(c->L), "");
}

static _Noreturn void refuse_part(pp_call *c, pp_argument part, int index) {
  const pp_text name = pp_part_name(index);
  part.name = name.text;
  const pp_box *box = pp_to_box(c, part);
  if (box)
    pp_check_alive(c, box, part.name);
  pp_refuse_argument(c, part, "an array or a list");
}

// The first part that is no list gives the dtype and the device. Returns how many are arrays.
static int survey_parts(pp_call *c, pp_argument parts, int count, pp_concatenation *all) {
  int arrays = 0;
  for (int index = 0; index < count; index++) {
    const pp_argument part = push_part(c, parts, index);
    const pp_box *box = pp_to_box(c, part);
    const pp_lazy *lazy = box ? NULL : pp_to_lazy(c, part);
    const pp_array *shape = box ? &box->array : lazy ? &lazy->shape : NULL;
    if (box ? *box->root_ownership == PP_BLANK : !pp_is_data(c, part))
      refuse_part(c, part, index);
    if (shape && all->model < 0)
      *all = (pp_concatenation){.dtype = shape->dtype, .device = shape->device, .model = index};
    arrays += box != NULL;
    lua_pop(c->L, 1);
  }
  return arrays;
}

// For parts that are all lists or string columns, whose items are handed on as they are.
static pp_status join_items(pp_call *c, pp_argument parts, int count) {
  lua_State *L = c->L;
  pp_ready(c);
  int64_t length = 0;
  for (int index = 0; index < count; index++) {
    const pp_text name = pp_part_name(index);
    lua_rawgeti(L, parts.index, index + 1);
    length += pp_checked_item_count(c, pp_argument_at(c, lua_gettop(L), name.text));
    pp_check_list_length(c, length);
    lua_pop(L, 1);
  }
  pp_push_list(c, (int)length);
  const int joined = lua_gettop(L);
  for (int index = 0, filled = 0; index < count; index++) {
    const pp_argument part = pp_as_list(c, push_part(c, parts, index));
    if (part.type != LUA_TTABLE) // a finaliser has changed it
      refuse_part(c, part, index);
    const int64_t items = pp_min((int64_t)lua_rawlen(L, part.index), length - filled);
    for (int item = 1; item <= items; item++) {
      lua_rawgeti(L, part.index, item);
      lua_rawseti(L, joined, ++filled);
    }
    lua_settop(L, joined);
  }
  return pp_return(c);
}

// Replaces a list or a lazy array by an array, in the call's own list of the parts. That takes none
// of the call's few places for operands and scratch, so there may be any number of them.
static pp_status store_part(pp_call *c, pp_argument parts, int index, const pp_concatenation *all) {
  const pp_scope scope = pp_open_scope(c);
  const pp_text name = pp_part_name(index);
  pp_argument part = push_part(c, parts, index);
  part.name = name.text;
  if (!pp_to_box(c, part)) {
    if (all->model < 0 && pp_holds_strings(c, part))
      pp_refuse_out_for_items(c);
    pp_array *own = pp_input(c, part, all->dtype);
    pp_check_lazy_inputs(c);
    if (!pp_to_lazy(c, part) && all->device != PP_CPU) {
      const pp_array *list = own;
      own = pp_allocate_scratch(c, list->dtype, list->length, all->device);
      PP_TRY(pp_transfer(list, own, c->context));
    }
    pp_push_scratch_as_array(c, own);
    lua_rawseti(c->L, parts.index, index + 1);
  }
  pp_close_scope(c, scope);
  return PP_OK;
}

static pp_status concat(pp_call *c) {
  pp_options_after(c, 1);
  pp_argument parts = pp_positional(c, 1, "parts");
  if (parts.type != LUA_TTABLE)
    pp_refuse_argument(c, parts, "a list of arrays or of lists");
  pp_out_option(c);
  pp_end_options(c);
  const int count = (int)pp_survey_list(c, parts).length;
  const pp_array *given_out = pp_first_out(c);
  pp_concatenation all = {.model = -1};
  const int arrays = survey_parts(c, parts, count, &all);
  if (all.model < 0 && !given_out)
    return join_items(c, parts, count);
  if (all.model < 0) {
    all.dtype = given_out->dtype;
    all.device = given_out->device;
  }
  all.parts.offsets = PP_SCRATCH_STRUCTS(c, int64_t, count + 1);
  all.parts.offsets[0] = 0;
  all.parts.data = PP_SCRATCH_STRUCTS(c, const void *, count);
  if (arrays < count)
    parts = pp_push_snapshot(c, parts);
  for (int index = 0; arrays < count && index < count; index++)
    PP_TRY(store_part(c, parts, index, &all));
  pp_give_arrays(c);
  pp_array *result = pp_result(c);
  pp_context *context = pp_ready(c);
  // Only from here on can no finaliser free a part, or put another in its place.
  for (int index = 0; index < count; index++) {
    const pp_argument part = push_part(c, parts, index);
    const pp_box *box = pp_to_box(c, part);
    if (!box || *box->root_ownership == PP_BLANK)
      refuse_part(c, part, index);
    PP_TRY(pp_add_part(&all, &box->array, result, context));
    lua_pop(c->L, 1);
  }
  return pp_concat(&all, result, context);
}

// A width of 0 stands for a reversal.
static pp_status reorder(const pp_array *a, int64_t width, pp_array *out, pp_context *context) {
  return width ? pp_transpose_rows(a, width, out, context) : pp_reverse(a, out, context);
}

static pp_status reorder_argument(pp_call *c, int64_t width) {
  const pp_argument given = pp_positional(c, 1, "a");
  pp_out_option(c);
  int64_t length;
  const pp_array *a = pp_input_unless_items(c, given, pp_out_dtype(c, 1), pp_left_out(""), &length);
  if (a) {
    pp_array *result = pp_result_like(c, a);
    return reorder(a, width, result, pp_ready(c));
  }
  pp_array *indices = pp_allocate_scratch(c, PP_INT32, length, PP_CPU), *moved = pp_call_scratch(c);
  for (int32_t index = 0; index < length; index++)
    ((int32_t *)indices->data)[index] = index;
  PP_RUN(c, reorder(indices, width, moved, pp_ready(c)));
  pp_push_items(c, given.index, moved->data, length, 0);
  return pp_return(c);
}

static pp_status reverse(pp_call *c) {
  pp_options_after(c, 1);
  return reorder_argument(c, 0);
}

static pp_status transpose(pp_call *c) {
  pp_options_after(c, 2);
  return reorder_argument(c, pp_integer(c, pp_positional(c, 2, "width"), 1, PP_MAX_LENGTH));
}

const pp_function pp_rearrange_functions[] = {{"concat", concat, PP_FUNCTION},
                                              {"reverse", reverse, PP_FUNCTION_AND_METHOD},
                                              {"transpose", transpose, PP_FUNCTION_AND_METHOD},
                                              {0}};
