// The segments are sorted, and each quantile is then read at its place.
#include "cuda/backend.cuh"
#include "cuda/launch.cuh"

namespace parprim {
namespace {

__global__ void read_quantiles(pp_array sorted, pp_bounds bounds, const pp_quantile_target *targets,
                               int target_count, bool skips_nans) {
  for (int64_t job : grid_indices(bounds.count * target_count)) {
    const pp_quantile_target target = targets[job / bounds.count];
    const int64_t segment = job % bounds.count;
    int64_t count = pp_segment_length(bounds, segment);
    auto value_at = [&](int64_t rank) {
      const int64_t index = pp_segment_start(bounds, segment) + rank;
      return pp_scalar_to_double(pp_scalar_load(sorted.dtype, sorted.data, index));
    };
    for (int64_t numbers = 0; skips_nans && numbers < count;) { // NaNs sort last
      const int64_t middle = numbers + (count - numbers) / 2;
      if (isnan(value_at(middle)))
        count = middle;
      else
        numbers = middle + 1;
    }
    double result = NAN;
    if (count > 0 && !isnan(value_at(count - 1))) {
      const pp_rank_pair ranks = pp_ranks_of(target.q, count);
      result = pp_interpolate(value_at(ranks.lower), value_at(ranks.upper), ranks.fraction);
    }
    target.results[segment] = result;
  }
}

} // namespace

pp_status quantile(const pp_array *values, const pp_quantiles *wanted, pp_error *error) {
  const int count = wanted->target_count;
  scratch<pp_quantile_target> targets;
  PP_TRY(targets.allocate(count, error));
  PP_TRY_CUDA(cudaMemcpy(targets.get(), wanted->targets, count * sizeof *wanted->targets,
                         cudaMemcpyHostToDevice),
              error);
  scratch<char> room;
  pp_array sorted = *values;
  if (!wanted->may_overwrite) {
    PP_TRY(room.allocate(pp_array_bytes(values), error));
    sorted.data = room.get();
  }
  const pp_sorting sorting = {pp_plan_ordering(values->dtype, false), values, wanted->segments, 0};
  PP_TRY(sort(&sorting, &sorted, error));
  const pp_bounds bounds = pp_bounds_of(wanted->segments, values->length);
  return launch(read_quantiles, grid_for(bounds.count * count), error, sorted, bounds,
                targets.get(), count, wanted->skips_nans);
}

} // namespace parprim
