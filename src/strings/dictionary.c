// Open addressing with linear probing, in a table so sparse that the first probe nearly always
// hits. A batch makes those probes with no branch, and then sees to the strings that are left.
#include "strings/dictionary.h"

#include <string.h>

#include "cpu/set_bits.h"
#include "cpu/threading.h"
#include "device/array.h"
#include "set/ops.h"

enum { BATCH = 256, FREE = -1, FIRST_CAPACITY = 1024, GROWTH = 4, SPARSENESS = 8 };

// A short string is its own key: its bytes, padded with zeros, and its length in the last byte. The
// key of a longer one has its address, and then LONG with some bits of its hash and its length.
typedef struct {
  uint64_t low, high;
} key;

enum { LONGEST_SHORT = sizeof(key) - 1, LENGTH_SHIFT = 56, LONG_LENGTH_BITS = 44 };
#define LONG (UINT64_C(1) << 63)

typedef struct {
  key *keys; // by number; that of FREE equals no other
  int32_t *firsts, *slots;
  uint64_t slot_count, seed, second_seed;
} table;

static size_t table_bytes(int64_t capacity, int64_t slot_count) {
  return (size_t)(1 + capacity) * sizeof(key) + (size_t)(capacity + slot_count) * sizeof(int32_t);
}

static table table_of(const pp_dictionary *dictionary) {
  table t = {.keys = (key *)dictionary->memory->data + 1, .seed = pp_hash_seed()};
  t.firsts = (int32_t *)(t.keys + dictionary->capacity);
  t.slots = t.firsts + dictionary->capacity;
  t.slot_count = (uint64_t)dictionary->slot_count;
  t.second_seed = pp_hash(0, t.seed);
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
  const pp_uint128 product = (pp_uint128)(a ^ t->seed) * (b ^ t->second_seed);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint32_t home_of(const table *t, uint64_t hash) {
  return (uint32_t)pp_multiply_high(hash * UINT64_C(0x9e3779b97f4a7c15), t->slot_count);
}

static uint64_t hash_of_long(const table *t, pp_byte_string string) {
  const char *last = string.bytes + string.length - sizeof(key);
  uint64_t hash = pp_hash(string.length, t->seed);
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
    made.high |= load(bytes + length - 8, 8) >> 8 >> 8 * (LONGEST_SHORT - length);
  } else if (length >= 4) {
    made.low = load(bytes, 4) | load(bytes + length - 4, 4) << 8 * (length - 4);
  } else {
    for (size_t at = 0; at < length; at++)
      made.low |= load(bytes + at, 1) << 8 * at;
  }
  return made;
}

// The same with no branch, where a whole key's bytes may be read.
static key masked_key(const char *bytes, int64_t length) {
  static const uint64_t masks[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
  const char *mask = (const char *)masks + sizeof(key) - length;
  return (key){load(bytes, 8) & load(mask, 8),
               (load(bytes + 8, 8) & load(mask + 8, 8)) | (uint64_t)length << LENGTH_SHIFT};
}

static pp_byte_string string_of_long(key own) {
  pp_byte_string string = {.length = own.high & ~(UINT64_MAX << LONG_LENGTH_BITS)};
  memcpy((void *)&string.bytes, &own.low, sizeof string.bytes);
  return string;
}

// Gives its home slot.
PP_ALWAYS_INLINE uint32_t make_key(const table *t, pp_byte_string string, key *made) {
  if (string.length <= LONGEST_SHORT) {
    *made = short_key(string);
    return home_of(t, mix(t, made->low, made->high));
  }
  const uint64_t hash = hash_of_long(t, string);
  *made = (key){(uintptr_t)string.bytes, LONG | hash << LONG_LENGTH_BITS | string.length};
  return home_of(t, hash);
}

static uint32_t home_of_key(const table *t, key own) {
  return home_of(t, own.high & LONG ? hash_of_long(t, string_of_long(own))
                                    : mix(t, own.low, own.high));
}

static bool are_equal(key a, key b) {
  if (a.high != b.high || !(a.high & LONG))
    return a.high == b.high && a.low == b.low;
  const pp_byte_string string = string_of_long(a);
  return memcmp(string.bytes, string_of_long(b).bytes, string.length) == 0;
}

// The one that holds the key's number, or else a free one.
PP_ALWAYS_INLINE int32_t *find_slot(const table *t, uint32_t home, key own) {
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

pp_status pp_trim_dictionary(pp_dictionary *dictionary, pp_error *error) {
  const int64_t count = dictionary->distinct;
  return count == dictionary->capacity ? PP_OK : resize(dictionary, count, 2 * count + 1, error);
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

// A loop only flags the strings that it leaves to the next one. If it listed them, its loads might
// wait for the list's stores, whose addresses depend on the loads before.
typedef struct {
  key keys[BATCH];
  uint32_t homes[BATCH];
  uint8_t is_left[BATCH];
  uint8_t left[BATCH + 8];
} batch;

static int list_left(batch *made, int count) {
  int left = 0;
  memset(made->is_left + count, 0, (size_t)(-count & 7));
  for (int at = 0; at < count; at += 8) {
    const uint64_t bits = load(made->is_left + at, 8) * UINT64_C(0x0102040810204080) >> 56;
    const uint64_t places = pp_set_bit_indices[bits] + (uint64_t)at * UINT64_C(0x0101010101010101);
    memcpy(made->left + left, &places, sizeof places);
    left += pp_set_bit_counts[bits];
  }
  return left;
}

static pp_byte_string string_at(const pp_string_source *strings, int64_t index) {
  return strings->ranges ? strings->ranges[index] : pp_piece(&strings->pieces, index);
}

// Leaves the long pieces, and those at the text's end. Gives their count.
static int make_short_keys(table t, pp_pieces pieces, int64_t first, int count, batch *made) {
  const int64_t last_start = pieces.text_length - (int64_t)sizeof(key);
  pieces.start_bits = PP_USUAL_START_BITS;
  for (int at = 0; at < count; at++) {
    pp_prefetch_pieces(&pieces, first + at);
    const int64_t start = pp_piece_start(&pieces, first + at);
    const int64_t length = pp_piece_length(&pieces, first + at);
    made->keys[at] = masked_key(pieces.text + pp_min(start, last_start), length & LONGEST_SHORT);
    made->is_left[at] = ((LONGEST_SHORT - length) | (last_start - start)) < 0;
  }
  for (int at = 0; at < count; at++) {
    made->homes[at] = home_of(&t, mix(&t, made->keys[at].low, made->keys[at].high));
    __builtin_prefetch(t.slots + made->homes[at]);
  }
  return list_left(made, count);
}

// Numbers the strings that are in their home slots, and gives the count of the others.
static int probe_homes(table t, const pp_string_source *strings, int64_t first, int count,
                       batch *made, int32_t *numbers) {
  const bool is_text = strings->pieces.text_length >= (int64_t)sizeof(key) &&
                       strings->pieces.start_bits == PP_USUAL_START_BITS;
  const int left = is_text ? make_short_keys(t, strings->pieces, first, count, made) : count;
  for (int nth = 0; nth < left; nth++) {
    const int at = is_text ? made->left[nth] : nth;
    made->homes[at] = make_key(&t, string_at(strings, first + at), made->keys + at);
    __builtin_prefetch(t.slots + made->homes[at]);
  }
  for (int at = 0; at < count; at++) {
    numbers[at] = t.slots[made->homes[at]];
    __builtin_prefetch(t.keys + numbers[at]);
  }
  for (int at = 0; at < count; at++) {
    const key own = made->keys[at], there = t.keys[numbers[at]];
    made->is_left[at] = ((own.low ^ there.low) | (own.high ^ there.high)) != 0;
  }
  return list_left(made, count);
}

PP_ALWAYS_INLINE int32_t insert(pp_dictionary *dictionary, const table *t, uint32_t home, key own,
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
  batch made;
  for (int64_t first = begin; first < end; first += BATCH) {
    const int count = (int)pp_min(BATCH, end - first);
    PP_TRY(make_room(dictionary, count, strings->count, error));
    const table t = table_of(dictionary);
    const int left = probe_homes(t, strings, first, count, &made, numbers + first);
    for (int nth = 0; nth < left; nth++) {
      const int at = made.left[nth];
      numbers[first + at] = insert(dictionary, &t, made.homes[at], made.keys[at], first + at);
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
  batch made;
  for (int64_t first = job->begin + begin; first < job->begin + end; first += BATCH) {
    int32_t *numbers = job->numbers + first;
    const int count = (int)pp_min(BATCH, job->begin + end - first);
    const int left = probe_homes(job->t, job->strings, first, count, &made, numbers);
    for (int nth = 0; nth < left; nth++) {
      const int at = made.left[nth];
      numbers[at] = *find_slot(&job->t, made.homes[at], made.keys[at]);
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
