// first_nonzero searches ever longer stretches, and waits for the answer of each.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/invalid.cuh"
#include "cuda/packet.cuh"
#include "expression/cuda.cuh"
#include "select/cuda_lazy_kernel.cuh"

namespace parprim {
namespace {

// The first takes about as long as the wait for it. All start at a whole packet.
constexpr int64_t FIRST_STRETCH = 1 << 20, GROWTH = 8;

template <typename Word>
__global__ void find_nonzero(const Word *a, int64_t length, uint64_t magnitude, int64_t begin,
                             invalid_flag found) {
  constexpr int N = packet_items<Word>;
  for (int64_t first : packet_starts<N>(a, length)) {
    const packet<Word, N> loaded = load_packet<N>(a, first, length);
#pragma unroll
    for (int k = 0; k < N; k++)
      if (loaded.item[k] & magnitude)
        return found.note(begin + first + k);
  }
}

pp_status search(pp_sequence *a, int64_t begin, int64_t end, invalid_flag found, pp_error *error) {
  const uint64_t magnitude = pp_magnitude_bits(a->array->dtype);
  if (!a->expression)
    return with_word(a->array->dtype, [&]<typename Word>(Word) {
      return launch(find_nonzero<Word>, packet_grid<packet_items<Word>>(end - begin), error,
                    data_of<Word>(a->array) + begin, end - begin, magnitude, begin, found);
    });
  pp_expression stretch = *a->expression;
  stretch.length = end - begin;
  expression_plan plan = plan_expression(stretch, true);
  plan.path.overhang -= begin;
  plan.path.length = end;
  const generated::nonzero_finder finder = {magnitude, found.lowest};
  const result_sink sink = {"select/cuda_lazy_kernel.cuh", "nonzero_finder", "take",
                            std::as_bytes(std::span(&finder, 1))};
  return run_expression(*a->expression, plan, &sink, &a->fault, error);
}

} // namespace

pp_status first_nonzero(pp_sequence *a, int64_t *index, pp_error *error) {
  const int64_t length = a->array->length;
  *index = PP_ALL_VALID;
  for (int64_t begin = 0, end = FIRST_STRETCH;
       begin < length && *index == PP_ALL_VALID && a->fault == PP_ALL_VALID;
       begin = end, end *= GROWTH)
    PP_TRY(find_invalid(index, error, [&](invalid_flag found) {
      return search(a, begin, pp_min(end, length), found, error);
    }));
  return PP_OK;
}

} // namespace parprim
