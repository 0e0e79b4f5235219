// The notes hold the number of marks before each chunk and after the last, and then the bitmap.
// So each chunk knows where its results go, and the source is read only once.
#include "select/cpu.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "expression/cpu.h"

PP_KERNELS_BY_WIDTH(pp_select_kernels, select, avx512)

typedef struct {
  const pp_marks *marks;
  int64_t length;
  int64_t *marks_before;
  uint32_t *words;
  const pp_array *values, *out;
  int base;
} selection;

static int64_t chunks_of(const pp_marks *marks) {
  return pp_divide_up(marks->source->length, PP_CHUNK);
}

static selection open_notes(const pp_marks *marks, const pp_array *out) {
  int64_t *notes = marks->notes->data;
  return (selection){.marks = marks,
                     .length = marks->source->length,
                     .marks_before = notes,
                     .words = (uint32_t *)(notes + chunks_of(marks) + 1),
                     .out = out};
}

static void for_chunks(selection *job, int64_t bytes, pp_range_task task) {
  pp_for_ranges(pp_threads_for(bytes, PP_GRAIN_BYTES), chunks_of(job->marks), 1, task, job);
}

static void mark_chunks(void *context, int64_t begin, int64_t end) {
  const selection *job = context;
  const pp_array *source = job->marks->source;
  const pp_select_kernels *kernels = select_kernels(pp_width(source->dtype));
  for (int64_t chunk = begin; chunk < end; chunk++) {
    int64_t first = chunk * PP_CHUNK, length = pp_min(PP_CHUNK, job->length - first);
    const void *a = pp_array_at(source, first);
    uint32_t *words = job->words + first / PP_MARKS_PER_WORD;
    job->marks_before[chunk + 1] =
        job->marks->rule == PP_MARK_NONZERO
            ? kernels->mark_nonzero(a, length, source->dtype, words)
            : kernels->mark_run_starts(a, length, source->dtype, chunk == 0, words);
  }
}

pp_status pp_cpu_mark(const pp_array *source, pp_marks *marks, pp_error *error) {
  int64_t chunks = chunks_of(marks), bitmap_length = pp_divide_up(source->length, 64);
  pp_array notes = {.length = chunks + 1 + bitmap_length,
                    .dtype = PP_INT64,
                    .device = PP_CPU,
                    .ownership = PP_OWNED};
  PP_TRY(pp_allocate(pp_array_bytes(&notes), &notes.data, error));
  *marks->notes = notes;
  selection job = open_notes(marks, NULL);
  for_chunks(&job, (int64_t)pp_array_bytes(source), mark_chunks);
  job.marks_before[0] = 0;
  for (int64_t chunk = 0; chunk < chunks; chunk++)
    job.marks_before[chunk + 1] += job.marks_before[chunk];
  marks->count = job.marks_before[chunks];
  return PP_OK;
}

static pp_bitmap bitmap_of(const selection *job, int64_t chunk) {
  int64_t first = chunk * PP_CHUNK;
  return (pp_bitmap){job->words + first / PP_MARKS_PER_WORD, pp_min(PP_CHUNK, job->length - first),
                     job->marks_before[chunk + 1] - job->marks_before[chunk]};
}

static void *results_of(const selection *job, int64_t chunk) {
  return pp_array_at(job->out, job->marks_before[chunk]);
}

static void write_values(void *context, int64_t begin, int64_t end) {
  const selection *job = context;
  const pp_select_kernels *kernels = select_kernels(pp_width(job->out->dtype));
  for (int64_t chunk = begin; chunk < end; chunk++)
    kernels->values(bitmap_of(job, chunk), pp_array_at(job->values, chunk * PP_CHUNK),
                    results_of(job, chunk));
}

pp_status pp_cpu_marked_values(const pp_marks *marks, const pp_array *values, const pp_array *out,
                               pp_error *error) {
  selection job = open_notes(marks, out);
  job.values = values;
  for_chunks(&job, (int64_t)pp_array_bytes(values), write_values);
  return PP_OK;
}

static void write_positions(void *context, int64_t begin, int64_t end) {
  const selection *job = context;
  const pp_select_kernels *kernels = select_kernels(pp_width(job->out->dtype));
  for (int64_t chunk = begin; chunk < end; chunk++)
    kernels->positions(bitmap_of(job, chunk), chunk * PP_CHUNK + job->base, results_of(job, chunk));
}

pp_status pp_cpu_marked_positions(const pp_marks *marks, int base, const pp_array *out,
                                  pp_error *error) {
  selection job = open_notes(marks, out);
  job.base = base;
  for_chunks(&job, job.length + (int64_t)pp_array_bytes(out), write_positions);
  return PP_OK;
}

// The first mark in a later chunk, or the end.
static int64_t mark_after(const selection *job, int64_t chunk) {
  if (job->marks_before[chunk + 1] == job->marks->count)
    return job->length;
  int64_t word = (chunk + 1) * (PP_CHUNK / PP_MARKS_PER_WORD);
  while (job->words[word] == 0)
    word++;
  return word * PP_MARKS_PER_WORD + __builtin_ctz(job->words[word]);
}

static void write_distances(void *context, int64_t begin, int64_t end) {
  const selection *job = context;
  const pp_select_kernels *kernels = select_kernels(sizeof(int64_t));
  for (int64_t chunk = begin; chunk < end; chunk++) {
    pp_bitmap marks = bitmap_of(job, chunk);
    if (marks.count > 0)
      kernels->distances(marks, mark_after(job, chunk) - chunk * PP_CHUNK, results_of(job, chunk));
  }
}

pp_status pp_cpu_marked_distances(const pp_marks *marks, const pp_array *out, pp_error *error) {
  selection job = open_notes(marks, out);
  for_chunks(&job, job.length + (int64_t)pp_array_bytes(out), write_distances);
  return PP_OK;
}

// On one thread, the mask is read just once. Its tail is marked first: if that has enough marks,
// its results will cover what the head's vectors spoil. False if it has not.
static bool select_in_one_pass(const pp_array *values, const pp_array *mask, const pp_array *out,
                               int64_t *count) {
  enum { PAIR = 2 * PP_MARKS_PER_WORD, TAIL = 8 * PAIR };
  const pp_select_kernels *kernels = select_kernels(pp_width(out->dtype));
  const int64_t head = pp_divide_up(pp_max(mask->length - TAIL, 0), PAIR) * PAIR;
  uint32_t words[TAIL / PP_MARKS_PER_WORD];
  pp_bitmap tail = {words, mask->length - head, 0};
  tail.count =
      select_kernels(1)->mark_nonzero(pp_array_at(mask, head), tail.length, PP_BOOL, words);
  if (head > 0 && tail.count < PP_MARKS_PER_WORD)
    return false;
  const int64_t before = kernels->masked_values(mask->data, values->data, head, out->data);
  kernels->values(tail, pp_array_at(values, head), pp_array_at(out, before));
  *count = before + tail.count;
  return true;
}

pp_status pp_cpu_select_uncounted(const pp_array *values, const pp_array *mask, const pp_array *out,
                                  int64_t *count, pp_error *error) {
  const bool is_alone = mask->length <= PP_CHUNK ||
                        pp_threads_for((int64_t)pp_array_bytes(values), PP_GRAIN_BYTES) == 1;
  if (mask->length > 0 && is_alone && select_in_one_pass(values, mask, out, count))
    return PP_OK;
  pp_array notes = {0};
  pp_marks marks = {.rule = PP_MARK_NONZERO, .source = mask, .notes = &notes};
  PP_TRY(pp_cpu_mark(mask, &marks, error));
  *count = marks.count;
  pp_status status = pp_cpu_marked_values(&marks, values, out, error);
  pp_release(notes.data);
  return status;
}

typedef struct {
  const pp_array *a;
  const pp_evaluation *evaluation; // null unless `a` is only the shape of a lazy array
  int64_t start, stretch;          // where the threads begin, and what each takes at once
  _Atomic int64_t found, fault;
} search;

enum { LAZY_BATCH = 2048 };

// Ends once any thread has found a nonzero element or a fault before the place that it has come to.
static void search_range(search *job, int64_t begin, int64_t end) {
  const pp_select_kernels *kernels = select_kernels(pp_width(job->a->dtype));
  const int64_t batch = job->evaluation ? LAZY_BATCH : PP_CHUNK;
  _Alignas(PP_CACHE_LINE) pp_element room[LAZY_BATCH];
  for (int64_t at = begin; at < end && at < job->found && at < job->fault / PP_MOST_NODES;
       at += batch) {
    int64_t count = pp_min(batch, end - at);
    // A fault leaves a part of the results, so those before it are computed again.
    for (int64_t fault;
         job->evaluation && count > 0 &&
         (fault = pp_evaluate_range(job->evaluation, at, count, room)) != PP_ALL_VALID;) {
      pp_note_invalid(&job->fault, fault);
      count = fault / PP_MOST_NODES - at;
    }
    const void *elements = job->evaluation ? room : pp_array_at(job->a, at);
    const int64_t zeros = kernels->first_nonzero(elements, count, job->a->dtype);
    if (zeros < count)
      pp_note_invalid(&job->found, at + zeros);
  }
}

static void search_stretch(void *context, int64_t nth) {
  search *job = context;
  const int64_t begin = job->start + nth * job->stretch;
  search_range(job, begin, pp_min(begin + job->stretch, job->a->length));
}

// Stretches are taken in ascending order, as pp_for_ranges would search far beyond an early answer.
static void search_rest(search *job, int64_t grain) {
  enum { STRETCHES_PER_THREAD = 16 };
  const int64_t rest = job->a->length - job->start, chunks = pp_divide_up(rest, PP_CHUNK);
  const int threads = pp_threads_for(rest, grain);
  job->stretch = pp_max(1, chunks / threads / STRETCHES_PER_THREAD) * PP_CHUNK;
  pp_pool_run(threads, pp_divide_up(rest, job->stretch), search_stretch, job);
}

pp_status pp_cpu_first_nonzero(pp_sequence *a, int64_t *index, pp_error *error) {
  pp_evaluation evaluation = {.grain = PP_GRAIN_BYTES / pp_width(a->array->dtype)};
  if (a->expression)
    PP_TRY(pp_start_evaluation(&evaluation, a->expression, error));
  search job = {a->array, a->expression ? &evaluation : NULL, 0, 0, PP_ALL_VALID, PP_ALL_VALID};
  // An early answer wakes no thread.
  job.start = pp_min(a->array->length / 2, evaluation.grain) / PP_CHUNK * PP_CHUNK;
  search_range(&job, 0, job.start);
  if (job.found == PP_ALL_VALID && job.fault == PP_ALL_VALID)
    search_rest(&job, evaluation.grain);
  pp_end_evaluation(&evaluation);
  *index = job.found;
  a->fault = job.fault;
  return PP_OK;
}
