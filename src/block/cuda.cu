// Block shuffles. The caller's shape only fixes the tile; the launch is chosen for bandwidth.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/memory.cuh"
#include "cuda/staging.cuh"

namespace parprim {
namespace {

// What a block of BLOCK_THREADS moves: four vectors a thread.
constexpr int RUN_BYTES = 4 * BLOCK_THREADS * VECTOR_BYTES;
constexpr int MOST_THREADS = 1024;
constexpr size_t SHARED_BYTES_WITHOUT_OPTING_IN = 48 << 10;

// Tiles of one length.
template <typename Word>
struct tiles {
  const Word *in;
  Word *out;
  Word *edges; // may be null
  int64_t count, tile;
  int64_t edge; // the place in a tile of the element that it reports
  pp_tile_move move;
};

// A block reads whole tiles into shared memory before it writes any, so `out` may be `in`.
template <typename Word>
__global__ void __launch_bounds__(MOST_THREADS)
    shuffle_staged(tiles<Word> job, int tiles_per_block, small_divisor by_tile) {
  constexpr int N = packet_items<Word>;
  extern __shared__ uint4 room[];
  const int64_t first_tile = int64_t{blockIdx.x} * tiles_per_block;
  const int tile = job.tile, count = pp_min(tiles_per_block, job.count - first_tile);
  const int length = count * tile;
  const Word *in = job.in + first_tile * tile;
  Word *out = job.out + first_tile * tile;
  Word *staged = staging_for(room, in);
  block_copy(staged, in, length * sizeof(Word));
  __syncthreads();

  const int split = job.move.split;
  const int head_shift = job.move.head_shift, tail_shift = job.move.tail_shift;
  const int overhang = misalignment(out) / sizeof(Word);
  for (int first = threadIdx.x * N - overhang; first < length; first += blockDim.x * N) {
    int start = max(first, 0);
    int place = tiles_per_block == 1 ? start : start - by_tile.quotient(start) * tile;
    auto take_next = [&](int index) {
      Word value = staged[index + (place < split ? head_shift : tail_shift)];
      place = place + 1 == tile ? 0 : place + 1;
      return value;
    };
    if (first >= 0 && first + N <= length) {
      packet<Word, N> moved;
#pragma unroll
      for (int k = 0; k < N; k++)
        moved.item[k] = take_next(first + k);
      store_aligned(out + first, moved);
    } else {
#pragma unroll 1
      for (int index = start; index < min(first + N, length); index++)
        out[index] = take_next(index);
    }
  }
  if (job.edges)
    for (int nth = threadIdx.x; nth < count; nth += blockDim.x)
      job.edges[first_tile + nth] = staged[nth * tile + job.edge];
}

// For tiles longer than a block's run. Nearly every packet lies within one of a tile's two parts,
// and is a plain copy from another address.
template <typename Word>
__global__ void __launch_bounds__(BLOCK_THREADS) shuffle_direct(tiles<Word> job) {
  constexpr int N = packet_items<Word>, RUN = RUN_BYTES / sizeof(Word);
  const int64_t length = job.count * job.tile;
  const int64_t run_start = int64_t{blockIdx.x} * RUN;
  const int64_t tile_start = job.count == 1 ? 0 : run_start / job.tile * job.tile;
  auto shift_at = [&](int64_t index) { // which is less than a tile away from the run's start
    int64_t place = index - tile_start;
    place += place < 0 ? job.tile : place >= job.tile ? -job.tile : 0;
    return place < job.move.split ? job.move.head_shift : job.move.tail_shift;
  };
  auto is_cut = [&](int64_t first, int64_t cut) { return first < cut && cut < first + N; };
  const int overhang = misalignment(job.out) / sizeof(Word);
  for (int at = threadIdx.x * N; at < RUN; at += BLOCK_THREADS * N) {
    int64_t first = run_start + at - overhang, place = first - tile_start;
    if (place >= job.tile)
      place -= job.tile;
    if (place >= 0 && first + N <= length && !is_cut(place, job.move.split) &&
        !is_cut(place, job.tile)) {
      store_aligned(job.out + first, load_packet<N>(job.in, first + shift_at(first), length));
    } else {
#pragma unroll 1
      for (int64_t index = pp_max(first, 0); index < pp_min(first + N, length); index++)
        job.out[index] = job.in[index + shift_at(index)];
    }
  }
  if (job.edges)
    for (int64_t nth : grid_indices(job.count))
      job.edges[nth] = job.in[nth * job.tile + job.edge];
}

size_t shared_bytes_for(int64_t bytes) {
  return staging_vectors(bytes) * sizeof(uint4);
}

template <typename Word>
pp_status launch_staged(const tiles<Word> &job, pp_error *error) {
  int64_t tile_bytes = job.tile * sizeof(Word);
  int64_t tiles_per_block = pp_max(1, RUN_BYTES / tile_bytes);
  // Few long tiles fit a multiprocessor at once, so each needs more threads to keep it busy.
  int threads = pp_min(MOST_THREADS, BLOCK_THREADS * pp_divide_up(tile_bytes, RUN_BYTES));
  grid shape = {pp_divide_up(job.count, tiles_per_block), threads,
                shared_bytes_for(tiles_per_block * tile_bytes)};
  if (shape.shared_bytes > SHARED_BYTES_WITHOUT_OPTING_IN) // always to the most: threads share it
    PP_TRY_CUDA(cudaFuncSetAttribute(shuffle_staged<Word>,
                                     cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     current_device().most_shared_bytes),
                error);
  return launch(shuffle_staged<Word>, shape, error, job, tiles_per_block, small_divisor(job.tile));
}

template <typename Word>
pp_status shuffle_tiles(const tiles<Word> &job, pp_error *error) {
  constexpr int RUN = RUN_BYTES / sizeof(Word);
  if (job.count == 0 || job.tile == 0)
    return PP_OK;
  if (job.tile <= RUN || job.in == job.out)
    return launch_staged(job, error);
  int64_t covered = job.count * job.tile + misalignment(job.out) / sizeof(Word);
  return launch(shuffle_direct<Word>, {pp_divide_up(covered, RUN)}, error, job);
}

template <typename Word>
pp_status shuffle_words(const pp_shuffle &plan, const Word *in, Word *out, Word *edges,
                        int64_t length, pp_error *error) {
  scratch<Word> original;
  size_t most_shared_bytes = current_device().most_shared_bytes;
  if (in == out && shared_bytes_for(plan.tile * sizeof(Word)) > most_shared_bytes) {
    PP_TRY(original.allocate(length, error));
    PP_TRY_CUDA(
        cudaMemcpyAsync(original.get(), in, length * sizeof(Word), cudaMemcpyDeviceToDevice),
        error);
    in = original.get();
  }
  auto edge_of = [&](int64_t tile) { return plan.edge_is_last ? tile - 1 : 0; };
  int64_t full = length / plan.tile, rest = length % plan.tile, done = length - rest;
  PP_TRY(
      shuffle_tiles<Word>({in, out, edges, full, plan.tile, edge_of(plan.tile), plan.full}, error));
  return shuffle_tiles<Word>(
      {in + done, out + done, edges ? edges + full : nullptr, 1, rest, edge_of(rest), plan.last},
      error);
}

} // namespace

pp_status shuffle(const pp_shuffle *plan, const pp_array *in, const pp_array *out,
                  const pp_array *edges, pp_error *error) {
  return with_word(in->dtype, [&]<typename Word>(Word) {
    return shuffle_words(*plan, data_of<Word>(in), data_of<Word>(out), data_of<Word>(edges),
                         in->length, error);
  });
}

} // namespace parprim
