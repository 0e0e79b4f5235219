// Subgroup votes, by the warp's own vote, ballot and shuffle instructions. A lane with no active
// item branches around them.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "subgroup/cuda_packed.cuh"
#include "subgroup/cuda_staged.cuh"

namespace parprim {
namespace {

template <pp_vote_kind KIND, typename Word>
pp_status hold_vote(const pp_vote *vote, const pp_array *values, const pp_array *active,
                    const pp_array *out, pp_error *error) {
  voting<Word> job = {.vote = pp_without_needless_groups(*vote),
                      .ballot_words = pp_ballot_words(vote),
                      .dtype = values ? values->dtype : PP_BOOL,
                      .values = data_of<Word>(values),
                      .active = data_of<uint8_t>(active),
                      .out = out->data};
  return can_vote_packed(job) ? vote_packed<KIND>(job, error) : vote_staged<KIND>(job, error);
}

} // namespace

pp_status vote(const pp_vote *vote, const pp_array *values, const pp_array *active,
               const pp_array *out, pp_error *error) {
  if (vote->kind == PP_ELECT)
    return hold_vote<PP_ELECT, uint8_t>(vote, values, active, out, error);
  return with_word(values->dtype, [&]<typename Word>(Word) {
    auto hold = vote->kind == PP_ANY         ? hold_vote<PP_ANY, Word>
                : vote->kind == PP_ALL       ? hold_vote<PP_ALL, Word>
                : vote->kind == PP_ALL_EQUAL ? hold_vote<PP_ALL_EQUAL, Word>
                                             : hold_vote<PP_BALLOT, Word>;
    return hold(vote, values, active, out, error);
  });
}

} // namespace parprim
