// A team pools a bag. Its members each fetch and check one index, pass those round, and add the
// rows to their own columns in index order, so the bits are the CPU's.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/invalid.cuh"
#include "embedding/cuda_rows.cuh"

namespace parprim {

namespace {

// Loads that a thread has under way before it needs the first. No pooling team is smaller.
constexpr int ROWS_IN_FLIGHT = 4;

constexpr int64_t NO_ROW = -1;

// An array of any dtype, or with null data none.
struct numbers {
  const void *data;
  pp_dtype dtype;

  explicit numbers(const pp_array *array)
      : data(data_of<void>(array)), dtype(array ? array->dtype : PP_INT64) {}

  __device__ int64_t position(int64_t at) const {
    return pp_load_position(dtype, data, at);
  }
};

struct row_finder {
  numbers indices;
  int base;
  bool skips_none;
  invalid_flag invalid;

  row_finder(const pp_row_picks *picks, invalid_flag flag)
      : indices(picks->indices), base(picks->base), skips_none(picks->skips_none), invalid(flag) {}

  // Where an index's row starts in the table's bytes; NO_ROW for none, and for an index at fault.
  __device__ int64_t find(const pp_table &table, int64_t at) const {
    int64_t position = indices.data ? indices.position(at) : at + base;
    if (position >= base && position - base < table.rows)
      return (position - base) * table.row.bytes;
    if (!skips_none || position != base - 1)
      invalid.note(at);
    return NO_ROW;
  }
};

template <int COLUMNS>
__device__ void store_columns(float *to, const float (&values)[COLUMNS]) {
  if constexpr (COLUMNS % 4 == 0) {
    if (misalignment(to) == 0) {
#pragma unroll
      for (int k = 0; k < COLUMNS; k += 4)
        *reinterpret_cast<float4 *>(to + k) = {values[k], values[k + 1], values[k + 2],
                                               values[k + 3]};
      return;
    }
  }
#pragma unroll
  for (int k = 0; k < COLUMNS; k++)
    to[k] = values[k];
}

__global__ void find_bad_offset(numbers offsets, int64_t length, int64_t end,
                                invalid_flag invalid) {
  for (int64_t at : grid_indices(length)) {
    int64_t offset = offsets.position(at);
    bool rises = at == 0 ? offset == 0 : offset >= offsets.position(at - 1);
    if (!rises || (at == length - 1 && offset != end))
      return invalid.note(at);
  }
}

struct pooling {
  row_finder finder;
  numbers offsets, weights;
  pp_pool_mode mode;
  bool counts_skipped;
  int64_t bags_per_table, width;
  float *out;
};

// One member's columns of one bag, as its rows are added.
template <typename Reader>
struct pool {
  using piece = typename Reader::piece;
  float values[Reader::COLUMNS];
  bool is_quantised;

  __device__ void add(const piece &row, float weight) {
#pragma unroll
    for (int k = 0; k < Reader::COLUMNS; k++)
      values[k] = pp_pool_add(is_quantised, row.scaling, Reader::stored(row, k), weight, values[k]);
  }

  __device__ void raise(const piece &row) {
#pragma unroll
    for (int k = 0; k < Reader::COLUMNS; k++)
      values[k] =
          pp_pool_max(pp_decode(is_quantised, row.scaling, Reader::stored(row, k)), values[k]);
  }
};

// One member's columns of the bag of indices `start` to `stop`. A member beyond the row's end still
// helps with the indices.
template <typename Reader>
__device__ void pool_columns(const pooling &job, const pp_table &table, team crew, int64_t start,
                             int64_t stop, int64_t column, float *out) {
  const bool is_inside = column < table.row.dim;
  const uint8_t *rows = pp_row_at(&table, 0);
  pool<Reader> pooled = {.is_quantised = Reader::is_quantised(table.row)};
  for (float &value : pooled.values)
    value = pp_pool_start(job.mode);
  int64_t count = 0;
  for (int64_t first = start; first < stop; first += crew.size) {
    int64_t at = first + crew.member();
    int64_t own_row = at < stop ? job.finder.find(table, at) : NO_ROW;
    float own_weight =
        job.weights.data && at < stop ? pp_load_float(job.weights.dtype, job.weights.data, at) : 1;
    unsigned present = crew.ballot(own_row != NO_ROW); // the members that hold a row
    count += __popc(present);
    own_row = pp_max(own_row, 0); // reading the first row, and ignoring it, saves a branch
#pragma unroll 1
    for (int next = 0; present; next += ROWS_IN_FLIGHT, present >>= ROWS_IN_FLIGHT) {
      typename Reader::piece pieces[ROWS_IN_FLIGHT];
#pragma unroll
      for (int r = 0; r < ROWS_IN_FLIGHT; r++)
        pieces[r] = Reader::read(table.row, rows + crew.from_member(own_row, next + r),
                                 is_inside ? column : 0);
      auto each_present = [&](auto use) {
#pragma unroll
        for (int r = 0; r < ROWS_IN_FLIGHT; r++)
          if (present >> r & 1)
            use(r);
      };
      if (job.mode == PP_POOL_MAX)
        each_present([&](int r) { pooled.raise(pieces[r]); });
      else if (job.weights.data)
        each_present([&](int r) { pooled.add(pieces[r], crew.from_member(own_weight, next + r)); });
      else
        each_present([&](int r) { pooled.add(pieces[r], 1); });
    }
  }
  if (job.mode == PP_POOL_MEAN && job.counts_skipped)
    count = stop - start;
  for (float &value : pooled.values)
    value = pp_pool_finish(job.mode, value, count);
  if (is_inside)
    store_columns(out + column, pooled.values);
}

// Pools the bags of those tables that are of this kind. `tables` is null where `only` is all.
template <typename Reader>
__global__ void __launch_bounds__(BLOCK_THREADS, 1)
    pool_bags(pooling job, pp_table only, const pp_table *tables, int64_t table_count,
              reader_kind kind, team crew) {
  for (int64_t bag : crew.jobs(table_count * job.bags_per_table)) {
    int64_t table_index = tables ? bag / job.bags_per_table : 0;
    pp_table table = only;
    if (tables)
      table = tables[table_index];
    if (reader_for(table) != kind)
      continue;
    int64_t start = job.offsets.position(bag), stop = job.offsets.position(bag + 1);
    float *out = job.out + (bag - table_index * job.bags_per_table) * job.width + table.column;
    for (int64_t first = 0; first < table.row.dim; first += crew.size * Reader::COLUMNS)
      pool_columns<Reader>(job, table, crew, start, stop, first + crew.member() * Reader::COLUMNS,
                           out);
  }
}

// Calls `use(column, values)` for this member's share of a row; none is a row of zeros.
template <typename Reader, typename Use>
__device__ void decode_share(const pp_table &table, int64_t row, team crew, Use use) {
  constexpr int COLUMNS = Reader::COLUMNS;
  for (int64_t column : strided{crew.member() * COLUMNS, crew.size * COLUMNS, table.row.dim}) {
    float values[COLUMNS] = {};
    if (row != NO_ROW) {
      auto piece = Reader::read(table.row, pp_row_at(&table, 0) + row, column);
#pragma unroll
      for (int k = 0; k < COLUMNS; k++)
        values[k] =
            pp_decode(Reader::is_quantised(table.row), piece.scaling, Reader::stored(piece, k));
    }
    use(column, values);
  }
}

template <typename Reader>
__global__ void gather_rows(pp_table table, row_finder finder, int64_t count, team crew,
                            float *out) {
  for (int64_t at : crew.jobs(count))
    decode_share<Reader>(table, finder.find(table, at), crew, [&](int64_t column, auto &values) {
      store_columns(out + at * table.row.dim + column, values);
    });
}

// A member's total is float64, which bounds the error at any length.
template <typename Reader>
__global__ void dot_rows(pp_table table, row_finder finder, int64_t count, team crew,
                         const float *query, float *out) {
  for (int64_t at : crew.jobs(count)) {
    double total = 0;
    decode_share<Reader>(table, finder.find(table, at), crew, [&](int64_t column, auto &values) {
      float sum = 0;
#pragma unroll
      for (int k = 0; k < Reader::COLUMNS; k++)
        sum += values[k] * query[column + k];
      total += sum;
    });
    float all = crew.reduce(static_cast<float>(total), [](float a, float b) { return a + b; });
    if (crew.member() == 0)
      out[at] = all;
  }
}

} // namespace

pp_status check_bags(const pp_array *offsets, int64_t end, bool *are_right, pp_error *error) {
  int64_t invalid;
  PP_TRY(find_invalid(&invalid, error, [&](invalid_flag flag) {
    return launch(find_bad_offset, grid_for(offsets->length), error, numbers(offsets),
                  offsets->length, end, flag);
  }));
  *are_right = offsets->length > 0 && invalid == PP_ALL_VALID;
  return PP_OK;
}

// One launch for each kind of reader that the tables need.
pp_status embedding_lookup(const pp_table_batch *batch, const pp_bags *bags, const pp_array *out,
                           int64_t *invalid, pp_error *error) {
  const int64_t count = batch->table_count;
  int64_t widest[READER_KINDS] = {};
  for (const pp_table *table = batch->tables; table < batch->tables + count; table++) {
    int64_t &dim = widest[static_cast<int>(reader_for(*table))];
    dim = pp_max(dim, table->row.dim);
  }
  scratch<pp_table> tables;
  if (count > 1) {
    PP_TRY(tables.allocate(count, error));
    PP_TRY_CUDA(
        cudaMemcpy(tables.get(), batch->tables, count * sizeof(pp_table), cudaMemcpyHostToDevice),
        error);
  }
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    pooling job = {{&bags->picks, flag}, numbers(bags->offsets), numbers(bags->weights),
                   bags->mode,           bags->counts_skipped,   out->length / batch->width,
                   batch->width,         data_of<float>(out)};
    for (int index = 0; index < READER_KINDS; index++) {
      if (widest[index] == 0)
        continue;
      auto kind = static_cast<reader_kind>(index);
      PP_TRY(with_reader(kind, [&]<typename Reader>(Reader) {
        team crew = team::covering(widest[index], Reader::COLUMNS, ROWS_IN_FLIGHT);
        return launch(pool_bags<Reader>, crew.grid_of(count * job.bags_per_table), error, job,
                      batch->tables[0], tables.get(), count, kind, crew);
      }));
    }
    return PP_OK;
  });
}

pp_status embedding_gather(const pp_table *table, const pp_row_picks *picks, const pp_array *out,
                           int64_t *invalid, pp_error *error) {
  const int64_t count = picks->indices->length;
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return with_reader(reader_for(*table), [&]<typename Reader>(Reader) {
      team crew = team::covering(table->row.dim, Reader::COLUMNS, 1);
      return launch(gather_rows<Reader>, crew.grid_of(count), error, *table,
                    row_finder(picks, flag), count, crew, data_of<float>(out));
    });
  });
}

pp_status embedding_dot(const pp_table *table, const pp_row_picks *picks, const pp_array *query,
                        const pp_array *out, int64_t *invalid, pp_error *error) {
  auto run = [&](invalid_flag flag) {
    return with_reader(reader_for(*table), [&]<typename Reader>(Reader) {
      team crew = team::covering(table->row.dim, Reader::COLUMNS, 1);
      return launch(dot_rows<Reader>, crew.grid_of(out->length), error, *table,
                    row_finder(picks, flag), out->length, crew, data_of<float>(query),
                    data_of<float>(out));
    });
  };
  if (picks->indices)
    return find_invalid(invalid, error, run);
  *invalid = PP_ALL_VALID; // so there is nothing to wait for
  return run(invalid_flag{});
}

} // namespace parprim
