#include "embedding/ops.h"

#include "device/checks.h"
#include "device/elements.h"
#include "device/segments.h"
#include "gather/ops.h"

pp_status pp_batch_tables(pp_table *tables, int64_t count, int64_t *width, pp_context *context) {
  *width = 0;
  for (int64_t t = 0; t < count; t++) {
    if (tables[t].array.device != tables[0].array.device)
      return PP_REFUSE(&context->error,
                       "tables are on different devices: tables[1] is on %s and tables%s is on %s",
                       pp_device_name(tables[0].array.device).text, pp_subscript(t).text,
                       pp_device_name(tables[t].array.device).text);
    tables[t].column = *width;
    *width += tables[t].row.dim;
    if (*width > PP_MAX_LENGTH)
      return PP_REFUSE(&context->error, "the tables' dims add up to more than the limit of 2^40");
  }
  return PP_OK;
}

static pp_status prepare_rows(pp_array *out, int64_t rows, int64_t width, int device,
                              pp_context *context) {
  PP_TRY(pp_check_row_count(rows, width, context));
  return pp_prepare_result(out, PP_FLOAT32, rows * width, device, context);
}

// `place` says which bag the index is in, if any.
static pp_status refuse_index(const pp_row_picks *picks, int64_t at, int64_t rows,
                              const char *place, const char *option, pp_context *context) {
  pp_addressing addressing = {rows, picks->base, picks->skips_none};
  pp_position_words words = {"indices", place, option, "the table's rows", "the table has no rows"};
  return pp_refuse_position(picks->indices, at, &addressing, &words, context);
}

static pp_status refuse_index_in_bag(const pp_table_batch *batch, const pp_bags *bags, int64_t at,
                                     pp_context *context) {
  int64_t all_bags = bags->offsets->length - 1, bag = 0;
  for (int64_t left = all_bags; left > 1; left -= left / 2) {
    pp_scalar offset;
    PP_TRY(pp_read_element(bags->offsets, bag + left / 2, &offset, context));
    bag += pp_position_of(offset) <= at ? left / 2 : 0;
  }
  int64_t per_table = all_bags / batch->table_count, table = bag / per_table;
  char place[80];
  if (batch->table_count == 1)
    snprintf(place, sizeof place, ", in bag %" PRId64 ",", bag + 1);
  else
    snprintf(place, sizeof place, ", in bag %" PRId64 " of table %" PRId64 ",", bag % per_table + 1,
             table + 1);
  return refuse_index(&bags->picks, at, batch->tables[table].rows, place, "skip_none", context);
}

// pp_check_segments words the error, but it would copy right offsets that are not int64.
static pp_status check_offsets(const pp_array *offsets, int64_t end, pp_context *context) {
  bool are_right = false;
  if (offsets->dtype != PP_BOOL)
    PP_TRY(pp_backend_of(offsets->device)->check_bags(offsets, end, &are_right, &context->error));
  return are_right ? PP_OK : pp_check_segments(&(pp_segments){.offsets = offsets}, end, context);
}

static pp_status check_weights(const pp_bags *bags, pp_context *context) {
  if (!bags->weights)
    return PP_OK;
  if (bags->mode == PP_POOL_MAX)
    return PP_REFUSE(&context->error, "weights cannot be used with the mode \"max\"");
  PP_TRY(
      pp_check_length(bags->weights, "weights", bags->picks.indices->length, "indices", context));
  return pp_check_numbers(bags->weights, "weights", context);
}

pp_status pp_embedding_lookup(const pp_table_batch *batch, const pp_bags *bags, pp_array *out,
                              pp_context *context) {
  const pp_array *indices = bags->picks.indices;
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the table", &batch->tables[0].array},
                           {PP_INPUT, "indices", indices}, {PP_INPUT, "offsets", bags->offsets},
                           {PP_INPUT, "weights", bags->weights}, {PP_RESULT, "out", out}));
  for (int64_t t = 1; t < batch->table_count; t++)
    PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a table", &batch->tables[t].array},
                             {PP_RESULT, "out", out}));
  PP_TRY(pp_check_numbers(indices, "indices", context));
  PP_TRY(check_weights(bags, context));
  PP_TRY(check_offsets(bags->offsets, indices->length, context));
  int64_t all_bags = bags->offsets->length - 1, invalid;
  if (all_bags % batch->table_count != 0)
    return PP_REFUSE(&context->error,
                     "offsets must mark as many bags for each of the %" PRId64
                     " tables, but its %" PRId64 " entries mark %" PRId64 " in all",
                     batch->table_count, all_bags + 1, all_bags);
  PP_TRY(prepare_rows(out, all_bags / batch->table_count, batch->width, indices->device, context));
  PP_TRY(pp_backend_of(out->device)->embedding_lookup(batch, bags, out, &invalid, &context->error));
  return invalid == PP_ALL_VALID ? PP_OK : refuse_index_in_bag(batch, bags, invalid, context);
}

pp_status pp_embedding_gather(const pp_table *table, const pp_row_picks *picks, pp_array *out,
                              pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the table", &table->array},
                           {PP_INPUT, "indices", picks->indices}, {PP_RESULT, "out", out}));
  PP_TRY(pp_check_numbers(picks->indices, "indices", context));
  PP_TRY(prepare_rows(out, picks->indices->length, table->row.dim, table->array.device, context));
  int64_t invalid;
  PP_TRY(
      pp_backend_of(out->device)->embedding_gather(table, picks, out, &invalid, &context->error));
  if (invalid == PP_ALL_VALID)
    return PP_OK;
  return refuse_index(picks, invalid, table->rows, "", "skip_none", context);
}

pp_status pp_embedding_dot(const pp_table *table, const pp_row_picks *picks, const pp_array *query,
                           pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the table", &table->array},
                           {PP_INPUT, "query", query}, {PP_INPUT, "indices", picks->indices},
                           {PP_RESULT, "out", out}));
  PP_TRY(pp_check_numbers(query, "query", context));
  PP_TRY(pp_check_numbers(picks->indices, "indices", context));
  if (query->length != table->row.dim)
    return PP_REFUSE(&context->error,
                     "query must have the table's dim, %" PRId64 ", got a length of %" PRId64,
                     table->row.dim, query->length);
  int64_t count = picks->indices ? picks->indices->length : table->rows, invalid;
  PP_TRY(prepare_rows(out, count, 1, query->device, context));
  if (query->dtype != PP_FLOAT32) {
    pp_array *converted = pp_scratch(context);
    PP_TRY(pp_convert(query, "query", PP_FLOAT32, PP_EXACT, converted, context));
    query = converted;
  }
  PP_TRY(pp_backend_of(out->device)
             ->embedding_dot(table, picks, query, out, &invalid, &context->error));
  if (invalid == PP_ALL_VALID)
    return PP_OK;
  return refuse_index(picks, invalid, table->rows, "", NULL, context);
}
