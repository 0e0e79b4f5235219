// Subgroup votes: work items are cut into work groups, and each of those into subgroups of lanes.
#ifndef PP_SUBGROUP_SUBGROUP_H
#define PP_SUBGROUP_SUBGROUP_H

#include "core/array.h"

enum { PP_MAX_LANES = 128, PP_MASK_WORDS = PP_MAX_LANES / 32 };

typedef enum { PP_ELECT, PP_ANY, PP_ALL, PP_ALL_EQUAL, PP_BALLOT } pp_vote_kind;

typedef struct {
  pp_vote_kind kind;
  int size;                     // lanes in a full subgroup
  int64_t items;                // in all
  int64_t local_size;           // items in a full work group; at least 1
  uint32_t mask[PP_MASK_WORDS]; // the active lanes, low word first
} pp_vote;

PP_SHARED int pp_ballot_words(const pp_vote *vote) {
  return (vote->size + 31) / 32;
}

PP_SHARED int64_t pp_subgroups_per_group(const pp_vote *vote) {
  return pp_divide_up(vote->local_size, vote->size);
}

PP_SHARED int64_t pp_subgroup_count(const pp_vote *vote) {
  return vote->items / vote->local_size * pp_subgroups_per_group(vote) +
         pp_divide_up(vote->items % vote->local_size, vote->size);
}

// A subgroup's first item. Past the last subgroup it is the number of items.
PP_SHARED int64_t pp_subgroup_start(const pp_vote *vote, int64_t subgroup) {
  int64_t per_group = pp_subgroups_per_group(vote);
  int64_t start = subgroup / per_group * vote->local_size + subgroup % per_group * vote->size;
  return pp_min(start, vote->items);
}

// Where all subgroups are of one length, work groups make no difference, and one long one is
// faster.
PP_SHARED pp_vote pp_without_needless_groups(pp_vote vote) {
  vote.size = (int)pp_min(vote.size, vote.local_size);
  if (vote.local_size % vote.size == 0)
    vote.local_size = pp_max(1, vote.items);
  return vote;
}

// A word with its lowest `count` bits set; counts beyond 0 to 32 are cut to that.
PP_SHARED uint32_t pp_low_bits(int64_t count) {
  return (uint32_t)((UINT64_C(1) << pp_max(0, pp_min(count, 32))) - 1);
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_subgroup(X)                                                                     \
  /* `values` is null for elect; `active` may be null. */                                          \
  X(vote, const pp_vote *vote, const pp_array *values, const pp_array *active,                     \
    const pp_array *out)
// clang-format on

#endif
