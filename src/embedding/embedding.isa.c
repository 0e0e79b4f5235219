// Finds rows, and reads them one by one.
#define PP_AVX512_BYTES 64

#include "embedding/cpu.h"

#include "core/memory.h"
#include "cpu/simd/compress.h"
#include "embedding/cpu_rows.h"

// A dot product runs in this many lanes on every instruction set, and moves on to float64 after so
// many columns, which bounds its error at any length.
enum { DOT_LANES = 16, DOT_VECTORS = DOT_LANES / LANES, DOT_BLOCK = 1024 };
_Static_assert(DOT_VECTORS > 0, "a dot product's lanes must fill a vector");

// Addresses are worked out as integers, since a wrong one must be harmless until it is refused.
// NOLINTBEGIN(performance-no-int-to-ptr)

// With `is_small`, positions are int32 and a row's bytes fit 32 bits, so one product does.
PP_INLINE bool find_rows_or_nones(const pp_table *table, const pp_row_positions *found,
                                  const uint8_t **restrict rows, bool is_small) {
  const uint64_t row_count = (uint64_t)table->rows, bytes = (uint64_t)table->row.bytes;
  const uint64_t base = (uint64_t)found->base;
  const uintptr_t data = (uintptr_t)table->array.data;
  const int64_t count = found->count;
  const void *positions = found->positions;
  uint64_t all_allowed = UINT64_MAX;
  for (int64_t i = 0; i < count; i++) {
    int64_t position = is_small ? ((const int32_t *)positions)[i] : ((const int64_t *)positions)[i];
    uint64_t row = (uint64_t)position - base;
    uint64_t inside = 0 - ((~row & (row - row_count)) >> 63);
    uint64_t start = is_small ? (uint64_t)(uint32_t)row * (uint32_t)bytes : row * bytes;
    rows[i] = (const uint8_t *)((data + start) & inside);
    all_allowed &= inside | (row == UINT64_MAX ? UINT64_MAX : 0);
  }
  return all_allowed != 0;
}

static bool find_int64_rows(const pp_table *table, const pp_row_positions *found,
                            const uint8_t **restrict rows) {
  const uint64_t last = (uint64_t)table->rows - 1, bytes = (uint64_t)table->row.bytes;
  const uint64_t base = (uint64_t)found->base;
  const uintptr_t data = (uintptr_t)table->array.data;
  const int64_t *positions = found->positions;
  const int64_t count = found->count, step = PP_LANES(int64_t);
  uint64_t signs = 0;
  int64_t i = 0;
  // Compilers do not see that one product of 32 bits will do.
  if (sizeof *rows == sizeof(uint64_t) && (last | bytes) <= UINT32_MAX && count >= 2 * step) {
    pp_uint64s lane_signs = {0};
    for (; i + step <= count; i += step) {
      const pp_uint64s row = *(const pp_uint64s *)(positions + i) - base;
      lane_signs |= row | (last - row);
      *(pp_uint64s *)(rows + i) = pp_multiply_wide_by(row, (uint32_t)bytes) + data;
    }
    for (int lane = 0; lane < step; lane++)
      signs |= lane_signs[lane];
  }
  for (; i < count; i++) {
    uint64_t row = (uint64_t)positions[i] - base;
    signs |= row | (last - row);
    rows[i] = (const uint8_t *)(data + (uintptr_t)(row * bytes));
  }
  return signs >> 63 == 0;
}

static bool find_int32_rows(const pp_table *table, const pp_row_positions *found,
                            const uint8_t **restrict rows) {
  const uint32_t bytes = (uint32_t)table->row.bytes, base = (uint32_t)found->base;
  const uintptr_t data = (uintptr_t)table->array.data;
  const int32_t *positions = found->positions;
  uint32_t highest = 0;
  for (int64_t i = 0, count = found->count; i < count; i++) {
    uint32_t row = (uint32_t)positions[i] - base;
    highest = row > highest ? row : highest;
    rows[i] = (const uint8_t *)(data + (uint64_t)row * bytes);
  }
  // A position below the base has wrapped around to beyond the highest that an int32 can be.
  return found->count == 0 || highest < pp_min(table->rows, (INT64_C(1) << 31) - base);
}

static bool find_rows(const pp_table *table, const pp_row_positions *found, const uint8_t **rows) {
  if (found->allows_none)
    return found->are_int32 ? find_rows_or_nones(table, found, rows, true)
                            : find_rows_or_nones(table, found, rows, false);
  return found->are_int32 ? find_int32_rows(table, found, rows)
                          : find_int64_rows(table, found, rows);
}

// NOLINTEND(performance-no-int-to-ptr)

PP_INLINE int64_t mark_rows_as(const pp_row_positions *found, pp_row_marks *marks, int width) {
  const int64_t count = found->count, none = found->base - 1;
  const char *positions = found->positions;
  const pp_bytes nones = (pp_bytes){0} + (uint8_t)none; // 0 or -1, at any width
  uint32_t marked = 0;
  int64_t word = 0;
  for (; word < count / 32; word++, positions += (ptrdiff_t)32 * width) {
    uint32_t bits = 0;
#pragma GCC unroll 16
    for (int v = 0; v < 32 * width / PP_VECTOR_BYTES; v++)
      bits |= (uint32_t)pp_differing_lanes(((const pp_bytes *)positions)[v], nones, width)
              << v * (PP_VECTOR_BYTES / width);
    marks->words[word] = bits, marks->before[word] = marked;
    marked += (uint32_t)pp_count_bits(bits);
  }
  uint32_t bits = 0;
  for (int at = 0; at < count % 32; at++)
    bits |= (uint32_t)(pp_load_position(width == 4 ? PP_INT32 : PP_INT64, positions, at) != none)
            << at;
  marks->words[word] = bits, marks->before[word] = marked;
  return marked + (uint32_t)pp_count_bits(bits);
}

static int64_t mark_rows(const pp_row_positions *found, pp_row_marks *marks) {
  return found->are_int32 ? mark_rows_as(found, marks, 4) : mark_rows_as(found, marks, 8);
}

PP_INLINE void keep_marked_as(const pp_row_marks *marks, const char *in, int64_t count,
                              int64_t width, char *out) {
  int64_t word = 0;
  for (; word < count / 32; word++, in += 32 * width) {
    char *to = out + marks->before[word] * width;
    if (marks->words[word] == UINT32_MAX) {
#pragma GCC unroll 16
      for (int v = 0; v < 32 * width / PP_VECTOR_BYTES; v++)
        ((pp_bytes *)to)[v] = ((const pp_bytes *)in)[v];
    } else {
      pp_compress(to, in, marks->words[word], width);
    }
  }
  const uint32_t rest = marks->words[word] & ((UINT32_C(1) << count % 32) - 1);
  pp_compress_exactly(out + marks->before[word] * width, in, rest, width);
}

static void keep_marked(const pp_row_marks *marks, const void *in, int64_t count, int width,
                        void *out) {
  if (width == 4)
    keep_marked_as(marks, in, count, 4, out);
  else
    keep_marked_as(marks, in, count, 8, out);
}

// Loops read a copy of the shape, which no store of a vector can be taken to change.
PP_INLINE pp_row_shape shape_in_format(const pp_row_shape *shape, pp_row_format format) {
  pp_row_shape known = *shape;
  known.format = format;
  return known;
}

PP_INLINE void gather_in_format(const pp_row_shape *given, const pp_row_run *run,
                                float *restrict out, pp_row_format format) {
  const pp_row_shape known = shape_in_format(given, format), *shape = &known;
  const int64_t dim = shape->dim, ahead = pp_min(pp_rows_ahead(shape->bytes), run->spare);
  for (const uint8_t *const *at = run->rows, *const *end = at + run->count; at < end;
       at++, out += dim) {
    const uint8_t *row = *at;
    pp_prefetch_row(at[ahead], shape->bytes);
    if (!row) {
      memset(out, 0, (size_t)dim * sizeof *out);
    } else if (dim < LANES) {
      for (int64_t column = 0; column < dim; column++)
        out[column] = decode_one(shape, row, column);
    } else {
      scaling_lanes scaling = load_scaling(shape, row, format);
      for (int64_t next = 0; next < dim; next += LANES) {
        int64_t column = pp_min(next, dim - LANES);
        *(pp_floats *)(out + column) = decode(
            scaling, load_stored(row + place_of(shape, column, format), 0, 1, format), format);
      }
    }
  }
}

static void gather(const pp_row_shape *shape, const pp_row_run *run, float *out) {
  WITH_FORMAT(shape->format, gather_in_format, shape, run, out);
}

// Lane l goes with lane l + 8, then with l + 4, l + 2 and l + 1.
PP_INLINE float add_lanes(const pp_floats sums[DOT_VECTORS]) {
  typedef float four __attribute__((vector_size(16)));
  four quarters[DOT_LANES / 4];
  memcpy(quarters, sums, sizeof quarters);
  four all = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
  return (all[0] + all[2]) + (all[1] + all[3]);
}

PP_INLINE float dot_row(const pp_row_shape *shape, const uint8_t *row, const float *query,
                        pp_row_format format) {
  const int64_t in_lanes = shape->dim - shape->dim % DOT_LANES;
  const scaling_lanes scaling = load_scaling(shape, row, format);
  double total = 0;
  int64_t column = 0;
  while (column < in_lanes) {
    pp_floats sums[DOT_VECTORS] = {{0}};
    for (int64_t end = pp_min(column + DOT_BLOCK, in_lanes); column < end; column += DOT_LANES) {
      for (int v = 0; v < DOT_VECTORS; v++) {
        pp_floats stored =
            load_stored(row + place_of(shape, column, format), v, DOT_VECTORS, format);
        sums[v] += decode(scaling, stored, format) * ((const pp_floats *)(query + column))[v];
      }
    }
    total += add_lanes(sums);
  }
  const pp_scaling one = {scaling.scale[0], scaling.bias[0]};
  for (; column < shape->dim; column++)
    total +=
        pp_decode(pp_is_quantised(format), one, pp_load_stored(shape, row, column)) * query[column];
  return (float)total;
}

PP_INLINE void dot_in_format(const pp_row_shape *given, const pp_row_run *run, const float *query,
                             float *restrict out, pp_row_format format) {
  const pp_row_shape shape = shape_in_format(given, format);
  const int64_t ahead = pp_min(pp_rows_ahead(shape.bytes), run->spare);
  for (const uint8_t *const *at = run->rows, *const *end = at + run->count; at < end; at++) {
    pp_prefetch_row(at[ahead], shape.bytes);
    *out++ = dot_row(&shape, *at, query, format);
  }
}

static void dot(const pp_row_shape *shape, const pp_row_run *run, const float *query, float *out) {
  WITH_FORMAT(shape->format, dot_in_format, shape, run, query, out);
}

const pp_embedding_kernels PP_KERNEL(embedding) = {LANES,       find_rows, mark_rows,
                                                   keep_marked, gather,    dot};
