// An element's segment and ordinal form one long number. It is sorted a digit at a time from the
// low end, each digit in one word with the element's index, so one radix sort serves every dtype.
// Short segments are ordered in shared memory instead.
#include "sort/cuda.cuh"

namespace parprim {
namespace {

struct digit {
  int low_bit;
  int index_bits;
  bool has_segment; // in some of its bits
  pp_bounds bounds;
};

// After the first digit, `words` holds the order so far.
template <typename Word>
__global__ void pack_digits(pp_ordering ordering, const Word *values, int64_t count, digit next,
                            uint64_t *words) {
  constexpr int ORDINAL_BITS = 8 * sizeof(Word);
  for (int64_t place : grid_indices(count)) {
    int64_t index = next.low_bit ? words[place] & ((uint64_t{1} << next.index_bits) - 1) : place;
    uint64_t bits = 0;
    if (next.low_bit < ORDINAL_BITS)
      bits = uint64_t{unsigned_ordinal(ordering, values[index])} >> next.low_bit;
    if (next.has_segment) {
      uint64_t segment = pp_segment_holding(next.bounds, 0, next.bounds.count, index);
      int shift = ORDINAL_BITS - next.low_bit;
      bits |= shift >= 0 ? segment << shift : segment >> -shift;
    }
    words[place] = bits << next.index_bits | index;
  }
}

__global__ void write_positions(order_view order, int64_t count, int base, int width,
                                void *positions) {
  for (int64_t place : grid_indices(count))
    pp_store_bits(width, positions, place, order[place] + base);
}

} // namespace

pp_status stable_order::by_digits(const pp_sorting &sorting, pp_error *error) {
  const pp_array *values = sorting.values;
  pp_bounds bounds = pp_bounds_of(sorting.segments, values->length);
  int ordinal_bits = 8 * pp_width(values->dtype),
      all_bits = ordinal_bits + pp_bits_for(bounds.count - 1);
  int index_bits = pp_bits_for(values->length);
  int digit_bits = (64 - index_bits) / 8 * 8; // CUB takes 8 bits a pass
  index_mask = (uint64_t{1} << index_bits) - 1;
  PP_TRY(sorter.allocate(values->length, error));
  for (int low_bit = 0; low_bit < all_bits; low_bit += digit_bits) {
    int bits = static_cast<int>(pp_min(digit_bits, all_bits - low_bit));
    digit next = {low_bit, index_bits, low_bit + bits > ordinal_bits, bounds};
    PP_TRY(with_word(values->dtype, [&]<typename Word>(Word) {
      return launch(pack_digits<Word>, grid_for(values->length), error, sorting.ordering,
                    data_of<const Word>(values), values->length, next, sorter.words());
    }));
    PP_TRY(sorter.sort(index_bits, bits, error));
  }
  return PP_OK;
}

pp_status stable_order::find(const pp_sorting &sorting, pp_error *error) {
  const pp_segments segments = sorting.segments;
  bool are_short = segments.width > 0 && segments.width <= LONGEST_SHORT_SEGMENT;
  if (segments.offsets) {
    int64_t first_long;
    PP_TRY(check_offsets(segments.offsets, LONGEST_SHORT_SEGMENT, &first_long, error));
    are_short = first_long == PP_ALL_VALID;
  }
  if (!are_short)
    return by_digits(sorting, error);
  PP_TRY(indices.allocate(sorting.values->length, error));
  return order_short_segments(sorting, indices.get(), error);
}

pp_status argsort(const pp_sorting *sorting, const pp_array *positions, pp_error *error) {
  if (positions->length == 0)
    return PP_OK;
  stable_order order;
  PP_TRY(order.find(*sorting, error));
  return launch(write_positions, grid_for(positions->length), error, order.view(),
                positions->length, sorting->base, pp_width(positions->dtype), positions->data);
}

} // namespace parprim
