// How a team of neighbouring threads reads a table's row, each a few columns of it.
#pragma once

#include <cuda_fp16.h>

#include "cuda/packet.cuh"
#include "cuda/team.cuh"
#include "embedding/embedding.h"

namespace parprim {

__device__ inline float widen_half(uint32_t bits) {
  return __half2float(__ushort_as_half(static_cast<uint16_t>(bits)));
}

// The nth code of a word. A GPU converts integers slowly, so the code is put into the low bits of a
// power of two, which is then taken away.
template <int BITS>
__device__ __forceinline__ float code_at(uint32_t codes, int nth) {
  int bit = nth * BITS % 16;
  uint32_t half = nth * BITS < 16 ? codes : codes >> 16, power = 0x4b000000 - (bit << 23);
  return __uint_as_float((half & ((1 << BITS) - 1) << bit) | power) - __uint_as_float(power);
}

// Several columns in one load, from rows that are aligned for it.
template <pp_row_format FORMAT, int COLUMN_COUNT>
struct wide_reader {
  static constexpr int COLUMNS = COLUMN_COUNT;
  static constexpr int BITS = 32 >> FORMAT; // of a column
  using by_four = wide_reader<FORMAT, 4>;   // for the same rows, with at most four columns

  // As it was loaded, which takes few registers.
  struct piece {
    packet<uint32_t, (COLUMNS * BITS + 31) / 32> words;
    pp_scaling scaling;
  };

  __device__ static bool is_quantised(const pp_row_shape &) {
    return pp_is_quantised(FORMAT);
  }

  __device__ static pp_scaling read_scaling(const pp_row_shape &shape, const uint8_t *row) {
    const uint8_t *from = row + shape.scaling_at;
    if (FORMAT == PP_ROWS_INT8 && COLUMNS == 8) { // only PyTorch's rows are so aligned
      float2 pair = __ldg(reinterpret_cast<const float2 *>(from));
      return {pair.x, pair.y};
    }
    if (pp_has_wide_scaling(FORMAT, shape.layout)) {
      auto pair = reinterpret_cast<const float *>(from);
      return {__ldg(pair), __ldg(pair + 1)};
    }
    if (COLUMNS * BITS == 16) {
      auto pair = reinterpret_cast<const uint16_t *>(from);
      return {widen_half(__ldg(pair)), widen_half(__ldg(pair + 1))};
    }
    uint32_t pair = __ldg(reinterpret_cast<const uint32_t *>(from));
    return {widen_half(pair), widen_half(pair >> 16)};
  }

  __device__ static piece read(const pp_row_shape &shape, const uint8_t *row, int64_t column) {
    using bits = std::conditional_t<COLUMNS * BITS == 128, uint4, bits_of<COLUMNS * BITS / 8>>;
    const uint8_t *from = row + shape.values_at + pp_value_bytes(FORMAT, column);
    bits loaded = __ldg(reinterpret_cast<const bits *>(from));
    piece taken = {};
    memcpy(&taken.words, &loaded, sizeof loaded);
    if (pp_is_quantised(FORMAT))
      taken.scaling = read_scaling(shape, row);
    return taken;
  }

  __device__ static float stored(const piece &taken, int nth) {
    uint32_t word = taken.words.item[nth * BITS / 32];
    if constexpr (FORMAT == PP_ROWS_FLOAT32)
      return __uint_as_float(word);
    else if constexpr (FORMAT == PP_ROWS_FLOAT16)
      return widen_half(word >> nth % 2 * 16);
    else
      return code_at<BITS>(word, nth % (32 / BITS));
  }
};

// One column of any row.
struct narrow_reader {
  static constexpr int COLUMNS = 1;
  using by_four = narrow_reader;

  struct piece {
    float value;
    pp_scaling scaling;
  };

  __device__ static bool is_quantised(const pp_row_shape &shape) {
    return pp_is_quantised(shape.format);
  }

  __device__ static piece read(const pp_row_shape &shape, const uint8_t *row, int64_t column) {
    return {pp_load_stored(&shape, row, column), pp_load_scaling(&shape, row)};
  }

  __device__ static float stored(const piece &taken, int) {
    return taken.value;
  }
};

// The first four are the formats', by four columns.
enum class reader_kind { FLOAT32, FLOAT16, INT8, INT4, INT8_BY_EIGHT, INT4_BY_EIGHT, NARROW };
constexpr int READER_KINDS = 7;

__host__ __device__ inline reader_kind reader_for(const pp_table &table) {
  const pp_row_shape &row = table.row;
  auto is_aligned_for = [&](int columns) {
    uintptr_t places = reinterpret_cast<uintptr_t>(table.array.data) | row.bytes | row.values_at;
    return row.dim % columns == 0 && (places & (pp_value_bytes(row.format, columns) - 1)) == 0;
  };
  if (pp_is_quantised(row.format) && is_aligned_for(8))
    return row.format == PP_ROWS_INT8 ? reader_kind::INT8_BY_EIGHT : reader_kind::INT4_BY_EIGHT;
  return is_aligned_for(4) ? static_cast<reader_kind>(row.format) : reader_kind::NARROW;
}

// Calls `use` with a reader of that kind.
template <typename Use>
pp_status with_reader(reader_kind kind, Use use) {
  switch (kind) {
  case reader_kind::FLOAT32:
    return use(wide_reader<PP_ROWS_FLOAT32, 4>{});
  case reader_kind::FLOAT16:
    return use(wide_reader<PP_ROWS_FLOAT16, 4>{});
  case reader_kind::INT8:
    return use(wide_reader<PP_ROWS_INT8, 4>{});
  case reader_kind::INT4:
    return use(wide_reader<PP_ROWS_INT4, 4>{});
  case reader_kind::INT8_BY_EIGHT:
    return use(wide_reader<PP_ROWS_INT8, 8>{});
  case reader_kind::INT4_BY_EIGHT:
    return use(wide_reader<PP_ROWS_INT4, 8>{});
  default:
    return use(narrow_reader{});
  }
}

} // namespace parprim
