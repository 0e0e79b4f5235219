#include "subgroup/ops.h"

#include "device/checks.h"

static pp_status check_active(const pp_array *active, int64_t items, int device,
                              pp_context *context) {
  PP_TRY(pp_check_bools(active, "active", context));
  if (active->length != items)
    return PP_REFUSE(&context->error, "active must have the length %" PRId64 ", got %" PRId64,
                     items, active->length);
  if (active->device != device)
    return PP_REFUSE(&context->error,
                     "arrays are on different devices: active is on %s and the vote on %s",
                     pp_device_name(active->device).text, pp_device_name(device).text);
  return PP_OK;
}

pp_status pp_subgroup_vote(pp_vote vote, const pp_array *values, const pp_array *active, int device,
                           pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", values}, {PP_INPUT, "active", active},
                           {PP_RESULT, "out", out}));
  if (active)
    PP_TRY(check_active(active, vote.items, device, context));
  vote.local_size = pp_max(1, pp_min(vote.local_size, vote.items));
  if (vote.kind == PP_BALLOT)
    PP_TRY(pp_prepare_result(out, PP_UINT32, pp_subgroup_count(&vote) * pp_ballot_words(&vote),
                             device, context));
  else
    PP_TRY(pp_prepare_result(out, PP_BOOL, vote.items, device, context));
  return pp_backend_of(device)->vote(&vote, values, active, out, &context->error);
}
