// Votes as per-lane loops. The lane count is a constant and nothing branches on the data, so the
// compiler is free to unroll and vectorise them. Lengths are whole subgroups.
#include "peers/work.hpp"

namespace {

constexpr int LANES = 32;

// Each active lane gets whether `passes(lane's value, lowest active lane's value)` holds for any
// active lane, or for every one.
template <bool EVERY, typename T, typename Test>
void vote(const T *__restrict in, int64_t n, uint32_t mask, uint8_t *__restrict out, Test passes) {
  // With the mask's bits tested in the loops, GCC 12 may leave them scalar and ten times slower.
  uint32_t active[LANES];
  for (int lane = 0; lane < LANES; lane++)
    active[lane] = mask >> lane & 1;
  const int lowest = __builtin_ctz(mask);
  for (int64_t first = 0; first < n; first += LANES) {
    uint32_t deciding = 0;
    for (int lane = 0; lane < LANES; lane++)
      deciding |= active[lane] & (passes(in[first + lane], in[first + lowest]) != EVERY);
    const uint8_t result = deciding ^ EVERY;
    for (int lane = 0; lane < LANES; lane++)
      out[first + lane] = active[lane] & result;
  }
}

constexpr auto nonzero = [](auto value, auto) { return value != 0; };
constexpr auto equal = [](auto value, auto lowest) { return value == lowest; };

template <typename T>
void vote_any(Work work) {
  vote<false>(first_input<T>(work), work.a_length, work.parameter, result<uint8_t>(work), nonzero);
}

template <typename T>
void vote_all(Work work) {
  vote<true>(first_input<T>(work), work.a_length, work.parameter, result<uint8_t>(work), nonzero);
}

template <typename T>
void vote_all_equal(Work work) {
  vote<true>(first_input<T>(work), work.a_length, work.parameter, result<uint8_t>(work), equal);
}

template <typename T>
void read(Work work) {
  const uint32_t *words = static_cast<const uint32_t *>(work.a);
  uint32_t seen = 0;
  for (int64_t at = 0; at < work.a_length * int64_t{sizeof(T) / 4}; at++)
    seen |= words[at];
  *result<int64_t>(work) = seen;
}

} // namespace

PEERS(read)
PEERS(vote_any)
PEERS(vote_all)
PEERS(vote_all_equal)
