#include "embedding/ops_search.h"

#include "device/checks.h"
#include "device/elements.h"
#include "device/positions.h"
#include "embedding/search.h"
#include "select/ops.h"

static pp_status check_request(const pp_table *table, const pp_search_request *request,
                               pp_context *context) {
  const pp_array *queries = request->queries, *mask = request->mask;
  PP_TRY(pp_check_numbers(queries, "queries", context));
  if (queries->length % table->row.dim != 0)
    return PP_REFUSE(&context->error,
                     "the length of queries, %" PRId64
                     ", is not a multiple of the table's dim, %" PRId64,
                     queries->length, table->row.dim);
  PP_TRY(pp_check_bools(mask, "mask", context));
  if (mask && mask->length != table->rows)
    return PP_REFUSE(&context->error,
                     "mask must have one entry for each of the table's %" PRId64
                     " rows, got %" PRId64,
                     table->rows, mask->length);
  if (table->rows >= PP_PLACES)
    return PP_REFUSE(&context->error,
                     "the table's %" PRId64 " rows are above the limit of 2^32 - 1 for a search",
                     table->rows);
  return PP_OK;
}

pp_status pp_embedding_search(const pp_table *table, const pp_search_request *request,
                              pp_array *scores, pp_array *positions, int64_t *length,
                              pp_context *context) {
  const pp_array *queries = request->queries, *mask = request->mask;
  const int device = table->array.device;
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the table", &table->array},
                           {PP_INPUT, "queries", queries}, {PP_INPUT, "mask", mask},
                           {PP_RESULT, "out", scores}, {PP_RESULT, "out[2]", positions}));
  PP_TRY(check_request(table, request, context));
  pp_nearest search = {.table = table,
                       .row_count = table->rows,
                       .query_count = queries->length / table->row.dim,
                       .metric = request->metric,
                       .base = request->base};
  if (mask) {
    pp_array *allowed = pp_scratch(context);
    PP_TRY(pp_nonzero(mask, 0, allowed, &search.row_count, context));
    search.allowed = allowed->data;
  }
  search.k = pp_min(request->k, search.row_count);
  if (search.k > 0 && search.query_count > PP_MAX_LENGTH / search.k)
    return PP_REFUSE(&context->error,
                     "%" PRId64 " results for each of %" PRId64
                     " queries are above the limit of 2^40",
                     search.k, search.query_count);
  *length = search.query_count * search.k;
  if (queries->dtype != PP_FLOAT32) {
    pp_array *converted = pp_scratch(context);
    PP_TRY(pp_convert(queries, "queries", PP_FLOAT32, PP_EXACT, converted, context));
    queries = converted;
  }
  search.queries = queries->data;

  pp_array filled;
  if (!mask)
    PP_TRY(pp_prepare_result(scores, PP_FLOAT32, *length, device, context));
  PP_TRY(pp_prepare_longer_result(scores, "out", PP_FLOAT32, *length, device, &filled, context));
  pp_positions found = {.result = positions, .name = "out[2]", .may_be_longer = mask != NULL};
  PP_TRY(pp_prepare_positions(&found, *length, device, search.base, table->rows - 1 + search.base,
                              context));
  if (*length > 0)
    PP_TRY(
        pp_backend_of(device)->embedding_search(&search, &filled, found.target, &context->error));
  return pp_finish_positions(&found, context);
}
