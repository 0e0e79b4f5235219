// Open addressing with linear probing, in a table so sparse that the first probe nearly always
// hits. A batch makes those probes with no branch, and then sees to the strings that are left.
#include "strings/dictionary.h"

#include <string.h>

#include "cpu/isa.h"
#include "cpu/threading.h"
#include "device/array.h"
#include "set/ops.h"
#include "strings/probes.h"

enum { BATCH = PP_PROBE_BATCH, FREE = -1, FIRST_CAPACITY = 1024, GROWTH = 4, SPARSENESS = 4 };

PP_KERNELS(pp_probe_kernels, probes, avx2)

typedef pp_string_key key;
typedef pp_string_table table;

// The key of a long string has its address, and then LONG with some bits of its hash and its
// length.
enum { LENGTH_SHIFT = 56, LONG_LENGTH_BITS = 44 };
#define LONG (UINT64_C(1) << 63)

static size_t table_bytes(int64_t capacity, int64_t slot_count) {
  return (size_t)(1 + capacity) * sizeof(key) + (size_t)(capacity + slot_count) * sizeof(int32_t);
}

static table table_of(const pp_dictionary *dictionary) {
  table t = {.keys = (key *)dictionary->memory->data + 1};
  t.firsts = (int32_t *)(t.keys + dictionary->capacity);
  t.slots = t.firsts + dictionary->capacity;
  t.slot_count = (uint32_t)dictionary->slot_count;
  t.secret = (key){pp_hash_seed(), pp_hash(0, pp_hash_seed())};
  return t;
}

const int32_t *pp_first_strings(const pp_dictionary *dictionary) {
  return table_of(dictionary).firsts;
}

static uint64_t load(const void *bytes, size_t count) {
  uint64_t word = 0;
  memcpy(&word, bytes, count);
  return word;
}

// Both sides of the product are masked by a secret, so no chosen bytes can make it 0.
static uint64_t mix(const table *t, uint64_t a, uint64_t b) {
  const pp_uint128 product = (pp_uint128)(a ^ t->secret.low) * (b ^ t->secret.high);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_of_long(const table *t, pp_byte_string string) {
  const char *last = string.bytes + string.length - sizeof(key);
  uint64_t hash = pp_hash(string.length, t->secret.low);
  for (const char *at = string.bytes; at < last; at += sizeof(key))
    hash = mix(t, load(at, 8), load(at + 8, 8) ^ hash);
  return mix(t, load(last, 8), load(last + 8, 8) ^ hash);
}

// In loads that may overlap, and stay within the string.
static key short_key(pp_byte_string string) {
  const char *bytes = string.bytes;
  const size_t length = string.length;
  key made = {0, (uint64_t)length << LENGTH_SHIFT};
  if (length >= 8) {
    made.low = load(bytes, 8);
    made.high |= load(bytes + length - 8, 8) >> 8 >> 8 * (PP_LONGEST_SHORT - length);
  } else if (length >= 4) {
    made.low = load(bytes, 4) | load(bytes + length - 4, 4) << 8 * (length - 4);
  } else {
    for (size_t at = 0; at < length; at++)
      made.low |= load(bytes + at, 1) << 8 * at;
  }
  return made;
}

static pp_byte_string string_of_long(key own) {
  pp_byte_string string = {.length = own.high & ~(UINT64_MAX << LONG_LENGTH_BITS)};
  memcpy((void *)&string.bytes, &own.low, sizeof string.bytes);
  return string;
}

// Gives its home slot.
PP_ALWAYS_INLINE uint32_t make_key(const table *t, pp_byte_string string, key *made) {
  if (string.length <= PP_LONGEST_SHORT) {
    *made = short_key(string);
    return pp_home_of_hash(pp_hash_of_short(*made, t->secret), t->slot_count);
  }
  const uint64_t hash = hash_of_long(t, string);
  *made = (key){(uintptr_t)string.bytes, LONG | hash << LONG_LENGTH_BITS | string.length};
  return pp_home_of_hash(hash, t->slot_count);
}

static uint32_t home_of_key(const table *t, key own) {
  const uint64_t hash =
      own.high & LONG ? hash_of_long(t, string_of_long(own)) : pp_hash_of_short(own, t->secret);
  return pp_home_of_hash(hash, t->slot_count);
}

static bool are_equal(key a, key b) {
  if (a.high != b.high || !(a.high & LONG))
    return a.high == b.high && a.low == b.low;
  const pp_byte_string string = string_of_long(a);
  return memcmp(string.bytes, string_of_long(b).bytes, string.length) == 0;
}

// The one that holds the key's number, or else a free one.
PP_ALWAYS_INLINE int32_t *find_slot(const table *t, uint64_t home, key own) {
  int32_t *slot = t->slots + home;
  while (*slot != FREE && !are_equal(t->keys[*slot], own))
    slot = slot + 1 == t->slots + t->slot_count ? t->slots : slot + 1;
  return slot;
}

static void place_keys(const table *t, int64_t count) {
  for (int64_t first = 0; first < count; first += BATCH) {
    uint32_t homes[BATCH];
    const int64_t end = pp_min(first + BATCH, count);
    for (int64_t number = first; number < end; number++) {
      homes[number - first] = home_of_key(t, t->keys[number]);
      __builtin_prefetch(t->slots + homes[number - first]);
    }
    for (int64_t number = first; number < end; number++) {
      uint64_t slot = homes[number - first];
      while (t->slots[slot] != FREE)
        slot = slot + 1 == t->slot_count ? 0 : slot + 1;
      t->slots[slot] = (int32_t)number;
    }
  }
}

static pp_status resize(pp_dictionary *dictionary, int64_t capacity, int64_t slot_count,
                        pp_error *error) {
  pp_array memory = {0};
  PP_TRY(pp_array_allocate(&memory, PP_UINT8, (int64_t)table_bytes(capacity, slot_count), PP_CPU,
                           error));
  pp_dictionary moved = {&memory, dictionary->distinct, capacity, slot_count};
  const table to = table_of(&moved);
  if (moved.distinct > 0) {
    const table from = table_of(dictionary);
    memcpy(to.keys, from.keys, (size_t)moved.distinct * sizeof *to.keys);
    memcpy(to.firsts, from.firsts, (size_t)moved.distinct * sizeof *to.firsts);
  }
  moved.memory = dictionary->memory;
  pp_array_replace(moved.memory, &memory);
  *dictionary = moved;
  to.keys[FREE] = (key){0, LONG};
  memset(to.slots, FREE, (size_t)slot_count * sizeof *to.slots);
  place_keys(&to, moved.distinct);
  return PP_OK;
}

void pp_trim_dictionary(pp_dictionary *dictionary) {
  const int64_t count = dictionary->distinct, slots = 2 * count + 1;
  pp_error ignored;
  if (slots != dictionary->slot_count)
    (void)resize(dictionary, count, slots, &ignored);
}

// It grows with the distinct strings, so that it stays in the cache if they are few. The slots are
// many, as long as clearing them costs little beside the `total` of the strings.
static pp_status make_room(pp_dictionary *dictionary, int64_t more, int64_t total,
                           pp_error *error) {
  if (dictionary->slot_count > 0 && dictionary->distinct + more <= dictionary->capacity)
    return PP_OK;
  int64_t capacity = pp_max(FIRST_CAPACITY, GROWTH * dictionary->capacity);
  capacity = 2 * capacity > total ? total : capacity;
  return resize(dictionary, capacity,
                pp_max(2 * capacity + 1, pp_min(SPARSENESS * capacity, total / 2)), error);
}

static pp_byte_string string_at(const pp_string_source *strings, int64_t index) {
  return strings->ranges ? strings->ranges[index] : pp_piece(&strings->pieces, index);
}

// Numbers the strings that are in their home slots, and gives the count of the others.
static int probe_homes(table t, const pp_string_source *strings, int64_t first, int count,
                       pp_probes *made, int32_t *numbers) {
  const bool is_text = pp_are_usual_pieces(&strings->pieces, sizeof(key));
  const int left =
      is_text ? probes_kernels()->make_keys(&t, &strings->pieces, first, count, made) : count;
  for (int nth = 0; nth < left; nth++) {
    const int64_t at = is_text ? made->left[nth] : (uint32_t)nth;
    key own;
    made->homes[at] = make_key(&t, string_at(strings, first + at), &own);
    made->lows[at] = own.low, made->highs[at] = own.high;
    __builtin_prefetch(t.slots + made->homes[at]);
  }
  return probes_kernels()->probe_homes(&t, count, made, numbers);
}

PP_ALWAYS_INLINE int32_t insert(pp_dictionary *dictionary, const table *t, uint64_t home, key own,
                                int64_t index) {
  int32_t *slot = find_slot(t, home, own);
  if (*slot == FREE) {
    *slot = (int32_t)dictionary->distinct++;
    t->keys[*slot] = own;
    t->firsts[*slot] = (int32_t)index;
  }
  return *slot;
}

static pp_status insert_all(pp_dictionary *dictionary, const pp_string_source *strings,
                            int64_t begin, int64_t end, int32_t *numbers, pp_error *error) {
  pp_probes made;
  for (int64_t first = begin; first < end; first += BATCH) {
    const int count = (int)pp_min(BATCH, end - first);
    PP_TRY(make_room(dictionary, count, strings->count, error));
    const table t = table_of(dictionary);
    const int left = probe_homes(t, strings, first, count, &made, numbers + first);
    for (int nth = 0; nth < left; nth++) {
      const uint32_t at = made.left[nth];
      numbers[first + at] =
          insert(dictionary, &t, made.homes[at], pp_probed_key(&made, at), first + at);
    }
  }
  return PP_OK;
}

typedef struct {
  table t;
  const pp_string_source *strings;
  int64_t begin;
  int32_t *numbers;
} look_up;

static void look_up_range(void *context, int64_t begin, int64_t end) {
  const look_up *job = context;
  pp_probes made;
  for (int64_t first = job->begin + begin; first < job->begin + end; first += BATCH) {
    int32_t *numbers = job->numbers + first;
    const int count = (int)pp_min(BATCH, job->begin + end - first);
    const int left = probe_homes(job->t, job->strings, first, count, &made, numbers);
    for (int nth = 0; nth < left; nth++) {
      const uint32_t at = made.left[nth];
      numbers[at] = *find_slot(&job->t, made.homes[at], pp_probed_key(&made, at));
    }
  }
}

enum { GRAIN = 40000 };

void pp_look_up_strings(const pp_dictionary *dictionary, const pp_string_source *strings,
                        int32_t *numbers) {
  if (dictionary->distinct == 0)
    memset(numbers, FREE, (size_t)strings->count * sizeof *numbers);
  else
    pp_for_elements(strings->count, GRAIN, look_up_range,
                    &(look_up){table_of(dictionary), strings, 0, numbers});
}

// Threads look the strings up, and then the new ones are inserted in their order.
static pp_status insert_few(pp_dictionary *dictionary, const pp_string_source *strings,
                            int64_t begin, int64_t end, int32_t *numbers, pp_error *error) {
  pp_for_elements(end - begin, GRAIN, look_up_range,
                  &(look_up){table_of(dictionary), strings, begin, numbers});
  for (int64_t index = begin; index < end; index++) {
    if (numbers[index] != FREE)
      continue;
    PP_TRY(make_room(dictionary, 1, strings->count, error));
    const table t = table_of(dictionary);
    key own;
    const uint32_t home = make_key(&t, string_at(strings, index), &own);
    numbers[index] = insert(dictionary, &t, home, own, index);
  }
  return PP_OK;
}

// In rounds that double. Threads help where the round before found few new strings.
pp_status pp_number_strings(pp_dictionary *dictionary, const pp_string_source *strings,
                            int32_t *numbers, pp_error *error) {
  enum { LONGEST_ROUND = 1 << 20, FEW = 16 };
  PP_TRY(make_room(dictionary, 0, strings->count, error));
  bool are_few_new = false;
  for (int64_t begin = 0, end; begin < strings->count; begin = end) {
    end = pp_min(begin + pp_max(PP_CHUNK, pp_min(begin, LONGEST_ROUND)), strings->count);
    const int64_t known = dictionary->distinct;
    const bool is_shared = are_few_new && pp_threads_for(end - begin, GRAIN) > 1;
    PP_TRY((is_shared ? insert_few : insert_all)(dictionary, strings, begin, end, numbers, error));
    are_few_new = (dictionary->distinct - known) * FEW < end - begin;
  }
  return PP_OK;
}
