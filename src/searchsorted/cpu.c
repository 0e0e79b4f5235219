#include "searchsorted/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

// A kernel carries its place from value to value. Pieces of a fixed length keep the threads from
// having a say where `sorted` is not in order.
enum { PIECE = 4096, SEARCH_GRAIN = 10000 };

PP_KERNELS_BY_DTYPE(pp_searchsorted_kernels, searchsorted, avx2)

static void search_needles(const pp_search *search, const void *needles, const int64_t *codes,
                           int64_t count, pp_insertion_rule rule, int64_t *positions) {
  const pp_array *sorted = search->sorted;
  const int64_t *offsets = search->segments.offsets;
  const pp_searchsorted_kernels *kernels = searchsorted_kernels(sorted->dtype);
  if (offsets)
    kernels->search_segments(sorted, offsets, needles, codes, count, rule, positions);
  else
    kernels->search(sorted, needles, count, rule, positions);
}

enum { ROUNDED_BATCH = 256 };

// Needles of either side are searched for apart.
static void search_rounded(const pp_search *search, const pp_array *values, const int64_t *codes,
                           int64_t *positions) {
  const pp_dtype dtype = search->sorted->dtype;
  pp_insertion_rule rule = search->rule;
  pp_element needles[2][ROUNDED_BATCH];
  int64_t counts[2] = {0}, own_codes[2][ROUNDED_BATCH], found[2][ROUNDED_BATCH];
  bool sides[ROUNDED_BATCH];
  for (int64_t i = 0; i < values->length; i++) {
    pp_needle needle = pp_needle_for(pp_scalar_load(values->dtype, values->data, i), dtype, rule);
    int side = sides[i] = needle.after_equals;
    positions[i] = counts[side]++;
    pp_store_bits(pp_width(dtype), needles[side], positions[i], needle.element.u64);
    own_codes[side][positions[i]] = codes ? codes[i] : 0;
  }
  for (int side = 0; side < 2; side++) {
    rule.after_equals = side;
    search_needles(search, needles[side], own_codes[side], counts[side], rule, found[side]);
  }
  for (int64_t i = 0; i < values->length; i++)
    positions[i] = found[sides[i]][positions[i]];
}

// Null unless `dtype` is seen to hold them all exactly.
static const void *as_needles(const pp_array *values, pp_dtype dtype, pp_batch *room) {
  if (values->dtype == dtype)
    return values->data;
  const bool may_round = pp_is_float(dtype) && dtype != PP_FLOAT64;
  return !may_round &&
                 pp_checked_cast(values->dtype, values->data, values->length, dtype, room, PP_EXACT)
             ? room
             : NULL;
}

static void search_batch(const pp_search *search, int64_t first, int64_t count,
                         int64_t *positions) {
  pp_batch needle_room, code_room;
  const pp_array values = pp_array_view(search->values, first, count);
  const void *needles = as_needles(&values, search->sorted->dtype, &needle_room);
  const int64_t *codes = search->segments.offsets
                             ? pp_read_integers(&search->segments.codes, first, count, &code_room)
                             : NULL;
  if (needles) {
    search_needles(search, needles, codes, count, search->rule, positions);
    return;
  }
  for (int64_t at = 0; at < count; at += ROUNDED_BATCH) {
    const pp_array some = pp_array_view(&values, at, pp_min(ROUNDED_BATCH, count - at));
    search_rounded(search, &some, codes ? codes + at : NULL, positions + at);
  }
}

void pp_search_values(const pp_search *search, int64_t first, int64_t count, int64_t *positions) {
  if (search->values->dtype == search->sorted->dtype && !search->segments.offsets) {
    search_needles(search, pp_array_at(search->values, first), NULL, count, search->rule,
                   positions);
    return;
  }
  for (int64_t at = 0; at < count; at += PP_BATCH)
    search_batch(search, first + at, pp_min(PP_BATCH, count - at), positions + at);
}

typedef struct {
  pp_search search;
  const pp_array *out;
} search_job;

static void search_range(void *context, int64_t begin, int64_t end) {
  const search_job *job = context;
  const bool is_wide = pp_width(job->out->dtype) == 8;
  const int64_t piece = is_wide ? PIECE : PP_BATCH;
  pp_batch room;
  for (int64_t at = begin; at < end; at += piece) {
    const int64_t count = pp_min(piece, end - at);
    void *out = pp_array_at(job->out, at);
    pp_search_values(&job->search, at, count, is_wide ? out : room.integers);
    if (!is_wide)
      pp_caster(PP_INT64, job->out->dtype)(room.integers, count, out);
  }
}

pp_status pp_cpu_searchsorted(const pp_array *sorted, const pp_array *values,
                              pp_insertion_rule rule, const pp_search_segments *segments,
                              const pp_array *out, pp_error *error) {
  search_job job = {{sorted, values, rule, *segments}, out};
  pp_for_ranges(pp_threads_for(values->length, SEARCH_GRAIN), values->length, PIECE, search_range,
                &job);
  return PP_OK;
}
