// Reads any bytes as a ranking file: the result, or the line at fault, must be the model's. What
// follows a form feed is the file of group sizes.
#include <inttypes.h>
#include <math.h>

#include "harness.h"
#include "io/svmlight.h"
#include "svmlight_model.h"

static model expected;

static bool is_same_float(const pp_array *array, int64_t index, float value) {
  float got = *(const float *)pp_array_at(array, index);
  return isnan(value) ? isnan(got) : got == value && !signbit(got) == !signbit(value);
}

static void check_rows(const pp_rank_data *data) {
  CHECK(data->labels->length == expected.row_count);
  CHECK(data->row_offsets->length == expected.row_count + 1);
  CHECK(data->indices->length == expected.feature_count);
  CHECK(data->values->length == expected.feature_count);
  CHECK(expected.has_qids ? data->qids->length == expected.row_count
                          : data->qids->ownership == PP_BLANK);
  CHECK(expected.has_weights ? data->weights->length == expected.row_count
                             : data->weights->ownership == PP_BLANK);
  const int64_t *qids = data->qids->data, *indices = data->indices->data;
  const int64_t *row_offsets = data->row_offsets->data;
  CHECK(row_offsets[0] == 0);
  for (int64_t at = 0; at < expected.row_count; at++) {
    const model_row *row = &expected.rows[at];
    CHECK(is_same_float(data->labels, at, row->label));
    CHECK(!expected.has_weights || is_same_float(data->weights, at, row->weight));
    CHECK(!expected.has_qids || qids[at] == row->qid);
    CHECK(row_offsets[at + 1] == row_offsets[at] + row->features);
    for (int64_t feature = 0; feature < row->features; feature++) {
      int64_t here = row_offsets[at] + feature, there = row->first_feature + feature;
      CHECK(indices[here] == expected.indices[there]);
      CHECK(is_same_float(data->values, here, expected.values[there]));
    }
  }
}

static void check_fault(pp_status status, const pp_error *error, const char *path, int64_t line) {
  check_refusal(status, error, path);
  char place[64];
  (void)snprintf(place, sizeof place, "%s: line %" PRId64 ": ", path, line);
  CHECK(strncmp(error->message, place, strlen(place)) == 0);
}

static void check_read(pp_byte_string rows, const pp_byte_string *groups, bool regroup) {
  scratch_file rows_file = open_scratch_file(rows.bytes, rows.length);
  scratch_file groups_file = groups ? open_scratch_file(groups->bytes, groups->length) : rows_file;
  pp_array arrays[7] = {0};
  pp_rank_data data = {arrays,     arrays + 1, arrays + 2, arrays + 3,
                       arrays + 4, arrays + 5, arrays + 6};
  pp_context context = {.scratch_count = 0};
  pp_status status =
      pp_rank_read(rows_file.path, groups ? groups_file.path : NULL, regroup, &data, &context);
  pp_release_scratch(&context, 0);

  const char *faulty_path = rows_file.path;
  int64_t faulty_line = model_read_rows(&expected, rows);
  if (!faulty_line && groups) {
    faulty_path = groups_file.path;
    faulty_line = model_read_groups(&expected, *groups);
  } else if (!faulty_line && expected.has_qids) {
    faulty_line = model_find_queries(&expected, regroup);
  }

  if (faulty_line) {
    check_fault(status, &context.error, faulty_path, faulty_line);
  } else {
    CHECK(status == PP_OK);
    check_rows(&data);
    pp_array offsets = pp_borrow(expected.offsets, expected.query_count + 1, PP_INT64, PP_CPU);
    CHECK(groups || expected.has_qids ? are_same_arrays(data.offsets, &offsets)
                                      : data.offsets->ownership == PP_BLANK);
  }
  for (size_t at = 0; at < PP_COUNT_OF(arrays); at++)
    pp_array_release(arrays + at);
  if (groups)
    close_scratch_file(&groups_file);
  close_scratch_file(&rows_file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (size > MODEL_ROOM)
    return 0;
  const char *text = (const char *)bytes, *divider = memchr(text, '\f', size);
  pp_byte_string rows = {text, divider ? (size_t)(divider - text) : size};
  if (divider) {
    check_read(rows, &(pp_byte_string){divider + 1, size - rows.length - 1}, size % 2);
  } else {
    check_read(rows, NULL, false);
    if (expected.has_qids)
      check_read(rows, NULL, true);
  }
  check_nothing_is_held();
  return 0;
}
