#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/invalid.cuh"
#include "cuda/packet.cuh"

namespace parprim {
namespace {

// Longer packets of narrow elements only make the code longer: converting is what takes the time.
template <typename From, typename To>
constexpr int ITEMS = packet_items<From, To, uint32_t>;

template <typename From, typename To>
__global__ void convert_packets(const From *from, pp_dtype from_dtype, To *to, pp_dtype to_dtype,
                                int64_t length, pp_rounding rounding, invalid_flag invalid) {
  constexpr int N = ITEMS<From, To>;
  for (int64_t first : packet_starts<N>(to, length)) {
    packet<From, N> source = load_packet<N>(from, first, length);
    packet<To, N> result;
#pragma unroll
    for (int k = 0; k < N; k++) // the zeros beyond the ends fit every dtype
      if (!to_word(to_dtype, to_scalar(from_dtype, source.item[k]), rounding, &result.item[k]))
        return invalid.note(first + k);
    store_packet(to, first, length, result);
  }
}

bool always_fits(pp_dtype from, pp_dtype to, pp_rounding rounding) {
  if (to == PP_BOOL || (pp_is_float(to) && rounding == PP_TRUNCATE))
    return true;
  if (pp_is_float(to) && pp_is_float(from))
    return pp_width(to) >= pp_width(from);
  if (pp_is_float(to))
    return pp_float_takes(to, pp_unsigned_scalar(pp_highest_integer(from)), rounding);
  return !pp_is_float(from) && pp_lowest_integer(to) <= pp_lowest_integer(from) &&
         pp_highest_integer(to) >= pp_highest_integer(from);
}

} // namespace

pp_status convert(const pp_array *from, const pp_array *to, pp_rounding rounding, int64_t *invalid,
                  pp_error *error) {
  auto run = [&](invalid_flag flag) {
    return with_word(from->dtype, [&]<typename From>(From) {
      return with_word(to->dtype, [&]<typename To>(To) {
        return launch(convert_packets<From, To>, packet_grid<ITEMS<From, To>>(to->length), error,
                      data_of<From>(from), from->dtype, data_of<To>(to), to->dtype, to->length,
                      rounding, flag);
      });
    });
  };
  if (!always_fits(from->dtype, to->dtype, rounding))
    return find_invalid(invalid, error, run);
  // Nothing to wait for, and no need of a flag.
  *invalid = PP_ALL_VALID;
  rounding = PP_TRUNCATE; // under which no such store is refused
  return run(invalid_flag{});
}

} // namespace parprim
