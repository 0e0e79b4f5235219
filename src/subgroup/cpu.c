#include "subgroup/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

PP_KERNELS_BY_WIDTH(pp_subgroup_kernels, subgroup, avx512)

static void vote_range(void *context, int64_t begin, int64_t end) {
  const pp_voting *job = context;
  subgroup_kernels(pp_width(job->dtype))->vote(job, begin, end);
}

pp_status pp_cpu_vote(const pp_vote *vote, const pp_array *values, const pp_array *active,
                      const pp_array *out, pp_error *error) {
  pp_voting job = {.vote = pp_without_needless_groups(*vote),
                   .ballot_words = pp_ballot_words(vote),
                   .dtype = values ? values->dtype : PP_BOOL,
                   .values = values ? values->data : NULL,
                   .active = active ? active->data : NULL,
                   .out = out->data};
  // A vote mostly reads, which is twice as fast as moving.
  int threads = pp_threads_for(vote->items, 2 * PP_GRAIN_BYTES / (pp_width(job.dtype) + 1));
  pp_for_ranges(threads, pp_subgroup_count(&job.vote), PP_CHUNK / job.vote.size, vote_range, &job);
  return PP_OK;
}
