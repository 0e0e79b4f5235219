// Boost's open-addressing set.
#include <boost/unordered/unordered_flat_set.hpp>

#include "peers/work.hpp"

using Set = boost::unordered_flat_set<int64_t>;

extern "C" Set *boost_set_new(const int64_t *keys, int64_t n) {
  return new Set(keys, keys + n, n);
}

extern "C" void boost_set_free(Set *set) {
  delete set;
}

static void probe(const Set &set, Work work) {
  const int64_t *__restrict values = first_input<int64_t>(work);
  bool *__restrict out = result<bool>(work);
  for (int64_t i = 0; i < work.a_length; i++)
    out[i] = set.contains(values[i]);
}

static void contains(Work work) {
  probe(*second_input<Set>(work), work);
}

static void isin(Work work) {
  const int64_t *keys = second_input<int64_t>(work);
  probe(Set(keys, keys + work.b_length, work.b_length), work);
}

PEER(boost_contains, contains)
PEER(boost_isin, isin)
