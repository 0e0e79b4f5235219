// Marking counts, and CUB then selects. For runs, the notes hold where each one starts.
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/memory.cuh"
#include "cuda/packet.cuh"

namespace parprim {
namespace {

struct marker {
  pp_mark_rule rule;
  pp_run_equality equality;

  __device__ bool marks(int64_t at, uint64_t element, uint64_t before) const {
    if (rule == PP_MARK_NONZERO)
      return (element & equality.magnitude) != 0;
    return at == 0 || !pp_share_a_run(equality, element, before);
  }
};

template <typename Word>
__global__ void count_marked_packets(const Word *source, int64_t length, marker marker,
                                     unsigned long long *total) {
  constexpr int N = packet_items<Word>;
  unsigned long long count = 0;
  for (int64_t first : packet_starts<N>(source, length)) {
    packet<Word, N> loaded = load_packet<N>(source, first, length);
    Word before = marker.rule == PP_MARK_RUN_STARTS && first > 0 ? source[first - 1] : 0;
#pragma unroll
    for (int k = 0; k < N; k++) {
      count += is_within(first + k, length) && marker.marks(first + k, loaded.item[k], before);
      before = loaded.item[k];
    }
  }
  for (int distance = WARP_THREADS / 2; distance > 0; distance /= 2)
    count += __shfl_down_sync(WHOLE_WARP, count, distance);
  if (threadIdx.x % WARP_THREADS == 0 && count > 0)
    atomicAdd(total, count);
}

// One type for all widths, as each type costs another copy of CUB's selection.
struct is_marked_position {
  const void *source;
  int width, base;
  marker rule;

  __device__ uint64_t load(int64_t at) const {
    return width == 1   ? static_cast<const uint8_t *>(source)[at]
           : width == 2 ? static_cast<const uint16_t *>(source)[at]
           : width == 4 ? static_cast<const uint32_t *>(source)[at]
                        : static_cast<const uint64_t *>(source)[at];
  }

  __device__ bool operator()(int64_t position) const {
    int64_t at = position - base;
    return rule.marks(at, load(at), rule.rule == PP_MARK_RUN_STARTS && at > 0 ? load(at - 1) : 0);
  }
};

template <typename Position>
pp_status select_positions(const pp_marks *marks, int base, Position *out, pp_error *error) {
  const pp_array *source = marks->source;
  if (marks->count == 0)
    return PP_OK;
  is_marked_position is_marked = {source->data,
                                  pp_width(source->dtype),
                                  base,
                                  {marks->rule, pp_run_equality_of(source->dtype)}};
  scratch<int64_t> count;
  PP_TRY(count.allocate(1, error));
  return run_cub(error, [&](void *storage, size_t &bytes) {
    return cub::DeviceSelect::If(storage, bytes, thrust::counting_iterator<int64_t>(base), out,
                                 count.get(), source->length, is_marked);
  });
}

// Waits for the count only if `count` is not null.
pp_status select_flagged(const pp_array *values, const pp_array *mask, const pp_array *out,
                         int64_t *count, pp_error *error) {
  scratch<int64_t> selected;
  PP_TRY(selected.allocate(1, error));
  PP_TRY(with_word(values->dtype, [&]<typename Word>(Word) {
    return run_cub(error, [&](void *storage, size_t &bytes) {
      return cub::DeviceSelect::Flagged(storage, bytes, data_of<const Word>(values),
                                        data_of<const uint8_t>(mask), data_of<Word>(out),
                                        selected.get(), values->length);
    });
  }));
  return count ? read_back(selected.get(), count, error) : PP_OK;
}

template <typename Word>
__global__ void copy_run_starts(const Word *values, const int64_t *starts, int64_t runs,
                                Word *out) {
  for (int64_t run : grid_indices(runs))
    out[run] = values[starts[run]];
}

__global__ void measure_runs(const int64_t *starts, int64_t runs, int64_t end, int64_t *lengths) {
  for (int64_t run : grid_indices(runs))
    lengths[run] = (run + 1 < runs ? starts[run + 1] : end) - starts[run];
}

} // namespace

pp_status mark(const pp_array *source, pp_marks *marks, pp_error *error) {
  const pp_mark_rule rule = marks->rule;
  scratch<unsigned long long> total;
  PP_TRY(total.allocate_filled(1, 0, error));
  PP_TRY(with_word(source->dtype, [&]<typename Word>(Word) {
    // Few warps, as each ends by adding to the one total.
    grid shape = packet_grid<packet_items<Word>>(source->length);
    shape.blocks = pp_min(shape.blocks, 8 * current_device().multiprocessors);
    return launch(count_marked_packets<Word>, shape, error, data_of<Word>(source), source->length,
                  marker{rule, pp_run_equality_of(source->dtype)}, total.get());
  }));
  unsigned long long count;
  PP_TRY(read_back(total.get(), &count, error));
  marks->count = static_cast<int64_t>(count);
  if (rule == PP_MARK_NONZERO)
    return PP_OK;
  pp_array starts = pp_borrow(nullptr, marks->count, PP_INT64, source->device);
  PP_TRY(allocate(&starts, error));
  starts.ownership = PP_OWNED;
  *marks->notes = starts;
  return select_positions(marks, 0, data_of<int64_t>(&starts), error);
}

pp_status marked_values(const pp_marks *marks, const pp_array *values, const pp_array *out,
                        pp_error *error) {
  if (marks->rule == PP_MARK_NONZERO)
    return marks->count ? select_flagged(values, marks->source, out, nullptr, error) : PP_OK;
  return with_word(values->dtype, [&]<typename Word>(Word) {
    return launch(copy_run_starts<Word>, grid_for(marks->count), error, data_of<Word>(values),
                  data_of<int64_t>(marks->notes), marks->count, data_of<Word>(out));
  });
}

pp_status marked_positions(const pp_marks *marks, int base, const pp_array *out, pp_error *error) {
  if (pp_width(out->dtype) == sizeof(uint32_t))
    return select_positions(marks, base, data_of<uint32_t>(out), error);
  return select_positions(marks, base, data_of<int64_t>(out), error);
}

pp_status marked_distances(const pp_marks *marks, const pp_array *out, pp_error *error) {
  return launch(measure_runs, grid_for(marks->count), error, data_of<int64_t>(marks->notes),
                marks->count, marks->source->length, data_of<int64_t>(out));
}

pp_status select_uncounted(const pp_array *values, const pp_array *mask, const pp_array *out,
                           int64_t *count, pp_error *error) {
  return select_flagged(values, mask, out, count, error);
}

} // namespace parprim
