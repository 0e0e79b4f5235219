#include "gather/cuda.cuh"

#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/invalid.cuh"
#include "cuda/packet.cuh"

namespace parprim {
namespace {

__global__ void find_bad_position(position_reader positions, int64_t count, invalid_flag invalid) {
  for (int64_t at : grid_indices(count))
    if (!positions.allows(positions.position(at)))
      return invalid.note(at);
}

// One thread an element, so that a row is read and written by neighbours.
template <typename Word>
__global__ void gather_elements(const Word *a, position_reader positions, int64_t width,
                                Word fallback, Word *out, int64_t length, invalid_flag invalid) {
  for (int64_t at : grid_indices(length)) {
    int64_t nth = width == 1 ? at : at / width, position = positions.position(nth);
    if (!positions.allows(position))
      return invalid.note(nth);
    int64_t row = position - positions.addressing.base;
    out[at] = row < 0 ? fallback : a[row * width + (at - nth * width)];
  }
}

template <typename Word>
__global__ void copy_column(const Word *a, int64_t column, int64_t width, Word *out, int64_t rows) {
  for (int64_t row : grid_indices(rows))
    out[row] = a[row * width + column];
}

// Threads share out the results, and search for their segments, which may be of any lengths.
template <typename Word>
__global__ void expand_packets(const Word *values, const int64_t *offsets, int64_t segments,
                               Word *out, int64_t length) {
  constexpr int N = packet_items<Word>;
  for (int64_t first : packet_starts<N>(out, length)) {
    packet<Word, N> repeated = {};
    int64_t segment = 0, segment_end = 0;
    Word value = 0;
#pragma unroll
    for (int k = 0; k < N; k++) {
      if (first + k >= segment_end && first + k < length) {
        segment = pp_segment_of(offsets, segment, segments, first + k);
        segment_end = offsets[segment + 1];
        value = values[segment];
      }
      repeated.item[k] = value;
    }
    store_packet(out, first, length, repeated);
  }
}

} // namespace

pp_status check_positions(const pp_array *positions, const pp_addressing *addressing,
                          int64_t *invalid, pp_error *error) {
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return launch(find_bad_position, grid_for(positions->length), error,
                  position_reader(positions, addressing), positions->length, flag);
  });
}

pp_status gather(const pp_array *a, const pp_array *positions, const pp_addressing *addressing,
                 int64_t width, pp_element fallback, const pp_array *out, int64_t *invalid,
                 pp_error *error) {
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return with_word(a->dtype, [&]<typename Word>(Word) {
      return launch(gather_elements<Word>, grid_for(out->length), error, data_of<Word>(a),
                    position_reader(positions, addressing), width, static_cast<Word>(fallback.u64),
                    data_of<Word>(out), out->length, flag);
    });
  });
}

pp_status column(const pp_array *a, int64_t nth, int64_t width, const pp_array *out,
                 pp_error *error) {
  return with_word(a->dtype, [&]<typename Word>(Word) {
    return launch(copy_column<Word>, grid_for(out->length), error, data_of<Word>(a), nth, width,
                  data_of<Word>(out), out->length);
  });
}

pp_status expand(const pp_array *values, const pp_array *offsets, const pp_array *out,
                 pp_error *error) {
  return with_word(values->dtype, [&]<typename Word>(Word) {
    return launch(expand_packets<Word>, packet_grid<packet_items<Word>>(out->length), error,
                  data_of<Word>(values), data_of<int64_t>(offsets), values->length,
                  data_of<Word>(out), out->length);
  });
}

} // namespace parprim
