#include "sort/ops.h"

#include "array/ops.h"
#include "device/segments.h"

static const pp_sort_backend *backend_of(const pp_sort_request *request) {
  return pp_backend_of(request->a->device)->sort;
}

// Release `segments` afterwards, even on failure.
static pp_status plan(const pp_sort_request *request, pp_array *segments, pp_sorting *sorting,
                      pp_error *error) {
  *sorting = (pp_sorting){pp_plan_ordering(request->a->dtype, request->descending), request->a,
                          request->offsets ? segments : NULL, request->base};
  return pp_as_segments(request->offsets, request->a->length, segments, error);
}

pp_status pp_prepare_order(const pp_sort_request *request, int64_t length, pp_positions *positions,
                           pp_error *error) {
  return pp_prepare_positions(positions, length, request->a->device, request->base,
                              request->a->length - 1 + request->base, error);
}

pp_status pp_sort(const pp_sort_request *request, pp_array *out, pp_error *error) {
  const pp_array *a = request->a;
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_REPLACEABLE, "a", a}, {PP_INPUT, "offsets", request->offsets},
                           {PP_RESULT, "out", out}));
  pp_array segments;
  pp_sorting sorting;
  pp_status status = plan(request, &segments, &sorting, error);
  if (status == PP_OK)
    status = pp_prepare_result(out, a->dtype, a->length, a->device, error);
  if (status == PP_OK)
    status = backend_of(request)->sort(&sorting, out, error);
  pp_array_release(&segments);
  return status;
}

pp_status pp_argsort(const pp_sort_request *request, pp_array *out, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", request->a},
                           {PP_INPUT, "offsets", request->offsets}, {PP_RESULT, "out", out}));
  pp_array segments;
  pp_sorting sorting;
  pp_positions positions = {.result = out};
  pp_status status = plan(request, &segments, &sorting, error);
  if (status == PP_OK)
    status = pp_prepare_order(request, request->a->length, &positions, error);
  if (status == PP_OK)
    status = backend_of(request)->argsort(&sorting, &positions.target, error);
  pp_array_release(&segments);
  return pp_finish_positions(status, &positions, error);
}

// Into scratch, as the results' length, and so whether any `out` is right, depends on them.
static pp_status shorten(const pp_array *offsets, int64_t k, pp_array *shortened, int64_t *length,
                         pp_error *error) {
  PP_TRY(pp_array_allocate(shortened, PP_INT64, offsets->length, offsets->device, error));
  PP_TRY(pp_backend_of(offsets->device)->sort->shorten_segments(offsets, k, shortened, error));
  pp_scalar last;
  PP_TRY(pp_read_element(shortened, shortened->length - 1, &last, error));
  *length = last.integer;
  return PP_OK;
}

typedef struct {
  pp_array *values;
  pp_positions positions;
  pp_array *offsets;
} topk_results;

static pp_status write_topk(const pp_sort_request *request, const pp_sorting *sorting, int64_t k,
                            pp_array *shortened, topk_results *results, pp_error *error) {
  const pp_array *a = request->a;
  int64_t length = k;
  if (sorting->offsets) {
    PP_TRY(shorten(sorting->offsets, k, shortened, &length, error));
    PP_TRY(pp_prepare_named_result(results->offsets, "out[3]", PP_INT64, shortened->length,
                                   a->device, error));
  }
  PP_TRY(pp_prepare_result(results->values, a->dtype, length, a->device, error));
  PP_TRY(pp_prepare_order(request, length, &results->positions, error));
  PP_TRY(backend_of(request)->topk(sorting, k, sorting->offsets ? shortened : NULL, results->values,
                                   &results->positions.target, error));
  return sorting->offsets ? pp_transfer(shortened, results->offsets, error) : PP_OK;
}

pp_status pp_topk(const pp_sort_request *request, int64_t k, pp_array *out, pp_array *out_positions,
                  pp_array *out_offsets, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", request->a},
                           {PP_INPUT, "offsets", request->offsets}, {PP_RESULT, "out", out},
                           {PP_RESULT, "out[2]", out_positions},
                           {PP_RESULT, "out[3]", out_offsets}));
  pp_array segments, shortened = {0};
  pp_sorting sorting;
  topk_results results = {out, {.result = out_positions, .name = "out[2]"}, out_offsets};
  pp_status status = plan(request, &segments, &sorting, error);
  if (status == PP_OK)
    status =
        write_topk(request, &sorting, pp_min(k, request->a->length), &shortened, &results, error);
  pp_array_release(&shortened);
  pp_array_release(&segments);
  return pp_finish_positions(status, &results.positions, error);
}
