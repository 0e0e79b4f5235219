#include "subgroup/ops.h"

#include "device/checks.h"

static pp_status check_active(const pp_array *active, int64_t items, int device, pp_error *error) {
  PP_TRY(pp_check_bools(active, "active", error));
  if (active->length != items)
    return PP_REFUSE(error, "active must have the length %" PRId64 ", got %" PRId64, items,
                     active->length);
  if (active->device != device)
    return PP_REFUSE(error, "arrays are on different devices: active is on %s and the vote on %s",
                     pp_device_name(active->device).text, pp_device_name(device).text);
  return PP_OK;
}

pp_status pp_hold_vote(pp_vote vote, const pp_array *values, const pp_array *active, int device,
                       pp_array *out, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", values}, {PP_INPUT, "active", active},
                           {PP_RESULT, "out", out}));
  if (active)
    PP_TRY(check_active(active, vote.items, device, error));
  vote.local_size = pp_max(1, pp_min(vote.local_size, vote.items));
  if (vote.kind == PP_BALLOT)
    PP_TRY(pp_prepare_result(out, PP_UINT32, pp_subgroup_count(&vote) * pp_ballot_words(&vote),
                             device, error));
  else
    PP_TRY(pp_prepare_result(out, PP_BOOL, vote.items, device, error));
  return pp_backend_of(device)->vote(&vote, values, active, out, error);
}
