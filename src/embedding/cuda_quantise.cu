// A team takes a row at a time.
#include "embedding/quantise.h"

#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/invalid.cuh"
#include "embedding/cuda_rows.cuh"

namespace parprim {
namespace {

__global__ void quantise_rows(const void *values, pp_dtype dtype, pp_table table, team crew,
                              invalid_flag invalid) {
  const pp_row_shape shape = table.row;
  for (int64_t row : crew.jobs(table.rows)) {
    const int64_t first = row * shape.dim;
    auto value_at = [&](int64_t column) { return pp_load_float(dtype, values, first + column); };
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int64_t column : strided{crew.member(), crew.size, shape.dim}) {
      float value = value_at(column);
      if (!pp_is_finite(value))
        invalid.note(first + column);
      low = min(low, pp_ordinal_of_float(value));
      high = max(high, pp_ordinal_of_float(value));
    }
    float lowest = pp_float_of_ordinal(crew.reduce(low, [](int a, int b) { return min(a, b); }));
    float highest = pp_float_of_ordinal(crew.reduce(high, [](int a, int b) { return max(a, b); }));
    pp_quantiser plan;
    if (!pp_plan_quantiser(shape.format, lowest, highest, &plan)) {
      if (pp_is_finite(lowest) && pp_is_finite(highest))
        invalid.note(first);
      continue;
    }
    uint8_t *packed = pp_row_at(&table, row);
    for (int64_t at : strided{crew.member(), crew.size, pp_value_bytes(shape.format, shape.dim)})
      packed[shape.values_at + at] =
          shape.format == PP_ROWS_INT8
              ? pp_code_of(plan, value_at(at))
              : pp_code_of(plan, value_at(2 * at)) | pp_code_of(plan, value_at(2 * at + 1)) << 4;
    if (crew.member() == 0)
      pp_store_scaling(&shape, packed, plan.scaling);
  }
}

__global__ void repack_rows(pp_table from, pp_table to, team crew, invalid_flag invalid) {
  for (int64_t row : crew.jobs(from.rows)) {
    const uint8_t *source = pp_row_at(&from, row);
    uint8_t *target = pp_row_at(&to, row);
    for (int64_t at : strided{crew.member(), crew.size, pp_value_bytes(to.row.format, to.row.dim)})
      target[to.row.values_at + at] = source[from.row.values_at + at];
    if (crew.member() == 0 &&
        !pp_store_scaling(&to.row, target, pp_load_scaling(&from.row, source)))
      invalid.note(row);
  }
}

} // namespace

pp_status quantise(const pp_array *values, const pp_table *table, int64_t *invalid,
                   pp_error *error) {
  team crew = team::covering(table->row.dim, 2, 1);
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return launch(quantise_rows, crew.grid_of(table->rows), error, values->data, values->dtype,
                  *table, crew, flag);
  });
}

pp_status repack(const pp_table *from, const pp_row_shape *to, const pp_array *out,
                 int64_t *invalid, pp_error *error) {
  team crew = team::covering(to->dim, 2, 1);
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return launch(repack_rows, crew.grid_of(from->rows), error, *from,
                  pp_table{*out, *to, from->rows, 0}, crew, flag);
  });
}

} // namespace parprim
