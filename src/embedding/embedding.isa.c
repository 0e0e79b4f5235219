// A bag is pooled a tile of columns at a time, with the tile's sums in registers. Each column takes
// its rows in their order, so the width of a tile or a vector never shows in the result.
#include "embedding/cpu.h"

#include "core/memory.h"
#include "cpu/simd/simd.h"

enum { LANES = PP_LANES(float) };

// Vectors in the widest tile, and how many of them stay in registers. The rest add up in the cache,
// which costs less than a second pass over the rows. With narrow vectors the arithmetic is the
// cost.
enum { WIDEST_TILE = LANES >= 8 ? 16 : 4, IN_REGISTERS = 8, RUN = 4 };

// The hardware's own prefetcher takes over in a row that is longer than this.
enum { MOST_BYTES_AHEAD = 512 };

// A dot product runs in this many lanes on every instruction set, and moves on to float64 after so
// many columns, which bounds its error at any length.
enum { DOT_LANES = 16, DOT_VECTORS = DOT_LANES / LANES, DOT_BLOCK = 1024 };
_Static_assert(DOT_VECTORS > 0, "a dot product's lanes must fill a vector");

typedef enum { ADD, ADD_WEIGHTED, KEEP_HIGHEST } pool_step;

// Calls `function` with its last argument, the rows' format, as a constant.
#define WITH_FORMAT(format, function, ...)                                                         \
  ((format) == PP_ROWS_FLOAT32   ? function(__VA_ARGS__, PP_ROWS_FLOAT32)                          \
   : (format) == PP_ROWS_FLOAT16 ? function(__VA_ARGS__, PP_ROWS_FLOAT16)                          \
   : (format) == PP_ROWS_INT8    ? function(__VA_ARGS__, PP_ROWS_INT8)                             \
                                 : function(__VA_ARGS__, PP_ROWS_INT4))

PP_INLINE int64_t columns_in(int64_t vectors) {
  return vectors * LANES;
}

// Addresses are worked out as integers, since a wrong one must be harmless until it is refused.
// NOLINTBEGIN(performance-no-int-to-ptr)

// With `is_small`, positions are int32 and a row's bytes fit 32 bits, so one product does.
PP_INLINE bool find_rows_as(const pp_table *table, const pp_row_positions *found,
                            const uint8_t **restrict rows, bool is_small) {
  const uint64_t row_count = (uint64_t)table->rows, bytes = (uint64_t)table->row.bytes;
  const uint64_t base = (uint64_t)found->base, none = found->allows_none ? UINT64_MAX : 0;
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
    all_allowed &= inside | (row == UINT64_MAX ? none : 0);
  }
  return all_allowed != 0;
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

static bool find_rows(const pp_table *table, const pp_row_positions *found, const uint8_t **rows) {
  if (found->are_int32 && !found->allows_none && find_plain_rows(table, found, rows))
    return true;
  return found->are_int32 ? find_rows_as(table, found, rows, true)
                          : find_rows_as(table, found, rows, false);
}

// So many bytes of a row from `first` on, and the byte at `last`. A prefetch reads nothing, so any
// address will do.
PP_INLINE void prefetch(const uint8_t *row, int64_t first, int64_t bytes, int64_t last) {
#pragma GCC unroll 8
  for (int64_t at = 0; at < bytes; at += PP_CACHE_LINE)
    __builtin_prefetch((const void *)((uintptr_t)row + (uintptr_t)(first + at)));
  __builtin_prefetch((const void *)((uintptr_t)row + (uintptr_t)last));
}

// NOLINTEND(performance-no-int-to-ptr)

typedef struct {
  pp_floats scale, bias;
} scaling_lanes;

PP_INLINE scaling_lanes load_scaling(const pp_row_shape *shape, const uint8_t *row,
                                     pp_row_format format) {
  scaling_lanes lanes = {{0}, {0}};
  if (pp_has_wide_scaling(format, shape->layout)) {
    const uint8_t *pair = row + shape->scaling_at;
    lanes = (scaling_lanes){pp_splat_from(pair), pp_splat_from(pair + sizeof(float))};
  } else if (pp_is_quantised(format)) {
    pp_splat_halves(row + shape->scaling_at, &lanes.scale, &lanes.bias);
  }
  return lanes;
}

// Vector `v` of the `vectors` that start at `run`.
PP_INLINE pp_floats load_stored(const uint8_t *run, int v, int vectors, pp_row_format format) {
  if (format == PP_ROWS_FLOAT32)
    return ((const pp_floats *)run)[v];
  if (format == PP_ROWS_FLOAT16)
    return pp_load_halves(run + pp_value_bytes(format, columns_in(v)));
  if (format == PP_ROWS_INT8)
    return pp_load_bytes(run + columns_in(v));
  return pp_load_nibbles(run, v, vectors);
}

PP_INLINE int64_t place_of(const pp_row_shape *shape, int64_t column, pp_row_format format) {
  return shape->values_at + pp_value_bytes(format, column);
}

PP_INLINE pp_floats decode(scaling_lanes scaling, pp_floats stored, pp_row_format format) {
  if (pp_is_quantised(format))
    return pp_multiply_add(scaling.scale, stored, scaling.bias);
  return stored;
}

static float decode_one(const pp_row_shape *shape, const uint8_t *row, int64_t column) {
  return pp_decode(pp_is_quantised(shape->format), pp_load_scaling(shape, row),
                   pp_load_stored(shape, row, column));
}

typedef struct {
  const pp_row_shape *shape;
  const pp_row_run *run;
  bool resumes;
} pool_job;

// pp_pool_add or pp_pool_max. The scaling has been weighted already.
PP_INLINE pp_floats take_in(pp_floats pooled, pp_floats stored, scaling_lanes scaling,
                            pp_floats weight, pool_step step, pp_row_format format) {
  if (step == KEEP_HIGHEST) {
    pp_floats value = decode(scaling, stored, format);
    return pp_select_floats((value > pooled) | (value != value), value, pooled);
  }
  if (pp_is_quantised(format))
    return pp_multiply_add(scaling.scale, stored, pooled + scaling.bias);
  if (step == ADD_WEIGHTED)
    return pp_multiply_add(weight, stored, pooled);
  return pooled + stored;
}

// Pools `vectors` from `column` on. Gives how many rows were none.
PP_INLINE int64_t pool_tile(const pool_job *job, int64_t column, float *tile, int vectors,
                            pool_step step, pp_row_format format) {
  const pp_row_shape shape = *job->shape;
  const pp_row_run run = *job->run;
  const int64_t first = place_of(&shape, column, format);
  // A row's first tile also fetches both its ends, at one of which are a scale and a bias.
  const int64_t bytes = pp_value_bytes(format, columns_in(vectors));
  const bool fetches_ends = pp_is_quantised(format) && column == 0;
  const int64_t first_ahead = fetches_ends ? 0 : first;
  const int64_t last_ahead = (fetches_ends ? shape.bytes : first + bytes) - 1;
  const int in_registers = (int)pp_min(vectors, IN_REGISTERS), in_run = (int)pp_min(vectors, RUN);
  pp_floats *results = (pp_floats *)tile, held[IN_REGISTERS];
#pragma GCC unroll 16
  for (int v = 0; v < vectors; v++) {
    pp_floats start = pp_splat(step == KEEP_HIGHEST ? -INFINITY : 0);
    if (job->resumes)
      start = results[v];
    if (v < IN_REGISTERS)
      held[v] = start;
    else
      results[v] = start;
  }
  int64_t nones = 0;
  for (int64_t i = 0; i < run.count; i++) {
    const uint8_t *row = run.rows[i];
    prefetch(run.rows[i + PP_ROWS_AHEAD], first_ahead, bytes, last_ahead);
    if (__builtin_expect(!row, false)) {
      nones++;
      continue;
    }
    scaling_lanes scaling = load_scaling(&shape, row, format);
    pp_floats weight = pp_splat(step == ADD_WEIGHTED ? run.weights[i] : 1);
    if (step == ADD_WEIGHTED)
      scaling = (scaling_lanes){weight * scaling.scale, weight * scaling.bias};
      // A run is loaded before any of it is added: its vectors share work, and it is faster.
#pragma GCC unroll 16
    for (int v = 0; v < vectors; v += RUN) {
      pp_floats stored[RUN];
#pragma GCC unroll 4
      for (int k = 0; k < in_run; k++)
        stored[k] = load_stored(row + first, v + k, vectors, format);
#pragma GCC unroll 4
      for (int k = 0; k < in_run; k++) {
        if (v < IN_REGISTERS)
          held[v + k] =
              pp_evaluate_now(take_in(held[v + k], stored[k], scaling, weight, step, format));
        else
          results[v + k] = take_in(results[v + k], stored[k], scaling, weight, step, format);
      }
    }
  }
#pragma GCC unroll 8
  for (int v = 0; v < in_registers; v++)
    results[v] = held[v];
  return nones;
}

// For rows of at least one vector. The last vector of a ragged row overlaps the one before it, so
// it resumes from a copy of the earlier results.
PP_INLINE int64_t pool_tiles(const pool_job *job, float *out, pool_step step,
                             pp_row_format format) {
  const int64_t dim = job->shape->dim;
  int64_t nones = 0, column = 0;
  pp_floats last = {0};
  if (dim % LANES != 0 && job->resumes)
    last = *(pp_floats *)(out + dim - LANES);
  for (; dim - column >= columns_in(WIDEST_TILE); column += columns_in(WIDEST_TILE))
    nones = pool_tile(job, column, out + column, WIDEST_TILE, step, format);
  if (WIDEST_TILE > 8 && dim - column >= columns_in(8)) {
    nones = pool_tile(job, column, out + column, 8, step, format);
    column += columns_in(8);
  }
  if (WIDEST_TILE > 4 && dim - column >= columns_in(4)) {
    nones = pool_tile(job, column, out + column, 4, step, format);
    column += columns_in(4);
  }
  for (; column < dim; column += LANES) {
    if (dim - column < LANES) {
      column = dim - LANES;
      *(pp_floats *)(out + column) = last;
    }
    nones = pool_tile(job, column, out + column, 1, step, format);
  }
  return nones;
}

static int64_t pool_narrow_rows(const pool_job *job, pp_pool_mode mode, float *out) {
  const pp_row_shape *shape = job->shape;
  const pp_row_run *run = job->run;
  const bool is_quantised = pp_is_quantised(shape->format);
  for (int64_t column = 0; column < shape->dim && !job->resumes; column++)
    out[column] = pp_pool_start(mode);
  int64_t nones = 0;
  for (int64_t i = 0; i < run->count; i++) {
    const uint8_t *row = run->rows[i];
    __builtin_prefetch(run->rows[i + PP_ROWS_AHEAD]);
    if (!row) {
      nones++;
      continue;
    }
    pp_scaling scaling = pp_load_scaling(shape, row);
    float weight = run->weights ? run->weights[i] : 1;
    for (int64_t column = 0; column < shape->dim; column++) {
      float stored = pp_load_stored(shape, row, column);
      out[column] = mode == PP_POOL_MAX
                        ? pp_pool_max(pp_decode(is_quantised, scaling, stored), out[column])
                        : pp_pool_add(is_quantised, scaling, stored, weight, out[column]);
    }
  }
  return nones;
}

PP_INLINE int64_t pool_in_format(const pool_job *job, pp_pool_mode mode, float *out,
                                 pp_row_format format) {
  if (mode == PP_POOL_MAX)
    return pool_tiles(job, out, KEEP_HIGHEST, format);
  return job->run->weights ? pool_tiles(job, out, ADD_WEIGHTED, format)
                           : pool_tiles(job, out, ADD, format);
}

static int64_t pool(const pp_row_shape *shape, const pp_row_run *run, pp_pool_mode mode,
                    bool resumes, float *out) {
  pool_job job = {shape, run, resumes};
  if (shape->dim < LANES)
    return run->count - pool_narrow_rows(&job, mode, out);
  return run->count - WITH_FORMAT(shape->format, pool_in_format, &job, mode, out);
}

static void finish(pp_pool_mode mode, int64_t count, int64_t dim, float *out) {
  for (int64_t column = 0; column < dim; column++)
    out[column] = pp_pool_finish(mode, out[column], count);
}

PP_INLINE void gather_in_format(const pp_row_shape *shape, const pp_row_run *run,
                                float *restrict out, pp_row_format format) {
  const int64_t dim = shape->dim;
  const int64_t ahead = pp_min(shape->bytes, MOST_BYTES_AHEAD);
  for (int64_t i = 0; i < run->count; i++, out += dim) {
    const uint8_t *row = run->rows[i];
    prefetch(run->rows[i + PP_ROWS_AHEAD], 0, ahead, shape->bytes - 1);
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
  const int64_t ahead = pp_min(shape->bytes, MOST_BYTES_AHEAD);
  for (int64_t i = 0; i < run->count; i++) {
    prefetch(run->rows[i + PP_ROWS_AHEAD], 0, ahead, shape->bytes - 1);
    out[i] = dot_row(shape, run->rows[i], query, format);
  }
}

static void dot(const pp_row_shape *shape, const pp_row_run *run, const float *query, float *out) {
  WITH_FORMAT(shape->format, dot_in_format, shape, run, query, out);
}

const pp_embedding_kernels PP_KERNEL(embedding) = {find_rows, pool, finish, gather, dot};
