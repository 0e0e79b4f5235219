#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/packet.cuh"

namespace parprim {
namespace {

template <typename Word>
__device__ Word float_word(pp_dtype dtype, double value) {
  Word word;
  to_word(dtype, pp_float_scalar(value), PP_TRUNCATE, &word);
  return word;
}

template <typename Word>
__global__ void fill_packets(Word value, Word *out, int64_t length) {
  constexpr int N = packet_items<Word>;
  packet<Word, N> values;
#pragma unroll
  for (int k = 0; k < N; k++)
    values.item[k] = value;
  for (int64_t first : packet_starts<N>(out, length))
    store_packet(out, first, length, values);
}

template <typename Word>
__global__ void range_packets(pp_range range, pp_dtype dtype, Word *out, int64_t length) {
  constexpr int N = packet_items<Word>;
  const bool is_float = sizeof(Word) > 1 && pp_is_float(dtype);
  for (int64_t first : packet_starts<N>(out, length)) {
    packet<Word, N> values;
#pragma unroll
    for (int k = 0; k < N; k++)
      values.item[k] = is_float ? float_word<Word>(dtype, pp_range_real(&range, first + k))
                                : static_cast<Word>(pp_range_integer(&range, first + k));
    store_packet(out, first, length, values);
  }
}

// Philox takes longer than the stores do, so narrow elements gain nothing from longer packets.
template <typename Word>
constexpr int RANDOM_ITEMS = packet_items<Word, uint32_t>;

// Packets start at even indices, so that each round of Philox gives two of their elements.
template <typename Word>
__global__ void random_packets(pp_random random, pp_dtype dtype, Word *out, int64_t length) {
  constexpr int N = RANDOM_ITEMS<Word>;
  const bool is_float = sizeof(Word) > 1 && pp_is_float(dtype);
  auto element = [&](int64_t index, uint64_t draw) {
    return is_float ? float_word<Word>(dtype, pp_random_real(&random, draw))
                    : static_cast<Word>(pp_random_integer(&random, index, draw));
  };
  for (int64_t nth : grid_indices(pp_divide_up(length, N))) {
    packet<Word, N> values;
#pragma unroll
    for (int k = 0; k < N; k += 2) {
      int64_t index = nth * N + k;
      pp_draws draws = pp_philox(random.seed, static_cast<uint64_t>(index) / 2, 0);
      values.item[k] = element(index, draws.even);
      values.item[k + 1] = element(index + 1, draws.odd);
    }
    store_packet(out, nth * N, length, values);
  }
}

} // namespace

pp_status fill(pp_element value, const pp_array *out, pp_error *error) {
  return with_word(out->dtype, [&]<typename Word>(Word word) {
    memcpy(&word, &value, sizeof word);
    return launch(fill_packets<Word>, packet_grid<packet_items<Word>>(out->length), error, word,
                  data_of<Word>(out), out->length);
  });
}

pp_status range(const pp_range *range, const pp_array *out, pp_error *error) {
  return with_word(out->dtype, [&]<typename Word>(Word) {
    return launch(range_packets<Word>, packet_grid<packet_items<Word>>(out->length), error, *range,
                  out->dtype, data_of<Word>(out), out->length);
  });
}

pp_status random(const pp_random *random, const pp_array *out, pp_error *error) {
  return with_word(out->dtype, [&]<typename Word>(Word) {
    return launch(random_packets<Word>, packet_grid<RANDOM_ITEMS<Word>>(out->length), error,
                  *random, out->dtype, data_of<Word>(out), out->length);
  });
}

} // namespace parprim
