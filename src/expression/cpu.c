#include "expression/cpu.h"

#include "array/cpu_convert.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "expression/arithmetic.h"
#include "expression/cpu_functions.h"
#include "expression/cpu_indices.h"
#include "expression/cpu_segments.h"
#include "expression/loops.h"
#include "expression/schedule.h"
#include "gather/cpu.h"
#include "os/threads.h"

PP_KERNELS_BY_WIDTH(pp_loop_kernels, loops, avx2)

// A frame holds the addresses of a schedule's places, and then its buffers.
enum { FRAME_BYTES = 32 << 10, LONGEST_BATCH = 512, FULL_GROUP = 64 };

// Threads take turns with it.
struct pp_large_frame {
  pp_mutex mutex;
  size_t bytes;
  _Alignas(PP_CACHE_LINE) char room[];
};

static size_t whole_lines(size_t bytes) {
  return (bytes + PP_CACHE_LINE - 1) / PP_CACHE_LINE * PP_CACHE_LINE;
}

static size_t table_bytes(const pp_schedule *schedule) {
  return whole_lines((size_t)schedule->place_count * sizeof(char *));
}

_Static_assert((int)PP_SPREAD_SLACK >= PP_GRANULE, "run_loop clears a granule after a batch");

static size_t buffer_bytes(int32_t width, int64_t batch) {
  return (size_t)(batch + PP_SPREAD_SLACK) * (size_t)width;
}

static size_t frame_bytes(const pp_schedule *schedule, int64_t batch) {
  return table_bytes(schedule) + buffer_bytes(schedule->buffer_widths, batch) +
         (size_t)schedule->buffer_count * PP_CACHE_LINE;
}

// The row that holds a position, or ends there, among a slot's segments.
typedef struct {
  int64_t position, row;
  int32_t slot;
} known_row;

// One thread's work on one range.
typedef struct {
  const pp_expression *expression;
  char *room;
  size_t room_bytes;
  char *out; // for the result's slot from the position `out_first` on, or null
  int64_t out_first;
  bool streams;
  pp_totals *totals; // or null. They take the result's place
  known_row rows[2]; // at the start of the latest span and at its end, which spare searches
} runner;

static inline char *element_in(const runner *r, int32_t slot, int64_t index) {
  const pp_program *program = r->expression->program;
  if (r->totals && slot == program->slot_count - 1)
    return NULL;
  if (r->out && slot == program->slot_count - 1)
    return r->out + (index - r->out_first) * pp_width(program->slots[slot].dtype);
  return pp_array_at(&r->expression->bindings[slot].array,
                     index * pp_stride_in(r->expression, slot));
}

static void round_toward(const pp_node *node, pp_dtype from, const int64_t *integers, int64_t count,
                         double *to) {
  for (int64_t i = 0; i < count; i++)
    to[i] = integers[i] >= 0 && integers[i] <= PP_MAX_EXACT_INTEGER
                ? (double)integers[i]
                : pp_round_integer_toward((uint64_t)integers[i], from == PP_INT64, node->direction);
}

static void find_comparands(const pp_node *node, const double *a, const float *b, int64_t count,
                            float *to) {
  for (int64_t i = 0; i < count; i++) // NOLINTNEXTLINE(*NullDereference): it has both operands
    to[i] = pp_comparand(a[i], b[i], node->direction);
}

static pp_span open_span(runner *r, int32_t slot, const pp_chain_input *batch) {
  const pp_bounds bounds = pp_bounds_in(r->expression, slot);
  if (r->rows[1].position == batch->first)
    r->rows[0] = r->rows[1];
  if (r->rows[0].position != batch->first || r->rows[0].slot != slot)
    r->rows[0] =
        (known_row){batch->first, pp_segment_holding(bounds, 0, bounds.count, batch->first), slot};
  return (pp_span){bounds, batch->first, batch->count, r->rows[0].row};
}

static void close_span(runner *r, const pp_span *span) {
  r->rows[1] = (known_row){span->first + span->count, pp_max(span->row, 0), r->rows[0].slot};
}

static const pp_array *array_of(const runner *r, const pp_node *node) {
  return &r->expression->bindings[node->slot].array;
}

// These two give false if they find an index that is out of range.

static bool gather(const runner *r, const pp_pass *pass, const pp_chain_input *batch) {
  const pp_program *program = r->expression->program;
  const pp_array *table = array_of(r, program->nodes + pass->node);
  const pp_index index = pp_index_of(program, batch->uniforms, program->nodes + pass->node);
  const int width = pp_width(pass->dtype);
  pp_gather_source source = {table->data, table->length, width, .base = (int64_t)-index.shift};
  if (pass->b != PP_NO_PLACE) {
    source.companion = batch->places[pass->b];
    source.companion_width = program->schedules->by_care[PP_LEAN].places[pass->b].width;
  }
  return pp_gather_kernels_for(width)->gather_words(&source, batch->places[pass->a],
                                                    program->nodes[index.node].dtype, batch->count,
                                                    batch->places[pass->to]) == batch->count;
}

static bool read_ranges(runner *r, const pp_pass *pass, const pp_chain_input *batch) {
  const pp_program *program = r->expression->program;
  const pp_range_node node =
      pp_range_node_of(program, batch->uniforms, program->nodes + pass->node);
  const pp_ranges ranges = {array_of(r, node.gather), array_of(r, node.starts), node.shift,
                            node.other ? array_of(r, node.other) : NULL, node.is_reversed};
  pp_span span = open_span(r, program->nodes[node.starts->operands[0]].slot, batch);
  if (!loops_kernels(pp_width(pass->dtype))->read_ranges(&span, &ranges, batch->places[pass->to]))
    return false;
  close_span(r, &span);
  return true;
}

// False if a check that it makes fails.
static bool run_loop(runner *r, const pp_pass *pass, const pp_chain_input *batch) {
  const pp_program *program = r->expression->program;
  const pp_node *node = program->nodes + pass->node;
  const int width = pp_width(pass->dtype);
  const pp_loop_kernels *loops = loops_kernels(width);
  const int64_t first = batch->first, count = batch->count;
  const void *a = pass->a == PP_NO_PLACE ? NULL : batch->places[pass->a];
  const void *b = pass->b == PP_NO_PLACE ? NULL : batch->places[pass->b];
  if (node->op == PP_STORE) {
    loops->store(a, count, element_in(r, node->slot, first),
                 pp_stride_in(r->expression, node->slot));
    return true;
  }
  void *to = batch->places[pass->to];
  if (count % PP_GRANULE != 0) // a chain computes with the rest, and subnormals could slow it
    loops->fill((pp_element){.u64 = 0}, PP_GRANULE, (char *)to + count * width);
  if (pass->node < program->uniform_count) {
    loops->fill(batch->uniforms[pass->node], count, to);
    return true;
  }
  const pp_node *segments = pp_segments_node(program, node);
  if (segments) {
    pp_span span = open_span(r, segments->slot, batch);
    loops->spread(&span, segments->op == PP_ROW, segments == node ? NULL : array_of(r, node), to);
    close_span(r, &span);
    return true;
  }
  switch (node->op) {
  case PP_LOAD:
    pp_gather_kernels_for(width)->column(element_in(r, node->slot, first),
                                         pp_stride_in(r->expression, node->slot), count, to);
    break;
  case PP_GATHER:
  case PP_SUBTRACT:
    return a ? gather(r, pass, batch) || pass->check == PP_NO_NODE : read_ranges(r, pass, batch);
  case PP_EQUAL:
  case PP_UNEQUAL:
  case PP_LESS:
  case PP_AT_MOST:
    pp_test_segments(r->expression, node->op, pp_segments_test_of(program, node), first, count, to);
    break;
  case PP_CONVERT:
    pp_caster(program->nodes[node->operands[0]].dtype, node->dtype)(a, count, to);
    break;
  case PP_ROUND_TOWARD:
    round_toward(node, program->nodes[node->operands[0]].dtype, a, count, to);
    break;
  case PP_COMPARAND:
    find_comparands(node, a, b, count, to);
    break;
  case PP_FLOOR_DIVIDE:
  case PP_MODULO:
    pp_division_kernel(node->op, node->dtype, !b)(a, b ? b : batch->uniforms + node->operands[1],
                                                  count, to);
    break;
  default:
    pp_math_kernel(node->op, node->dtype)(a, b, count, to);
  }
  return true;
}

// Gives a check that fails, or PP_NO_NODE. Only the careful schedule can leave out its stores.
static int32_t run_batch(runner *r, const pp_schedule *schedule, int64_t first, int64_t count,
                         bool stores) {
  char **places = (char **)r->room;
  const pp_chain_input batch = {places,   r->expression->uniforms, first, count, r->streams,
                                r->totals};
  for (const pp_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count;
       pass++) {
    if (pass->node == PP_NO_NODE) {
      const pp_step *failed = pp_chain_for(pass->dtype)(schedule->steps + pass->a, &batch);
      if (failed)
        return failed->node;
    } else if ((stores || pass->to != PP_NO_PLACE) && !run_loop(r, pass, &batch)) {
      return pass->check;
    }
  }
  return PP_NO_NODE;
}

// Gives the places their addresses for the position `first`, and says how long a batch may be.
static int64_t lay_out(const runner *r, const pp_schedule *schedule, int64_t first) {
  int64_t batch = schedule->buffer_count == 0 ? PP_MAX_LENGTH : LONGEST_BATCH;
  // A loop over segments is slow to start and to end.
  while (schedule->has_ranges && frame_bytes(schedule, 2 * batch) <= FRAME_BYTES * 3 / 4)
    batch *= 2;
  while (frame_bytes(schedule, batch) > r->room_bytes)
    batch -= batch > FULL_GROUP ? FULL_GROUP : PP_GRANULE;
  char **places = (char **)r->room, *buffer = r->room + table_bytes(schedule);
  for (int32_t nth = 0; nth < schedule->place_count; nth++) {
    const pp_place_of_values place = schedule->places[nth];
    if (place.slot == PP_BUFFER) {
      places[nth] = buffer;
      buffer += whole_lines(buffer_bytes(place.width, batch));
    } else {
      const uint64_t distance =
          place.distance < 0 ? 0 : r->expression->uniforms[place.distance].u64;
      places[nth] = element_in(r, place.slot, first + (int64_t)distance);
    }
  }
  return batch;
}

static void advance(const runner *r, const pp_schedule *schedule, int64_t count) {
  char **places = (char **)r->room;
  for (int32_t nth = 0; nth < schedule->place_count; nth++)
    if (schedule->places[nth].slot != PP_BUFFER && places[nth])
      places[nth] += count * schedule->places[nth].width;
}

// For a batch in which `failed` has failed. Nothing of it has been stored.
static PP_COLD int64_t locate_fault(runner *r, int64_t first, int64_t count, int32_t failed) {
  const pp_schedule *careful = r->expression->program->schedules->by_care + PP_CAREFUL;
  const int64_t batch = pp_min(lay_out(r, careful, first), LONGEST_BATCH);
  int64_t at = first;
  while (first + count - at > batch && run_batch(r, careful, at, batch, false) == PP_NO_NODE)
    at += batch;
  for (; at < first + count; at++) {
    const int32_t check = run_batch(r, careful, at, 1, false);
    if (check != PP_NO_NODE)
      return pp_fault_code(at, check);
  }
  return pp_fault_code(first, failed); // another thread has changed an array meanwhile
}

static int64_t run_schedule(runner *r, int care, int64_t begin, int64_t end) {
  const pp_schedule *schedule = r->expression->program->schedules->by_care + care;
  for (int64_t batch = begin < end ? lay_out(r, schedule, begin) : 0; begin < end; begin += batch) {
    const int64_t count = pp_min(batch, end - begin);
    const int32_t failed = run_batch(r, schedule, begin, count, true);
    if (failed != PP_NO_NODE)
      return locate_fault(r, begin, count, failed);
    advance(r, schedule, count);
  }
  return PP_ALL_VALID;
}

static int64_t run_range(const pp_evaluation *evaluation, runner *r, int64_t begin, int64_t end) {
  _Alignas(PP_CACHE_LINE) char frame[FRAME_BYTES];
  struct pp_large_frame *large = evaluation->large_frame;
  r->room = large ? large->room : frame;
  r->room_bytes = large ? large->bytes : sizeof frame;
  // The lean part starts at a whole group, which keeps it aligned.
  const int64_t unsafe = pp_max(evaluation->safe.begin - begin, 0);
  const int64_t lean_begin = pp_min(begin + pp_divide_up(unsafe, FULL_GROUP) * FULL_GROUP, end);
  const int64_t safe = pp_max(pp_min(evaluation->safe.end, end) - lean_begin, 0);
  const int64_t lean_end = lean_begin + safe / PP_GRANULE * PP_GRANULE;
  if (large)
    pp_lock(&large->mutex);
  int64_t fault = run_schedule(r, PP_CAREFUL, begin, lean_begin);
  if (fault == PP_ALL_VALID)
    fault = run_schedule(r, PP_LEAN, lean_begin, lean_end);
  if (fault == PP_ALL_VALID)
    fault = run_schedule(r, PP_CAREFUL, lean_end, end);
  if (large)
    pp_unlock(&large->mutex);
  r->room = NULL;
  return fault;
}

int64_t pp_evaluate_range(const pp_evaluation *evaluation, int64_t first, int64_t count,
                          void *out) {
  runner r = {evaluation->expression, .out = out, .out_first = first};
  return run_range(evaluation, &r, first, first + count);
}

bool pp_add_up_range(const pp_evaluation *evaluation, int64_t first, int64_t count,
                     pp_totals *totals) {
  if (!evaluation->can_add_up || first < evaluation->safe.begin ||
      first + count > evaluation->safe.end)
    return false;
  *totals = (pp_totals){.first = first};
  runner r = {evaluation->expression, .totals = totals};
  return run_range(evaluation, &r, first, first + count) == PP_ALL_VALID;
}

static bool ends_with_write(const pp_schedule *schedule) {
  return schedule->step_count > 0 &&
         schedule->steps[schedule->step_count - 1].code == PP_STEP_CODE(PP_STEP_WRITE, PP_LAST);
}

pp_status pp_start_evaluation(pp_evaluation *evaluation, const pp_expression *expression,
                              pp_error *error) {
  const pp_schedule *lean = expression->program->schedules->by_care + PP_LEAN;
  const pp_schedule *careful = expression->program->schedules->by_care + PP_CAREFUL;
  // A loop costs about as much as moving 16 bytes, and a step as one.
  const int64_t cost = 16 * (int64_t)lean->pass_count + lean->step_count + 1;
  *evaluation = (pp_evaluation){.expression = expression,
                                .grain = 2 * (int64_t)PP_GRAIN_BYTES / cost + 1,
                                .safe = pp_find_safe_range(expression),
                                .can_add_up = ends_with_write(lean) &&
                                              frame_bytes(lean, FULL_GROUP) <= FRAME_BYTES};
  if (frame_bytes(lean, PP_GRANULE) <= FRAME_BYTES &&
      frame_bytes(careful, PP_GRANULE) <= FRAME_BYTES)
    return PP_OK;
  const size_t bytes = (size_t)pp_max((int64_t)frame_bytes(lean, FULL_GROUP),
                                      (int64_t)frame_bytes(careful, FULL_GROUP));
  void *block;
  PP_TRY(pp_allocate(sizeof(struct pp_large_frame) + bytes, &block, error));
  evaluation->large_frame = block;
  evaluation->large_frame->mutex = (pp_mutex)PP_MUTEX_INIT;
  evaluation->large_frame->bytes = bytes;
  evaluation->grain = PP_MAX_LENGTH;
  return PP_OK;
}

void pp_end_evaluation(const pp_evaluation *evaluation) {
  if (evaluation->large_frame)
    pp_release(evaluation->large_frame);
}

typedef struct {
  pp_evaluation evaluation;
  bool streams;
  _Atomic int64_t fault;
} job;

static void evaluate_part(void *context, int64_t begin, int64_t end) {
  job *all = context;
  runner r = {all->evaluation.expression, .streams = all->streams};
  pp_note_invalid(&all->fault, run_range(&all->evaluation, &r, begin, end));
}

// Only results that are large, and that the program has not just read. Among stores to buffers,
// those that go around the cache are slow.
static bool is_worth_streaming(const pp_expression *expression) {
  const pp_program *program = expression->program;
  const int32_t first_result = program->slot_count - program->result_count;
  size_t bytes = 0;
  for (int32_t result = first_result; result < program->slot_count; result++)
    bytes += pp_array_bytes(&expression->bindings[result].array);
  for (int32_t slot = 0; slot < first_result && bytes >= PP_STREAMED_BYTES; slot++)
    if (program->slots[slot].is_written ||
        expression->bindings[slot].array.data == expression->bindings[first_result].array.data)
      return false;
  return bytes >= PP_STREAMED_BYTES && program->schedules->by_care[PP_LEAN].buffer_count == 0;
}

pp_status pp_cpu_evaluate(const pp_expression *expression, int64_t *invalid, pp_error *error) {
  job all = {.streams = is_worth_streaming(expression), .fault = PP_ALL_VALID};
  PP_TRY(pp_start_evaluation(&all.evaluation, expression, error));
  if (expression->length <= PP_CHUNK)
    evaluate_part(&all, 0, expression->length);
  else
    pp_for_elements(expression->length, all.evaluation.grain, evaluate_part, &all);
  pp_end_evaluation(&all.evaluation);
  *invalid = all.fault;
  return PP_OK;
}
