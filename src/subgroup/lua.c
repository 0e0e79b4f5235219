#include "lua/signature.h"
#include "subgroup/ops.h"

// Fewer words than the mask has are repeated.
static void read_mask(pp_call *c, pp_argument given, uint32_t mask[PP_MASK_WORDS]) {
  int64_t count = given.type == LUA_TTABLE ? pp_survey_list(c, given).length : 1;
  if (count < 1 || count > PP_MASK_WORDS)
    pp_raise(c, "mask must have 1 to %d words, got %" PRId64, PP_MASK_WORDS, count);
  for (int word = 0; word < PP_MASK_WORDS; word++) {
    if (word >= count)
      mask[word] = mask[word - count];
    else if (given.type == LUA_TTABLE)
      mask[word] = (uint32_t)pp_integer_item(c, given, word, INT32_MIN, UINT32_MAX);
    else
      mask[word] = (uint32_t)pp_integer_or(c, given, INT32_MIN, UINT32_MAX, UINT32_MAX);
  }
}

// Reads the options that all votes have, and gives `active`.
static const pp_array *read_lanes(pp_call *c, pp_vote *vote) {
  vote->size = (int)pp_integer_or(c, pp_option(c, "size"), 1, PP_MAX_LANES, 32);
  vote->local_size = pp_integer_or(c, pp_option(c, "local_size"), 1, INT64_MAX, INT64_MAX);
  read_mask(c, pp_option(c, "mask"), vote->mask);
  const pp_array *active = pp_optional_input(c, pp_option(c, "active"), PP_BOOL);
  pp_out_option(c);
  return active;
}

static pp_status elect(pp_call *c) {
  pp_options_after(c, 1);
  pp_vote vote = {.kind = PP_ELECT, .items = pp_length_at(c, 1)};
  const pp_array *active = read_lanes(c, &vote);
  int device = pp_device_or(c, pp_option(c, "device"), pp_device_for_lists(c));
  pp_work_on(c, device);
  pp_give_arrays(c);
  pp_array *elected = pp_result(c);
  return pp_subgroup_vote(vote, NULL, active, device, elected, pp_ready(c));
}

static pp_status vote_on_values(pp_call *c, pp_vote_kind kind) {
  pp_options_after(c, 1);
  const pp_array *a = pp_input(c, pp_positional(c, 1, "a"), PP_OWN_DTYPE);
  pp_vote vote = {.kind = kind, .items = a->length};
  const pp_array *active = read_lanes(c, &vote);
  pp_array *result = pp_result(c);
  pp_context *context = pp_ready(c);
  return pp_subgroup_vote(vote, a, active, a->device, result, context);
}

static pp_status any(pp_call *c) {
  return vote_on_values(c, PP_ANY);
}

static pp_status all(pp_call *c) {
  return vote_on_values(c, PP_ALL);
}

static pp_status all_equal(pp_call *c) {
  return vote_on_values(c, PP_ALL_EQUAL);
}

static pp_status ballot(pp_call *c) {
  return vote_on_values(c, PP_BALLOT);
}

const pp_function pp_subgroup_functions[] = {
    {"subgroup.elect", elect, PP_FUNCTION},   {"subgroup.any", any, PP_FUNCTION},
    {"subgroup.all", all, PP_FUNCTION},       {"subgroup.all_equal", all_equal, PP_FUNCTION},
    {"subgroup.ballot", ballot, PP_FUNCTION}, {0}};
