#include "cuda/invalid.cuh"
#include "sort/cuda.cuh"

namespace parprim {
namespace {

template <typename Word>
__global__ void find_descent(pp_ordering ordering, const Word *values, int64_t count,
                             pp_bounds bounds, invalid_flag invalid) {
  for (int64_t at : grid_indices(count - 1))
    if (unsigned_ordinal(ordering, values[at + 1]) < unsigned_ordinal(ordering, values[at]) &&
        pp_segment_start(bounds, pp_segment_holding(bounds, 0, bounds.count, at + 1)) <= at)
      return invalid.note(at + 1);
}

} // namespace

pp_status check_ascending(const pp_array *values, const pp_array *offsets, int64_t *invalid,
                          pp_error *error) {
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return with_word(values->dtype, [&]<typename Word>(Word) {
      return launch(find_descent<Word>, grid_for(values->length), error,
                    pp_plan_ordering(values->dtype, false), data_of<const Word>(values),
                    values->length, pp_bounds_of({offsets, 0}, values->length), flag);
    });
  });
}

} // namespace parprim
