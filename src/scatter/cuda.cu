// Where order cannot matter and the hardware has the operation, values go straight to the target.
// Otherwise a stable sort brings each row's values together, and one thread writes each row.
#include <bit>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/launch.cuh"
#include "cuda/memory.cuh"
#include "gather/cuda.cuh"

namespace parprim {
namespace {

template <typename Word>
struct update_reader {
  const Word *values;
  Word value;

  explicit update_reader(const pp_updates *updates)
      : values(static_cast<const Word *>(updates->values)),
        value(static_cast<Word>(updates->value.u64)) {}

  __device__ Word operator[](int64_t at) const {
    return values ? values[at] : value;
  }
};

// The hardware's addition takes subnormals for 0, which can matter only beside a tiny value.
__device__ void add_float(uint32_t *element, uint32_t bits) {
  float value = __uint_as_float(bits);
  if (!(fabsf(value) < 0x1p-100F)) {
    atomicAdd(reinterpret_cast<float *>(element), value);
    return;
  }
  for (uint32_t held = *static_cast<volatile uint32_t *>(element);;) {
    uint32_t sum = __float_as_uint(__uint_as_float(held) + value);
    uint32_t found = sum == held ? held : atomicCAS(element, held, sum);
    if (found == held)
      return;
    held = found;
  }
}

template <typename Word>
__device__ void add(bool is_float, Word *element, Word value) {
  if constexpr (sizeof(Word) == 4) {
    if (is_float)
      add_float(element, value);
    else
      atomicAdd(element, value);
  } else if constexpr (sizeof(Word) == 8) {
    if (is_float)
      atomicAdd(reinterpret_cast<double *>(element), pp_double_of_bits(value));
    else
      atomicAdd(reinterpret_cast<unsigned long long *>(element), value);
  }
}

bool goes_straight(pp_dtype dtype, const pp_updates *updates) {
  return updates->op == PP_SCATTER_SET ? !updates->values
                                       : updates->op == PP_SCATTER_SUM && pp_width(dtype) >= 4;
}

template <typename Word>
__global__ void scatter_straight(Word *target, bool adds, bool is_float, position_reader positions,
                                 update_reader<Word> updates, int64_t count) {
  for (int64_t at : grid_indices(count)) {
    int64_t row = positions.row(at);
    if (row >= 0 && adds)
      add(is_float, target + row, updates[at]);
    else if (row >= 0)
      target[row] = updates[at];
  }
}

// A key is one more than its row, and 0 for none. Every dtype is widened, to sort with one kernel.
template <typename Word>
__global__ void make_pairs(position_reader positions, update_reader<Word> updates, int64_t count,
                           uint64_t *keys, uint64_t *values) {
  for (int64_t at : grid_indices(count)) {
    keys[at] = positions.row(at) + 1;
    values[at] = updates[at];
  }
}

struct combiner {
  pp_scatter_op op;
  pp_dtype dtype;

  __device__ uint64_t operator()(uint64_t held, uint64_t value) const {
    return pp_scatter_combine(op, dtype, held, value);
  }
};

// The last value of each key stands for them all.
template <typename Word>
__global__ void apply_last(Word *target, combiner combine, const uint64_t *keys,
                           const uint64_t *values, int64_t count) {
  for (int64_t at : grid_indices(count)) {
    uint64_t key = keys[at];
    if (key != 0 && (at + 1 == count || keys[at + 1] != key))
      target[key - 1] = static_cast<Word>(combine(target[key - 1], values[at]));
  }
}

pp_status scatter_sorted(const pp_array *target, position_reader positions, int64_t count,
                         const pp_updates *updates, pp_error *error) {
  scratch<uint64_t> room;
  PP_TRY(room.allocate(4 * count, error));
  cub::DoubleBuffer<uint64_t> keys(room.get(), room.get() + count);
  cub::DoubleBuffer<uint64_t> values(room.get() + 2 * count, room.get() + 3 * count);
  PP_TRY(with_word(target->dtype, [&]<typename Word>(Word) {
    return launch(make_pairs<Word>, grid_for(count), error, positions, update_reader<Word>(updates),
                  count, keys.Current(), values.Current());
  }));
  const int key_bits = std::bit_width(static_cast<uint64_t>(target->length));
  PP_TRY(run_cub(error, [&](void *storage, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values, count, 0, key_bits);
  }));
  const combiner combine = {updates->op, target->dtype};
  uint64_t *combined = values.Current();
  if (updates->op != PP_SCATTER_SET) {
    combined = values.Alternate();
    PP_TRY(run_cub(error, [&](void *storage, size_t &bytes) {
      return cub::DeviceScan::InclusiveScanByKey(storage, bytes, keys.Current(), values.Current(),
                                                 combined, combine, count);
    }));
  }
  return with_word(target->dtype, [&]<typename Word>(Word) {
    return launch(apply_last<Word>, grid_for(count), error, data_of<Word>(target), combine,
                  keys.Current(), combined, count);
  });
}

} // namespace

pp_status scatter(const pp_array *target, const pp_array *positions,
                  const pp_addressing *addressing, const pp_updates *updates, pp_error *error) {
  const position_reader reader(positions, addressing);
  if (positions->length == 0 || target->length == 0)
    return PP_OK;
  if (!goes_straight(target->dtype, updates))
    return scatter_sorted(target, reader, positions->length, updates, error);
  return with_word(target->dtype, [&]<typename Word>(Word) {
    return launch(scatter_straight<Word>, grid_for(positions->length), error, data_of<Word>(target),
                  updates->op == PP_SCATTER_SUM, pp_is_float(target->dtype), reader,
                  update_reader<Word>(updates), positions->length);
  });
}

} // namespace parprim
