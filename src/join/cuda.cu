// A thread makes one pair, and finds its left row by a binary search. So the work is even, however
// the pairs fall among the rows.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/launch.cuh"

namespace parprim {
namespace {

__device__ void store_position(const pp_array &out, int64_t at, int64_t position) {
  pp_store_bits(pp_width(out.dtype) == 4 ? 4 : 8, out.data, at, position);
}

// `codes` is blank where there are none yet.
__global__ void extend_each(pp_array codes, pp_array values, pp_key_span span, pp_array out) {
  for (int64_t row : grid_indices(out.length))
    store_position(out, row,
                   pp_extended_code(codes.data ? pp_code_at(&codes, row) : 1,
                                    pp_scalar_load(values.dtype, values.data, row).bits, span));
}

__global__ void count_each(pp_joining joining, int64_t *counts) {
  for (int64_t row : grid_indices(joining.codes.length))
    counts[row] = pp_pairs_of(&joining, pp_code_at(&joining.codes, row));
}

__global__ void write_each(pp_joining joining, const int64_t *starts, pp_array i, pp_array j) {
  for (int64_t place : grid_indices(i.length)) {
    const int64_t row = pp_segment_of(starts, 0, joining.codes.length, place);
    const int64_t code = pp_code_at(&joining.codes, row);
    int64_t match = -1;
    if (pp_matches_of(&joining, code) > 0)
      match =
          joining.offsets ? joining.order[joining.offsets[code] + place - starts[row]] : code - 1;
    store_position(i, place, row + joining.base);
    store_position(j, place, match + joining.base);
  }
}

} // namespace

pp_status extend_codes(const pp_array *codes, const pp_array *values, pp_key_span span,
                       const pp_array *out, pp_error *error) {
  return launch(extend_each, grid_for(out->length), error, codes ? *codes : pp_array{}, *values,
                span, *out);
}

pp_status count_matches(const pp_joining *joining, const pp_array *counts, pp_error *error) {
  return launch(count_each, grid_for(counts->length), error, *joining, data_of<int64_t>(counts));
}

pp_status write_matches(const pp_joining *joining, const pp_array *starts, const pp_array *i,
                        const pp_array *j, pp_error *error) {
  return launch(write_each, grid_for(i->length), error, *joining, data_of<const int64_t>(starts),
                *i, *j);
}

// A sweep is serial, and a search for each left row is not.
pp_status sweep_asof(const pp_asof *, const pp_array *, bool *is_declined, pp_error *) {
  *is_declined = true;
  return PP_OK;
}

} // namespace parprim
