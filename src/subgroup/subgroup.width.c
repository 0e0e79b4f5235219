// Votes as a GPU holds them: 32 lanes become the bits of a word, and the rest is bit arithmetic.
#include "subgroup/cpu.h"

#include <string.h>

#include "cpu/simd/simd.h"

typedef word words PP_VECTOR;
typedef __typeof__((words){0} == 0) signed_words;

_Static_assert(32 % PP_VECTOR_BYTES == 0, "32 lanes of bytes must fill whole vectors");

enum { FEWEST_FOR_VECTORS = 256 }; // items that repay setting those up

// Everything that a loop needs, by value: the bools that it writes could alias anything else.
typedef struct {
  pp_voting job;
  int64_t writable_end; // items from here on are another thread's
  word magnitude;       // the bits that make a value nonzero
  word infinity;
} context;

// The ends of a range, a lane at a time. Kept out of line, as every loop would hold a copy.
#define RARE static __attribute__((noinline, cold))

RARE uint32_t last_matching(const word *values, int64_t count, word compared, word value) {
  uint32_t bits = 0;
  for (int lane = 0; lane < count; lane++)
    bits |= (uint32_t)((values[lane] & compared) == value) << lane;
  return bits;
}

RARE uint32_t last_switched_on(const uint8_t *active, int64_t count) {
  uint32_t bits = 0;
  for (int lane = 0; lane < count; lane++)
    bits |= (uint32_t)(active[lane] != 0) << lane;
  return bits;
}

RARE void write_last_bools(uint8_t *out, int64_t count, uint32_t bits) {
  for (int lane = 0; lane < count; lane++)
    out[lane] = bits >> lane & 1;
}

// Bit l tells whether item `at + l` equals `value` in the bits of `compared`.
PP_INLINE uint32_t matching(const context *c, int64_t at, word compared, word value) {
  const word *values = (const word *)c->job.values + at;
  if (c->job.vote.items - at < 32)
    return last_matching(values, c->job.vote.items - at, compared, value);
  uint32_t bits = 0;
  for (int lane = 0; lane < 32; lane += PP_LANES(word)) {
    words loaded = *(const words *)(values + lane);
    bits |= pp_lane_bits((pp_bytes)((loaded & compared) == value), WIDTH) << lane;
  }
  return bits;
}

PP_INLINE uint32_t zeros(const context *c, int64_t at) {
  return matching(c, at, c->magnitude, 0);
}

// The lanes that are not `==` to the reference item. Zeros are equal whatever their sign, and NaN
// never is.
PP_INLINE uint32_t unequal_lanes(const context *c, int64_t at, int64_t reference_at) {
  word reference = ((const word *)c->job.values)[reference_at];
  if (WIDTH == 1 && c->job.dtype == PP_BOOL)
    return zeros(c, at) ^ (reference ? 0 : UINT32_MAX);
  word size = reference & c->magnitude;
  word compared = c->magnitude | (word)(0 - (word)(size != 0));
  return ~matching(c, at, compared, reference & compared) | (0 - (uint32_t)(size > c->infinity));
}

// Narrows `lanes` to the items that are switched on.
PP_INLINE uint32_t switched_on(const context *c, int64_t at, uint32_t lanes) {
  if (!c->job.active)
    return lanes;
  const uint8_t *active = c->job.active + at;
  if (c->job.vote.items - at < 32)
    return lanes & last_switched_on(active, c->job.vote.items - at);
  uint32_t off = 0;
  for (int lane = 0; lane < 32; lane += PP_VECTOR_BYTES)
    off |= pp_lane_bits((pp_bytes)(*(const pp_bytes *)(active + lane) == 0), 1) << lane;
  return lanes & ~off;
}

// May run into later subgroups, which then write over it.
PP_INLINE void write_bools(const context *c, int64_t at, uint32_t bits) {
  uint8_t *out = (uint8_t *)c->job.out + at;
  if (c->writable_end - at < 32)
    write_last_bools(out, c->writable_end - at, bits);
  else
    pp_spread_bits(bits, out);
}

// Subgroups of up to 32 lanes lie side by side in a word, as fields that vote all at once.
typedef struct {
  int size;
  int lanes;      // of all the fields that fit
  uint32_t first; // each field's first lane
  uint32_t last;
  uint32_t mask; // the active lanes
} fields;

static fields fields_of(const pp_vote *vote) {
  fields f = {.size = vote->size};
  for (; f.lanes + f.size <= 32; f.lanes += f.size) {
    f.first |= 1U << f.lanes;
    f.last |= 1U << (f.lanes + f.size - 1);
    f.mask |= (vote->mask[0] & pp_low_bits(f.size)) << f.lanes;
  }
  return f;
}

// Fills each field that has any bit set. The sum carries into a field's last lane and no further.
PP_INLINE uint32_t fill_fields(fields f, uint32_t bits) {
  uint32_t others = f.last - f.first;
  uint32_t flags = (((bits & others) + others) | bits) & f.last;
  return flags | (flags - (flags >> (f.size - 1)));
}

PP_INLINE uint32_t unanimous_fields(const context *c, fields f, int64_t at, uint32_t active) {
  uint32_t agreed = 0;
  for (int first = 0; first < f.lanes; first += f.size) {
    uint32_t members = active & pp_low_bits(f.size) << first;
    if (members) {
      uint32_t against = members & unequal_lanes(c, at, at + __builtin_ctz(members));
      agreed |= members & (0 - (uint32_t)(against == 0));
    }
  }
  return agreed;
}

// The subgroups of one work group, from item `at` to `end`.
PP_INLINE void vote_narrow(const context *c, pp_vote_kind kind, fields f, int64_t at, int64_t end,
                           int64_t subgroup) {
  for (; at < end; at += f.lanes) {
    uint32_t present = end - at < 32 ? pp_low_bits(end - at) : UINT32_MAX;
    uint32_t active = switched_on(c, at, f.mask & present);
    if (kind == PP_ELECT) {
      write_bools(c, at, active & ~((active | f.last) - f.first));
    } else if (kind == PP_ANY) {
      write_bools(c, at, active & fill_fields(f, active & ~zeros(c, at)));
    } else if (kind == PP_ALL) {
      write_bools(c, at, active & ~fill_fields(f, active & zeros(c, at)));
    } else if (kind == PP_ALL_EQUAL) {
      write_bools(c, at, unanimous_fields(c, f, at, active));
    } else {
      uint32_t votes = active & ~zeros(c, at);
      for (int first = 0; first < pp_min(f.lanes, end - at); first += f.size, subgroup++) {
        uint32_t *ballot = (uint32_t *)c->job.out + subgroup * c->job.ballot_words;
        ballot[0] = votes >> first & pp_low_bits(f.size);
        for (int part = 1; part < c->job.ballot_words; part++)
          ballot[part] = 0;
      }
    }
  }
}

// One subgroup of `lanes`, which may take several words.
PP_INLINE void vote_wide(const context *c, pp_vote_kind kind, int64_t at, int64_t lanes,
                         int64_t subgroup) {
  uint32_t active[PP_MASK_WORDS] = {0}, votes[PP_MASK_WORDS] = {0}, any_vote = 0;
  int64_t parts = (lanes + 31) / 32, first_active = -1;
  for (int64_t part = 0; part < parts; part++) {
    int64_t part_at = at + 32 * part;
    active[part] = switched_on(c, part_at, c->job.vote.mask[part] & pp_low_bits(lanes - 32 * part));
    if (!active[part])
      continue;
    if (first_active < 0) {
      first_active = part_at + __builtin_ctz(active[part]);
      votes[part] = active[part] & (0 - active[part]);
    }
    if (kind == PP_ALL_EQUAL)
      votes[part] = active[part] & unequal_lanes(c, part_at, first_active);
    else if (kind != PP_ELECT)
      votes[part] = active[part] & (kind == PP_ALL ? zeros(c, part_at) : ~zeros(c, part_at));
    any_vote |= votes[part];
  }
  if (kind == PP_BALLOT) {
    for (int part = 0; part < c->job.ballot_words; part++)
      ((uint32_t *)c->job.out)[subgroup * c->job.ballot_words + part] = votes[part];
    return;
  }
  // For `all` and `all_equal` the votes are those against.
  uint32_t verdict = 0 - (uint32_t)((any_vote != 0) == (kind == PP_ANY));
  for (int64_t part = 0; part < parts; part++)
    write_bools(c, at + 32 * part, kind == PP_ELECT ? votes[part] : active[part] & verdict);
}

// The usual vote: 32 lanes, of which only the mask switches any off. It needs no bits, as the lanes
// are combined in vectors and the answer is one of two. Returns where whole subgroups end.
PP_INLINE int64_t vote_in_vectors(const context *c, pp_vote_kind kind, int64_t at, int64_t end) {
  enum { LANES = PP_LANES(word), VECTORS = 32 / LANES };
  const uint32_t mask = c->job.vote.mask[0];
  if (c->job.active || !mask || (kind == PP_ALL_EQUAL && WIDTH == 1 && c->job.dtype == PP_BOOL))
    return at;
  const bool is_float = WIDTH > 1 && pp_is_float(c->job.dtype);
  uint8_t answers[2][32] = {{0}};
  pp_spread_bits(mask, answers[true]);
  words counted[VECTORS];
  for (int lane = 0; lane < 32; lane++)
    counted[lane / LANES][lane % LANES] = (word)(0 - (word)answers[true][lane]);
  for (; at + 32 <= end; at += 32) {
    const word *values = (const word *)c->job.values + at;
    words found = {0}; // of a vote for `any`, or against the others
    words reference = found + (word)(kind == PP_ALL_EQUAL ? values[__builtin_ctz(mask)] : 0);
    for (int vector = 0; vector < VECTORS; vector++) {
      words loaded = ((const words *)values)[vector];
      if (kind == PP_ALL)
        loaded = (words)((loaded & c->magnitude) == 0);
      found |= (loaded ^ reference) & counted[vector];
    }
    if (kind == PP_ANY) {
      found &= c->magnitude;
    } else if (kind == PP_ALL_EQUAL && is_float) {
      signed_words size = (signed_words)(reference & c->magnitude);
      found &= ~((words)(size == 0) & (word)~c->magnitude);
      found |= (words)(size > (signed_words)((words){0} + c->infinity));
    }
    bool none = pp_lane_bits((pp_bytes)((pp_bytes)found == 0), 1) == pp_low_bits(PP_VECTOR_BYTES);
    bool verdict = none != (kind == PP_ANY);
    memcpy((uint8_t *)c->job.out + at, answers[verdict], 32);
  }
  return at;
}

PP_INLINE void vote_subgroups(const pp_voting *job, pp_vote_kind kind, int64_t subgroup,
                              int64_t end_subgroup) {
  const context c = {*job, pp_subgroup_start(&job->vote, end_subgroup),
                     (word)pp_magnitude_bits(job->dtype), (word)pp_infinity_bits(job->dtype)};
  const int64_t size = job->vote.size, local_size = job->vote.local_size;
  const int64_t per_group = pp_subgroups_per_group(&job->vote);
  const fields f = fields_of(&job->vote);
  int64_t at = pp_subgroup_start(&job->vote, subgroup);
  for (int64_t group = subgroup / per_group; at < c.writable_end; group++) {
    int64_t end = pp_min((group + 1) * local_size, c.writable_end);
    if (size == 32 && kind != PP_ELECT && kind != PP_BALLOT && end - at >= FEWEST_FOR_VECTORS)
      at = vote_in_vectors(&c, kind, at, end);
    if (size == 32) // the usual size gets a loop with its constants folded in
      vote_narrow(&c, kind, (fields){32, 32, 1, 1U << 31, f.mask}, at, end, subgroup);
    else if (size < 32)
      vote_narrow(&c, kind, f, at, end, subgroup);
    else
      for (; at < end; at += size)
        vote_wide(&c, kind, at, pp_min(size, end - at), subgroup++);
    at = end;
    subgroup = (group + 1) * per_group;
  }
}

static void vote(const pp_voting *job, int64_t begin, int64_t end) {
  switch (job->vote.kind) {
  case PP_ELECT:
    if (WIDTH == 1) // it reads no values, so the driver always takes this width
      vote_subgroups(job, PP_ELECT, begin, end);
    break;
  case PP_ANY:
    vote_subgroups(job, PP_ANY, begin, end);
    break;
  case PP_ALL:
    vote_subgroups(job, PP_ALL, begin, end);
    break;
  case PP_ALL_EQUAL:
    vote_subgroups(job, PP_ALL_EQUAL, begin, end);
    break;
  case PP_BALLOT:
    vote_subgroups(job, PP_BALLOT, begin, end);
    break;
  }
}

const pp_subgroup_kernels PP_KERNEL(subgroup) = {vote};
