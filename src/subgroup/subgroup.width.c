// Votes as a GPU holds them: 64 lanes become the bits of a word, and the rest is bit arithmetic.
#define PP_AVX512_BYTES 64

#include "subgroup/cpu.h"

#include <string.h>

#include "cpu/simd/simd.h"

typedef word words PP_VECTOR;
typedef __typeof__((words){0} == 0) signed_words;

// A span is the lanes of one word of bits.
enum { SPAN = 64, LANES = PP_LANES(word), PARTS = PP_MAX_LANES / SPAN };

// Everything that a loop needs, by value: the bools that it writes could alias anything else.
typedef struct {
  pp_voting job;
  int64_t writable_end; // items from here on are another thread's
  word magnitude;       // the bits that make a value nonzero
  word infinity;
  bool is_inner; // a constant: 2 * SPAN more items are in range, and there is no `active`
} context;

PP_INLINE uint64_t low_bits(int64_t count) {
  return count >= SPAN ? UINT64_MAX : (UINT64_C(1) << pp_max(0, count)) - 1;
}

PP_INLINE uint64_t mask_of(const pp_vote *vote, int64_t part) {
  return vote->mask[2 * part] | (uint64_t)vote->mask[2 * part + 1] << 32;
}

// The ends of a range, a lane at a time. Kept out of line, as every loop would hold a copy.
#define RARE static __attribute__((noinline, cold))

RARE uint64_t last_differing(const word *values, int64_t count, word compared, word value) {
  uint64_t bits = 0;
  for (int lane = 0; lane < count; lane++)
    bits |= (uint64_t)((values[lane] & compared) != value) << lane;
  return bits;
}

RARE uint64_t last_switched_on(const uint8_t *active, int64_t count) {
  uint64_t bits = 0;
  for (int lane = 0; lane < count; lane++)
    bits |= (uint64_t)(active[lane] != 0) << lane;
  return bits;
}

RARE void write_last_bools(uint8_t *out, int64_t count, uint64_t bits) {
  for (int lane = 0; lane < count; lane++)
    out[lane] = bits >> lane & 1;
}

PP_INLINE uint64_t differences(words a, words b) {
  return pp_differing_lanes((pp_bytes)a, (pp_bytes)b, WIDTH);
}

// Bit l tells whether item `at + l` differs from `value` in the bits of `compared`. It is right for
// at least the first `lanes`.
PP_INLINE uint64_t differing(const context *c, int64_t at, int lanes, word compared, word value) {
  const word *values = (const word *)c->job.values + at;
  if (!c->is_inner && c->job.vote.items - at < SPAN)
    return last_differing(values, pp_min(lanes, c->job.vote.items - at), compared, value);
  uint64_t bits = 0;
  PP_UNROLLED
  for (int lane = 0; lane < lanes; lane += LANES)
    bits |= differences(*(const words *)(values + lane) & compared, (words){0} + value) << lane;
  return bits;
}

PP_INLINE uint64_t nonzeros(const context *c, int64_t at) {
  return differing(c, at, SPAN, c->magnitude, 0);
}

// Of `lanes` from `at` on, those that are not `==` to the reference item. Zeros are equal whatever
// their sign, and NaN never is.
PP_INLINE uint64_t unequal_lanes(const context *c, int64_t at, int lanes, int64_t reference_at) {
  word reference = ((const word *)c->job.values)[reference_at];
  if (WIDTH == 1 && c->job.dtype == PP_BOOL)
    return differing(c, at, lanes, c->magnitude, 0) ^ (reference ? UINT64_MAX : 0);
  word size = reference & c->magnitude;
  word compared = c->magnitude | (word)(0 - (word)(size != 0));
  return differing(c, at, lanes, compared, reference & compared) |
         (0 - (uint64_t)(size > c->infinity));
}

// Likewise, each against the next item.
PP_INLINE uint64_t unequal_neighbours(const context *c, int64_t at) {
  const word *values = (const word *)c->job.values + at;
  if (WIDTH == 1 && c->job.dtype == PP_BOOL)
    return nonzeros(c, at) ^ nonzeros(c, at) >> 1;
  const words none = {0};
  uint64_t bits = 0;
  PP_UNROLLED
  for (int lane = 0; lane < SPAN; lane += LANES) {
    words own = *(const words *)(values + lane), next = *(const words *)(values + lane + 1);
    if (WIDTH > 1 && pp_is_float(c->job.dtype)) {
      const signed_words size = (signed_words)(own & c->magnitude);
      own = ((own ^ next) & ((words)(size != 0) | c->magnitude)) |
            (words)(size > (signed_words)(none + c->infinity));
      next = none;
    }
    bits |= differences(own, next) << lane;
  }
  return bits;
}

// Narrows `lanes` to the items that are switched on.
PP_INLINE uint64_t switched_on(const context *c, int64_t at, uint64_t lanes) {
  if (c->is_inner || !c->job.active)
    return lanes;
  const uint8_t *active = c->job.active + at;
  if (c->job.vote.items - at < SPAN)
    return lanes & last_switched_on(active, c->job.vote.items - at);
  uint64_t on = 0;
  for (int lane = 0; lane < SPAN; lane += PP_VECTOR_BYTES)
    on |= (uint64_t)pp_differing_lanes(*(const pp_bytes *)(active + lane), (pp_bytes){0}, 1)
          << lane;
  return lanes & on;
}

PP_INLINE void spread(uint64_t bits, uint8_t *out) {
  pp_spread_bits((uint32_t)bits, out);
  pp_spread_bits((uint32_t)(bits >> 32), out + 32);
}

// May run into later subgroups, which then write over it.
PP_INLINE void write_bools(const context *c, int64_t at, uint64_t bits) {
  uint8_t *out = (uint8_t *)c->job.out + at;
  if (!c->is_inner && c->writable_end - at < SPAN)
    write_last_bools(out, c->writable_end - at, bits);
  else
    spread(bits, out);
}

// Subgroups of up to 64 lanes lie side by side in a word, as fields that vote all at once.
typedef struct {
  int size;
  int count, lanes; // of all the fields that fit
  uint64_t first;   // each field's first lane
  uint64_t last;
  uint64_t mask; // the active lanes
} fields;

static fields fields_of(const pp_vote *vote) {
  fields f = {.size = vote->size};
  for (; f.lanes + f.size <= SPAN; f.lanes += f.size, f.count++) {
    f.first |= UINT64_C(1) << f.lanes;
    f.last |= UINT64_C(1) << (f.lanes + f.size - 1);
    f.mask |= (mask_of(vote, 0) & low_bits(f.size)) << f.lanes;
  }
  return f;
}

// Fills each field that has any bit set. The sum carries into a field's last lane and no further.
PP_INLINE uint64_t fill_fields(fields f, uint64_t bits) {
  uint64_t others = f.last - f.first;
  uint64_t flags = (((bits & others) + others) | bits) & f.last;
  return flags | (flags - (flags >> (f.size - 1)));
}

// Some lane of each field whose active lanes are not all equal.
PP_INLINE uint64_t dissenters(const context *c, fields f, int64_t at, uint64_t active) {
  if (c->is_inner && f.size > 1 && active == low_bits(f.lanes))
    return unequal_neighbours(c, at) & ~f.last;
  uint64_t against = 0;
  for (int first = 0; first < f.lanes; first += f.size) {
    const uint64_t members = active >> first & low_bits(f.size);
    const int64_t own = at + first;
    if (members)
      against |= (members & unequal_lanes(c, own, f.size, own + __builtin_ctzll(members))) << first;
  }
  return against;
}

PP_INLINE void write_ballots(const context *c, fields f, int64_t subgroup, int64_t count,
                             uint64_t votes) {
  const int64_t ballot_words = c->job.ballot_words;
  uint32_t *ballots = (uint32_t *)c->job.out + subgroup * ballot_words;
  if (c->is_inner && f.size == 32 * ballot_words) {
    memcpy(ballots, &votes, sizeof votes);
  } else if (c->is_inner && f.size == 8 && ballot_words == 1) {
    const pp_uint64s bytes = {votes};
    for (int nth = 0; nth < 8; nth += PP_LANES(int32_t)) {
      const pp_int32s widened = pp_widen_bytes((const uint8_t *)&bytes + nth);
      memcpy(ballots + nth, &widened, (size_t)pp_min(8 * sizeof *ballots, sizeof widened));
    }
  } else if (ballot_words == 1) {
    for (int64_t nth = 0; nth < count; nth++, votes >>= f.size)
      ballots[nth] = (uint32_t)(votes & low_bits(f.size));
  } else {
    for (int64_t nth = 0; nth < count; nth++) {
      uint64_t own = votes >> nth * f.size & low_bits(f.size);
      for (int part = 0; part < ballot_words; part++, own >>= 32)
        *ballots++ = (uint32_t)own;
    }
  }
}

// The subgroups of one word, of which only `lanes` may be there.
PP_INLINE void vote_narrow(const context *c, pp_vote_kind kind, fields f, int64_t at, int64_t lanes,
                           int64_t subgroup) {
  const uint64_t active = switched_on(c, at, c->is_inner ? f.mask : f.mask & low_bits(lanes));
  if (kind == PP_ELECT)
    write_bools(c, at, active & ~((active | f.last) - f.first));
  else if (kind == PP_ANY)
    write_bools(c, at, active & fill_fields(f, active & nonzeros(c, at)));
  else if (kind == PP_ALL)
    write_bools(c, at, active & ~fill_fields(f, active & ~nonzeros(c, at)));
  else if (kind == PP_ALL_EQUAL)
    write_bools(c, at, active & ~fill_fields(f, dissenters(c, f, at, active)));
  else
    write_ballots(c, f, subgroup, lanes >= f.lanes ? f.count : pp_divide_up(lanes, f.size),
                  active & nonzeros(c, at));
}

// One subgroup of `lanes`, which may take two words.
PP_INLINE void vote_wide(const context *c, pp_vote_kind kind, int64_t at, int64_t lanes,
                         int64_t subgroup) {
  uint64_t active[PARTS] = {0}, votes[PARTS] = {0}, any_vote = 0;
  int64_t first_active = -1;
  PP_UNROLLED
  for (int64_t part = 0; part < PARTS; part++) {
    int64_t part_at = at + SPAN * part;
    if (lanes > SPAN * part)
      active[part] =
          switched_on(c, part_at, mask_of(&c->job.vote, part) & low_bits(lanes - SPAN * part));
    if (!active[part])
      continue;
    if (first_active < 0) {
      first_active = part_at + __builtin_ctzll(active[part]);
      votes[part] = active[part] & (0 - active[part]);
    }
    if (kind == PP_ALL_EQUAL)
      votes[part] = active[part] & unequal_lanes(c, part_at, SPAN, first_active);
    else if (kind != PP_ELECT)
      votes[part] = active[part] & (kind == PP_ALL ? ~nonzeros(c, part_at) : nonzeros(c, part_at));
    any_vote |= votes[part];
  }
  if (kind == PP_BALLOT) {
    uint32_t *ballot = (uint32_t *)c->job.out + subgroup * c->job.ballot_words;
    for (int nth = 0; nth < c->job.ballot_words; nth++)
      ballot[nth] = (uint32_t)(votes[nth / 2] >> nth % 2 * 32);
    return;
  }
  // For `all` and `all_equal` the votes are those against.
  uint64_t verdict = 0 - (uint64_t)((any_vote != 0) == (kind == PP_ANY));
  for (int64_t part = 0; part < PARTS && lanes > SPAN * part; part++)
    write_bools(c, at + SPAN * part, kind == PP_ELECT ? votes[part] : active[part] & verdict);
}

enum { FEWEST_FOR_VECTORS = 256 }; // items that repay setting those up

// The usual votes: 32 or 64 lanes, of which only the mask switches any off. They need no bits, as
// the lanes are combined in vectors and the answer is one of two. Returns where whole subgroups
// end.
PP_INLINE int64_t vote_in_vectors(const context *c, pp_vote_kind kind, int size, int64_t at,
                                  int64_t end) {
  const uint64_t mask = mask_of(&c->job.vote, 0) & low_bits(size);
  if (size < LANES || c->job.active || !mask ||
      (kind == PP_ALL_EQUAL && WIDTH == 1 && c->job.dtype == PP_BOOL))
    return at;
  const bool is_float = WIDTH > 1 && pp_is_float(c->job.dtype);
  _Alignas(SPAN) uint8_t answers[2][SPAN] = {{0}};
  spread(mask, answers[true]);
  words counted[SPAN / LANES];
  for (int lane = 0; lane < size; lane++)
    counted[lane / LANES][lane % LANES] = (word)(0 - (word)answers[true][lane]);
  for (; at + size <= end; at += size) {
    const word *values = (const word *)c->job.values + at;
    words found = {0}; // of a vote for `any`, or against the others
    words reference = found + (word)(kind == PP_ALL_EQUAL ? values[__builtin_ctzll(mask)] : 0);
    for (int vector = 0; vector < size / LANES; vector++) {
      words loaded = ((const words *)values)[vector];
      if (kind == PP_ALL)
        loaded = (words)((loaded & c->magnitude) == 0);
      found |= (loaded ^ reference) & counted[vector];
    }
    if (kind == PP_ANY) {
      found &= c->magnitude;
    } else if (kind == PP_ALL_EQUAL && is_float) {
      signed_words magnitude = (signed_words)(reference & c->magnitude);
      found &= ~((words)(magnitude == 0) & (word)~c->magnitude);
      found |= (words)(magnitude > (signed_words)((words){0} + c->infinity));
    }
    bool is_found = pp_differing_lanes((pp_bytes)found, (pp_bytes){0}, 4) != 0;
    memcpy((uint8_t *)c->job.out + at, answers[is_found == (kind == PP_ANY)], (size_t)size);
  }
  return at;
}

PP_INLINE void vote_subgroups(const pp_voting *job, pp_vote_kind kind, int64_t subgroup,
                              int64_t end_subgroup) {
  const context c = {*job, pp_subgroup_start(&job->vote, end_subgroup),
                     (word)pp_magnitude_bits(job->dtype), (word)pp_infinity_bits(job->dtype),
                     false};
  const context inner = {c.job, c.writable_end, c.magnitude, c.infinity, true};
  const int64_t size = job->vote.size, local_size = job->vote.local_size;
  const int64_t per_group = pp_subgroups_per_group(&job->vote);
  const fields f = fields_of(&job->vote);
  int64_t at = pp_subgroup_start(&job->vote, subgroup);
  for (int64_t group = subgroup / per_group; at < c.writable_end; group++) {
    const int64_t end = pp_min((group + 1) * local_size, c.writable_end);
    if (kind != PP_ELECT && kind != PP_BALLOT && end - at >= FEWEST_FOR_VECTORS)
      at = size == 32   ? vote_in_vectors(&c, kind, 32, at, end)
           : size == 64 ? vote_in_vectors(&c, kind, 64, at, end)
                        : at;
    if (size <= SPAN) {
      for (; !c.job.active && end - at > SPAN + SPAN; at += f.lanes, subgroup += f.count)
        vote_narrow(&inner, kind, f, at, SPAN, subgroup);
      for (; at < end; at += f.lanes, subgroup += f.count)
        vote_narrow(&c, kind, f, at, end - at, subgroup);
    }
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
