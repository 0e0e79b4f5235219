#include "rank/cuda.cuh"

#include <cub/block/block_scan.cuh>

#include "cuda/invalid.cuh"
#include "sort/cuda.cuh"

namespace parprim {
namespace {

constexpr int TERMS_PER_THREAD = 4, TILE_TERMS = BLOCK_THREADS * TERMS_PER_THREAD;

struct add_terms {
  __device__ term operator()(const term &left, const term &right) const {
    if (right.is_head)
      return right;
    return {left.first + right.first, left.second + right.second, left.is_head};
  }
};

__global__ void accumulate_tiles(term *terms, int64_t count, term *totals) {
  using block_scan = cub::BlockScan<term, BLOCK_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ block_scan::TempStorage storage;
  int64_t first = int64_t{blockIdx.x} * TILE_TERMS + threadIdx.x * TERMS_PER_THREAD;
  term own[TERMS_PER_THREAD], total;
#pragma unroll
  for (int k = 0; k < TERMS_PER_THREAD; k++)
    own[k] = first + k < count ? terms[first + k] : term{};
  block_scan(storage).InclusiveScan(own, own, add_terms{}, total);
#pragma unroll
  for (int k = 0; k < TERMS_PER_THREAD; k++)
    if (first + k < count)
      terms[first + k] = own[k];
  if (threadIdx.x == 0)
    totals[blockIdx.x] = total;
}

// For the terms from the second tile on.
__global__ void add_carries(term *terms, int64_t count, const term *totals) {
  for (int64_t at : grid_indices(count))
    if (!terms[at].is_head)
      terms[at] = add_terms{}(totals[at / TILE_TERMS], terms[at]);
}

__global__ void find_outlier(reals_view values, int64_t count, double lowest, double highest,
                             invalid_flag invalid) {
  for (int64_t at : grid_indices(count)) {
    double value = values[at];
    if (!(value >= lowest && value <= highest))
      return invalid.note(at);
  }
}

__global__ void write_hit_terms(groups_view groups, const int64_t *order, reals_view labels,
                                term *terms) {
  for (int64_t slot : grid_indices(groups.rows)) {
    int64_t place = slot - groups.holding(slot).begin;
    double hit = pp_is_relevant(labels[order[slot]]);
    terms[slot] = {hit, pp_precision_at(hit, place), place == 0};
  }
}

__global__ void find_heaviest(reals_view values, reals_view weights, int64_t count,
                              double *heaviest) {
  for (int64_t group : grid_indices(count))
    if (!isnan(values[group]))
      raise_to(heaviest, weights[group]);
}

__global__ void write_weight_terms(reals_view values, reals_view weights, int64_t count,
                                   double scale, term *terms) {
  for (int64_t group : grid_indices(count)) {
    double value = values[group], weight = weights[group] * scale;
    terms[group] = isnan(value) ? term{} : term{weight, weight * value, false};
  }
}

} // namespace

pp_status check_range(const pp_array *values, double lowest, double highest, int64_t *invalid,
                      pp_error *error) {
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return launch(find_outlier, grid_for(values->length), error, reals_view(values), values->length,
                  lowest, highest, flag);
  });
}

pp_status rank_weigh(const pp_array *values, const pp_array *weights, pp_weighing *sums,
                     pp_error *error) {
  int64_t count = (values ? values : weights)->length;
  *sums = {1, 0, 0};
  if (count == 0)
    return PP_OK;
  if (weights) {
    scratch<double> on_device;
    PP_TRY(on_device.allocate_filled(1, 0, error));
    PP_TRY(launch(find_heaviest, grid_for(count), error, reals_view(values), reals_view(weights),
                  count, on_device.get()));
    double heaviest;
    PP_TRY(read_back(on_device.get(), &heaviest, error));
    sums->scale = pp_safe_scale(heaviest);
  }
  scratch<term> terms;
  PP_TRY(terms.allocate(count, error));
  PP_TRY(launch(write_weight_terms, grid_for(count), error, reals_view(values), reals_view(weights),
                count, sums->scale, terms.get()));
  PP_TRY(accumulate(terms.get(), count, error));
  term total;
  PP_TRY(read_back(terms.get() + count - 1, &total, error));
  sums->weight = total.first;
  sums->weighted_value = total.second;
  return PP_OK;
}

pp_status accumulate(term *terms, int64_t count, pp_error *error) {
  int64_t tiles = pp_divide_up(count, TILE_TERMS);
  scratch<term> totals;
  PP_TRY(totals.allocate(tiles, error));
  PP_TRY(launch(accumulate_tiles, {tiles}, error, terms, count, totals.get()));
  if (tiles <= 1)
    return PP_OK;
  PP_TRY(accumulate(totals.get(), tiles - 1, error));
  return launch(add_carries, grid_for(count - TILE_TERMS), error, terms + TILE_TERMS,
                count - TILE_TERMS, totals.get());
}

pp_status order_groups(const pp_array &values, const pp_ranking &ranking, int64_t *order,
                       pp_error *error) {
  const pp_array *offsets = ranking.offsets->length > 2 ? ranking.offsets : nullptr;
  pp_sorting sorting = {pp_plan_ordering(values.dtype, true), &values, {offsets, 0}, 0};
  pp_array positions = pp_borrow(order, values.length, PP_INT64, values.device);
  return argsort(&sorting, &positions, error);
}

pp_status count_hits(const pp_ranking &ranking, const int64_t *order, term *hits, pp_error *error) {
  groups_view groups(ranking);
  PP_TRY(launch(write_hit_terms, grid_for(groups.rows), error, groups, order,
                reals_view(ranking.labels), hits));
  return accumulate(hits, groups.rows, error);
}

} // namespace parprim
