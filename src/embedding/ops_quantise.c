#include "embedding/ops_quantise.h"

#include "device/checks.h"
#include "device/elements.h"
#include "embedding/quantise.h"

const char *const pp_row_format_names[] = {"float32", "float16", "int8", "int4", NULL};
const char *const pp_row_layout_names[] = {"torch", "fbgemm", NULL};

static pp_dtype stored_dtype(pp_row_format format) {
  if (pp_is_quantised(format))
    return PP_UINT8;
  return format == PP_ROWS_FLOAT16 ? PP_FLOAT16 : PP_FLOAT32;
}

pp_status pp_check_dim(pp_row_shape shape, pp_context *context) {
  if (shape.format == PP_ROWS_INT4 && shape.dim % 2 != 0)
    return PP_REFUSE(&context->error, "dim must be even for int4, got %" PRId64, shape.dim);
  return PP_OK;
}

static pp_status refuse_to_quantise(const pp_array *values, int64_t at, pp_row_shape shape,
                                    pp_context *context) {
  pp_scalar value;
  PP_TRY(pp_read_element(values, at, &value, context));
  const char *format = pp_row_format_names[shape.format];
  if (!pp_is_finite((float)pp_scalar_to_double(value)))
    return PP_REFUSE(&context->error,
                     "values%s is %s, and %s holds only what is finite as a float32",
                     pp_subscript(at).text, pp_decimal(value).text, format);
  return PP_REFUSE(&context->error,
                   "row %" PRId64 ", from values%s, cannot be quantised to %s: "
                   "%s cannot hold its %s",
                   at / shape.dim + 1, pp_subscript(at).text, format,
                   shape.format == PP_ROWS_INT8 ? "float32" : "float16",
                   shape.format == PP_ROWS_INT8 ? "range" : "scale or bias");
}

pp_status pp_encode_rows(const pp_array *values, pp_row_shape shape, pp_array *stored,
                         pp_context *context) {
  PP_TRY(pp_check_dim(shape, context));
  PP_TRY(pp_check_numbers(values, "values", context));
  if (values->length % shape.dim != 0)
    return PP_REFUSE(&context->error,
                     "the length of values, %" PRId64 ", is not a multiple of dim, %" PRId64,
                     values->length, shape.dim);
  pp_dtype dtype = stored_dtype(shape.format);
  if (!pp_is_quantised(shape.format))
    return values->dtype == dtype ? PP_OK
                                  : pp_convert(values, "values", dtype, PP_EXACT, stored, context);
  // The quantiser would round an integer beyond 2^53 unseen.
  if (values->dtype == PP_INT64 || values->dtype == PP_UINT64) {
    pp_array *floats = pp_scratch(context);
    PP_TRY(pp_convert(values, "values", PP_FLOAT32, PP_EXACT, floats, context));
    values = floats;
  }
  int64_t rows = values->length / shape.dim, invalid;
  PP_TRY(pp_array_allocate(stored, dtype, rows * shape.bytes, values->device, &context->error));
  pp_table table = {*stored, shape, rows, 0};
  PP_TRY(pp_backend_of(values->device)->quantise(values, &table, &invalid, &context->error));
  return invalid == PP_ALL_VALID ? PP_OK : refuse_to_quantise(values, invalid, shape, context);
}

pp_status pp_repack_rows(const pp_table *table, pp_row_layout layout, pp_array *packed,
                         pp_context *context) {
  pp_row_shape shape = pp_shape_rows(table->row.format, layout, table->row.dim);
  int device = table->array.device;
  PP_TRY(pp_array_allocate(packed, PP_UINT8, table->rows * shape.bytes, device, &context->error));
  int64_t invalid;
  PP_TRY(pp_backend_of(device)->repack(table, &shape, packed, &invalid, &context->error));
  if (invalid == PP_ALL_VALID)
    return PP_OK;
  return PP_REFUSE(&context->error,
                   "row %" PRId64 " does not fit the layout \"%s\": "
                   "float16 cannot hold its scale or bias",
                   invalid + 1, pp_row_layout_names[layout]);
}
