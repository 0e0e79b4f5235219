// For one query, a team reads each row. For more, a block multiplies a tile of rows by a tile of
// queries through shared memory. No estimate is ever stored.
#include "embedding/cuda_filter.cuh"

#include "embedding/cuda_rows.cuh"

namespace parprim {
namespace {

// Loads that a member of a team has under way before it needs the first.
constexpr int PIECES_IN_FLIGHT = 4;

// A block's threads form a square. Each has THREAD_ROWS of the tile's rows, and one query or four.
constexpr int SIDE = 16, THREAD_ROWS = 8, TILE_ROWS = SIDE * THREAD_ROWS, TILE_COLUMNS = 16;
static_assert(SIDE * SIDE == BLOCK_THREADS && TILE_COLUMNS == SIDE);

int queries_per_thread(int64_t count) {
  return count <= 2 * SIDE ? 1 : 4;
}

// One float, or four that are aligned.
template <int N>
__device__ packet<float, N> load_floats(const float *from) {
  const auto loaded = *reinterpret_cast<const std::conditional_t<N == 4, float4, float> *>(from);
  packet<float, N> floats;
  memcpy(&floats, &loaded, sizeof floats);
  return floats;
}

template <typename Reader>
__device__ float value_in(const pp_row_shape &shape, const typename Reader::piece &piece, int nth) {
  return pp_decode(Reader::is_quantised(shape), piece.scaling, Reader::stored(piece, nth));
}

__device__ bool passes(float estimate, pp_row_terms terms, float limit) {
  return !(fmaf(estimate, terms.factor, terms.addend) < limit);
}

// Makes room for `count` places in a query's list.
__device__ int64_t *claim(const search_group &group, stretch rows, int64_t query, int count) {
  auto passed = reinterpret_cast<unsigned long long *>(&group.states[query].passed);
  return group.list_of(query) + rows.kept + atomicAdd(passed, count);
}

__device__ float add_shares(team crew, float share) {
  return crew.reduce(share, [](float a, float b) { return a + b; });
}

// Adds the products of a piece that starts at `factors`, and its squares.
template <typename Reader>
__device__ void add_piece(const pp_row_shape &shape, const typename Reader::piece &piece,
                          const float *factors, float &sum, float &square) {
  constexpr int N = Reader::by_four::COLUMNS;
#pragma unroll
  for (int first = 0; first < Reader::COLUMNS; first += N) {
    const auto own = load_floats<N>(factors + first);
#pragma unroll
    for (int k = 0; k < N; k++) {
      const float value = value_in<Reader>(shape, piece, first + k);
      sum = fmaf(value, own.item[k], sum);
      square = fmaf(value, value, square);
    }
  }
}

template <typename Reader>
__global__ void filter_for_one(search_group group, stretch rows, team crew) {
  const pp_row_shape &shape = group.table.row;
  const float limit = group.states->limit;
  const int step = crew.size * Reader::COLUMNS;
  for (int64_t nth : crew.jobs(rows.end - rows.begin)) {
    const int64_t place = rows.begin + nth;
    const uint8_t *row = group.row_at(place);
    float sum = 0, square = 0;
    for (int64_t first :
         strided{crew.member() * Reader::COLUMNS, step * PIECES_IN_FLIGHT, shape.dim}) {
      typename Reader::piece pieces[PIECES_IN_FLIGHT];
#pragma unroll
      for (int p = 0; p < PIECES_IN_FLIGHT; p++)
        pieces[p] = Reader::read(shape, row, first + p * step < shape.dim ? first + p * step : 0);
#pragma unroll
      for (int p = 0; p < PIECES_IN_FLIGHT; p++)
        if (first + p * step < shape.dim)
          add_piece<Reader>(shape, pieces[p], group.scaled + first + p * step, sum, square);
    }
    sum = add_shares(crew, sum);
    square = add_shares(crew, square);
    if (crew.member() == 0 &&
        passes(sum, pp_terms_of_row(group.metric, group.slack, square), limit))
      *claim(group, rows, 0, 1) = place;
  }
}

// One thread's share of a tile's rows, on its way to shared memory: four columns of two rows.
template <typename Reader>
struct row_loader {
  static constexpr int COLUMNS = 4, SHARERS = TILE_COLUMNS / COLUMNS;
  static constexpr int ROW_STEP = BLOCK_THREADS / SHARERS, ROWS = TILE_ROWS / ROW_STEP;
  static constexpr int PIECES = COLUMNS / Reader::COLUMNS;

  const uint8_t *rows[ROWS];
  typename Reader::piece pieces[ROWS][PIECES];
  float squares[ROWS];

  __device__ static int row_in_tile(int nth) {
    return threadIdx.x / SHARERS + nth * ROW_STEP;
  }

  __device__ static int column_in_tile() {
    return threadIdx.x % SHARERS * COLUMNS;
  }

  // Past the last row, that one is repeated.
  __device__ row_loader(const search_group &group, int64_t first, int64_t end) {
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      rows[r] = group.row_at(pp_min(first + row_in_tile(r), end - 1));
      squares[r] = 0;
    }
  }

  __device__ void load(const pp_row_shape &shape, int64_t start) {
#pragma unroll
    for (int p = 0; p < PIECES; p++) {
      const int64_t column = start + column_in_tile() + p * Reader::COLUMNS;
#pragma unroll
      for (int r = 0; r < ROWS; r++)
        pieces[r][p] = Reader::read(shape, rows[r], column < shape.dim ? column : 0);
    }
  }

  template <typename Tile>
  __device__ void store(const pp_row_shape &shape, int64_t start, Tile &tile) {
#pragma unroll
    for (int k = 0; k < COLUMNS; k++) {
#pragma unroll
      for (int r = 0; r < ROWS; r++) {
        float value = value_in<Reader>(shape, pieces[r][k / Reader::COLUMNS], k % Reader::COLUMNS);
        value = start + column_in_tile() + k < shape.dim ? value : 0;
        squares[r] = fmaf(value, value, squares[r]);
        tile[column_in_tile() + k][row_in_tile(r)] = value;
      }
    }
  }
};

// Neighbouring blocks take the same rows, and so find them in the cache. While one slab of columns
// is multiplied, the next is being loaded.
template <typename Reader, int QUERIES>
__global__ void __launch_bounds__(BLOCK_THREADS, 2) filter_tiles(search_group group, stretch rows) {
  constexpr int TILE_QUERIES = SIDE * QUERIES;
  using loader = row_loader<Reader>;
  // The padding spreads a row's columns over the banks.
  __shared__ alignas(VECTOR_BYTES) float row_slab[TILE_COLUMNS][TILE_ROWS + 4];
  __shared__ alignas(VECTOR_BYTES) float query_slab[TILE_COLUMNS][TILE_QUERIES];
  __shared__ pp_row_terms terms[TILE_ROWS];
  const pp_row_shape &shape = group.table.row;
  const unsigned query_tiles = static_cast<unsigned>(group.padded_count) / TILE_QUERIES;
  const int across = threadIdx.x % SIDE * QUERIES, down = threadIdx.x / SIDE;
  const int64_t first_query = blockIdx.x % query_tiles * TILE_QUERIES + across;
  const int64_t first_row = rows.begin + int64_t{blockIdx.x / query_tiles} * TILE_ROWS;

  loader own(group, first_row, rows.end);
  packet<float, QUERIES> next_factors;
  auto load = [&](int64_t start) {
    own.load(shape, start);
    next_factors = {};
    if (start + down < shape.dim)
      next_factors =
          load_floats<QUERIES>(group.scaled + (start + down) * group.padded_count + first_query);
  };
  float sums[THREAD_ROWS][QUERIES] = {};
  load(0);
  for (int64_t start = 0; start < shape.dim; start += TILE_COLUMNS) {
    own.store(shape, start, row_slab);
    store_aligned(&query_slab[down][across], next_factors);
    __syncthreads();
    if (start + TILE_COLUMNS < shape.dim)
      load(start + TILE_COLUMNS);
#pragma unroll 4
    for (int column = 0; column < TILE_COLUMNS; column++) {
      const auto factors = load_floats<QUERIES>(&query_slab[column][across]);
#pragma unroll
      for (int first = 0; first < THREAD_ROWS; first += 4) {
        const auto values = load_floats<4>(&row_slab[column][down * THREAD_ROWS + first]);
#pragma unroll
        for (int r = 0; r < 4; r++)
#pragma unroll
          for (int q = 0; q < QUERIES; q++)
            sums[first + r][q] = fmaf(values.item[r], factors.item[q], sums[first + r][q]);
      }
    }
    __syncthreads();
  }

  const team sharers = {loader::SHARERS};
#pragma unroll
  for (int r = 0; r < loader::ROWS; r++) {
    const float square = add_shares(sharers, own.squares[r]);
    if (sharers.member() == 0)
      terms[loader::row_in_tile(r)] = pp_terms_of_row(group.metric, group.slack, square);
  }
  __syncthreads();
  const int64_t first_place = first_row + down * THREAD_ROWS;
#pragma unroll
  for (int q = 0; q < QUERIES; q++) {
    if (first_query + q >= group.count)
      continue;
    const float limit = group.states[first_query + q].limit;
    unsigned passed = 0;
#pragma unroll
    for (int r = 0; r < THREAD_ROWS; r++)
      if (first_place + r < rows.end && passes(sums[r][q], terms[down * THREAD_ROWS + r], limit))
        passed |= 1u << r;
    if (passed)
      for (int64_t *to = claim(group, rows, first_query + q, __popc(passed)); passed;
           passed &= passed - 1)
        *to++ = first_place + __ffs(passed) - 1;
  }
}

} // namespace

int64_t padded_queries(int64_t count) {
  const int64_t tile = count == 1 ? 1 : SIDE * queries_per_thread(count);
  return pp_divide_up(count, tile) * tile;
}

pp_status filter_rows(const search_group &group, stretch rows, pp_error *error) {
  const int64_t length = rows.end - rows.begin;
  return with_reader(reader_for(group.table), [&]<typename Reader>(Reader) {
    if (group.count == 1) {
      const team crew = team::covering(group.table.row.dim, PIECES_IN_FLIGHT * Reader::COLUMNS, 1);
      return launch(filter_for_one<Reader>, crew.grid_of(length), error, group, rows, crew);
    }
    using TileReader = typename Reader::by_four;
    const int per_thread = queries_per_thread(group.count);
    const grid tiles = {pp_divide_up(length, TILE_ROWS) * group.padded_count / (SIDE * per_thread)};
    return launch(per_thread == 1 ? filter_tiles<TileReader, 1> : filter_tiles<TileReader, 4>,
                  tiles, error, group, rows);
  });
}

} // namespace parprim
