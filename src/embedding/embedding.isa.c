// Finds rows, and reads them one by one.
#define PP_AVX512_BYTES 64

#include "embedding/cpu.h"

#include "core/memory.h"
#include "embedding/cpu_rows.h"

// A dot product runs in this many lanes on every instruction set, and moves on to float64 after so
// many columns, which bounds its error at any length.
enum { DOT_LANES = 16, DOT_VECTORS = DOT_LANES / LANES, DOT_BLOCK = 1024 };
_Static_assert(DOT_VECTORS > 0, "a dot product's lanes must fill a vector");

// Addresses are worked out as integers, since a wrong one must be harmless until it is refused.
// NOLINTBEGIN(performance-no-int-to-ptr)

// With `is_small`, positions are int32 and a row's bytes fit 32 bits, so one product does.
PP_INLINE pp_rows_found find_rows_as(const pp_table *table, const pp_row_positions *found,
                                     const uint8_t **restrict rows, bool is_small) {
  const uint64_t row_count = (uint64_t)table->rows, bytes = (uint64_t)table->row.bytes;
  const uint64_t base = (uint64_t)found->base, none = found->allows_none ? UINT64_MAX : 0;
  const uintptr_t data = (uintptr_t)table->array.data;
  const int64_t count = found->count;
  const void *positions = found->positions;
  uint64_t all_allowed = UINT64_MAX, all_inside = UINT64_MAX;
  for (int64_t i = 0; i < count; i++) {
    int64_t position = is_small ? ((const int32_t *)positions)[i] : ((const int64_t *)positions)[i];
    uint64_t row = (uint64_t)position - base;
    uint64_t inside = 0 - ((~row & (row - row_count)) >> 63);
    uint64_t start = is_small ? (uint64_t)(uint32_t)row * (uint32_t)bytes : row * bytes;
    rows[i] = (const uint8_t *)((data + start) & inside);
    all_inside &= inside;
    all_allowed &= inside | (row == UINT64_MAX ? none : 0);
  }
  return all_inside ? PP_ALL_ROWS : all_allowed ? PP_SOME_NONES : PP_SOME_AT_FAULT;
}

// The usual case, in a few steps: whether all are int32 positions of rows. If not, `rows` is junk.
static bool find_plain_rows(const pp_table *table, const pp_row_positions *found,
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
  return highest < pp_min(table->rows, INT32_MAX);
}

static pp_rows_found find_rows(const pp_table *table, const pp_row_positions *found,
                               const uint8_t **rows) {
  const uint8_t *spare = table->array.data;
  for (int64_t i = found->count, filled = found->filled; i < filled; i++)
    rows[i] = spare;
  if (found->are_int32 && !found->allows_none && find_plain_rows(table, found, rows))
    return PP_ALL_ROWS;
  return found->are_int32 ? find_rows_as(table, found, rows, true)
                          : find_rows_as(table, found, rows, false);
}

// NOLINTEND(performance-no-int-to-ptr)

PP_INLINE void gather_in_format(const pp_row_shape *shape, const pp_row_run *run,
                                float *restrict out, pp_row_format format) {
  const int64_t dim = shape->dim;
  const int64_t ahead = pp_rows_ahead(shape->bytes);
  for (int64_t i = 0; i < run->count; i++, out += dim) {
    const uint8_t *row = run->rows[i];
    pp_prefetch_row(run->rows[i + ahead], shape->bytes);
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
  pp_row_shape known = *shape;
  known.format = format;
  const pp_scaling one = {scaling.scale[0], scaling.bias[0]};
  for (; column < shape->dim; column++)
    total += pp_decode(pp_is_quantised(format), one, pp_load_stored(&known, row, column)) *
             query[column];
  return (float)total;
}

PP_INLINE void dot_in_format(const pp_row_shape *shape, const pp_row_run *run, const float *query,
                             float *restrict out, pp_row_format format) {
  const int64_t ahead = pp_rows_ahead(shape->bytes);
  for (int64_t i = 0; i < run->count; i++) {
    pp_prefetch_row(run->rows[i + ahead], shape->bytes);
    out[i] = dot_row(shape, run->rows[i], query, format);
  }
}

static void dot(const pp_row_shape *shape, const pp_row_run *run, const float *query, float *out) {
  WITH_FORMAT(shape->format, dot_in_format, shape, run, query, out);
}

const pp_embedding_kernels PP_KERNEL(embedding) = {LANES, find_rows, gather, dot};
