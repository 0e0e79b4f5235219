#include "keys/ops_bins.h"

#include "device/checks.h"
#include "device/positions.h"
#include "gather/ops.h"

pp_status pp_refuse_code(const pp_bin_codes *bins, int64_t invalid, pp_context *context) {
  if (invalid == PP_ALL_VALID)
    return PP_OK;
  pp_position_words words = {"keys", "", NULL, "bins", "there are no bins"};
  return pp_refuse_position(bins->codes, invalid, &bins->addressing, &words, context);
}

pp_status pp_count_bins(const pp_bin_codes *bins, const pp_array *counts, pp_context *context) {
  bool is_declined;
  int64_t invalid;
  PP_TRY(pp_backend_of(counts->device)
             ->fold_bins(bins, &(pp_bin_fold){.op = PP_BIN_COUNT}, NULL, counts, &is_declined,
                         &invalid, &context->error));
  return pp_refuse_code(bins, invalid, context);
}

pp_status pp_group_by_bins(const pp_bin_codes *bins, pp_array *order, pp_array *offsets,
                           pp_context *context) {
  const pp_array *codes = bins->codes;
  const int base = bins->addressing.base;
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "keys", codes}, {PP_RESULT, "out", order},
                           {PP_RESULT, "out[2]", offsets}));
  PP_TRY(pp_check_whole_numbers(codes, "keys", context));
  pp_positions positions = {.result = order};
  PP_TRY(pp_prepare_positions(&positions, codes->length, codes->device, base,
                              codes->length - 1 + base, context));
  PP_TRY(pp_prepare_named_result(offsets, "out[2]", PP_INT64, bins->addressing.rows + 1,
                                 codes->device, context));
  int64_t invalid;
  PP_TRY(pp_backend_of(codes->device)
             ->distribute(bins, NULL, positions.target, offsets, &invalid, &context->error));
  PP_TRY(pp_refuse_code(bins, invalid, context));
  return pp_finish_positions(&positions, context);
}
