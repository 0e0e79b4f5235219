#include "binding/families.h"
#include "binding/lists.h"
#include "subgroup/ops.h"

static uint32_t mask_word(pp_call *call, int index, const char *name) {
  return (uint32_t)pp_integer_argument(call, index, name, INT32_MIN, UINT32_MAX);
}

static void read_mask(pp_call *call, int index, uint32_t mask[PP_MASK_WORDS]) {
  static const char *const names[PP_MASK_WORDS] = {"mask[1]", "mask[2]", "mask[3]", "mask[4]"};
  lua_State *L = call->L;
  int64_t count = 1;
  if (lua_istable(L, index)) {
    count = pp_survey_list(call, index, "mask").length;
    if (count < 1 || count > PP_MASK_WORDS)
      pp_raise(call, "mask must have 1 to %d words, got %" PRId64, PP_MASK_WORDS, count);
    for (int word = 0; word < count; word++) {
      lua_rawgeti(L, index, word + 1);
      mask[word] = mask_word(call, -1, names[word]);
      lua_pop(L, 1);
    }
  } else {
    mask[0] = lua_isnil(L, index) ? UINT32_MAX : mask_word(call, index, "mask");
  }
  for (int64_t word = count; word < PP_MASK_WORDS; word++)
    mask[word] = mask[word - count];
}

// (function, kind, a or n, size?, local_size?, mask?, active?, device?, out?)
static pp_status hold_vote(pp_call *call) {
  static const char *const kinds[] = {"elect", "any", "all", "all_equal", "ballot", NULL};
  pp_vote vote = {.kind = (pp_vote_kind)pp_choice_argument(call, 2, "kind", kinds)};
  if (vote.kind == PP_ELECT)
    vote.items = pp_length_argument(call, 3);
  vote.size = (int)pp_optional_integer(call, 4, "size", 1, PP_MAX_LANES, 32);
  vote.local_size = pp_optional_integer(call, 5, "local_size", 1, INT64_MAX, INT64_MAX);
  read_mask(call, 6, vote.mask);
  int device = pp_optional_device(call, 8, PP_CPU);
  pp_push_result(call, 9);
  const pp_array *values = NULL;
  if (vote.kind != PP_ELECT) {
    values = pp_array_argument(call, 3, "a");
    vote.items = values->length;
    device = values->device;
  }
  return pp_subgroup_vote(vote, values, pp_optional_array(call, 7, "active"), device,
                          pp_result(call, 1), &call->context);
}

const pp_binding pp_subgroup_bindings[] = {{"vote", hold_vote}, {0}};
