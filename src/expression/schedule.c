// Takes the nodes in their order, and adds each to the open chain if it can. Any other gets a pass,
// which goes before that chain unless it needs one of its values.
#include "expression/schedule.h"

#include "expression/cpu_indices.h"
#include "expression/cpu_segments.h"
#include "expression/scratch.h"

// A chain reuses no buffer, so this bounds how many it takes.
enum { LONGEST_CHAIN = 32 };

// What one node can add at most.
enum { STEPS_PER_NODE = 10, PASSES_PER_NODE = 4, PLACES_PER_NODE = 3 };

typedef struct {
  int32_t uses; // that are still to come
  int32_t place;
  int32_t chain;        // the first step of the one that wrote it there, or -1
  bool needs_own_place; // for a step or a loop that cannot widen it
  bool is_left_to_loop; // a check
} usage;

typedef struct {
  const pp_program *program;
  bool is_lean, is_lazy;
  pp_schedule *result;
  pp_pass *passes;
  pp_step *steps;
  pp_place_of_values *places;
  usage *usages;
  // Free buffers, from `first_free` on. Those from `first_recent` on may be in use by the open
  // chain.
  int32_t *free_buffers, first_free, first_recent, free_end;
  int32_t store_count;
  int32_t last_value; // the node before the one store, if it can be computed straight into that
  struct {
    int32_t first_step;
    pp_dtype dtype;  // bool while it has worked only on flags
    int32_t held[2]; // the nodes in the accumulators: of values, and of flags
    bool has_check;
  } chain;
} scheduler;

static bool goes_by_segments(const pp_program *program, const pp_node *node) {
  return pp_segments_node(program, node) || pp_segments_test_of(program, node).segments;
}

static const pp_node *node_at(const scheduler *s, int32_t node) {
  return s->program->nodes + node;
}

static bool is_uniform(const scheduler *s, int32_t node) {
  return node < s->program->uniform_count;
}

static bool is_at_a_distance(const scheduler *s, const pp_node *node) {
  return s->is_lean && node->op == PP_GATHER && node_at(s, node->operands[0])->op == PP_POSITION;
}

static pp_range_node range_of(const scheduler *s, const pp_node *node) {
  return s->is_lean ? pp_range_node_of(s->program, NULL, node) : (pp_range_node){.gather = NULL};
}

// The check that a node's loop makes, as it looks at each index anyway; or PP_NO_NODE.
static int32_t own_check(const scheduler *s, const pp_node *node) {
  const pp_node *range = range_of(s, node).gather, *gather = range ? range : node;
  if (!s->is_lean || !pp_follows_own_check(s->program, gather) ||
      pp_is_dormant(s->program, gather - 1))
    return PP_NO_NODE;
  return (int32_t)(gather - 1 - s->program->nodes);
}

// The nodes whose values a node's step or loop reads.
static void find_operands(const scheduler *s, int32_t at, int32_t operands[PP_MOST_OPERANDS]) {
  const pp_node *node = node_at(s, at);
  const bool needs_none =
      is_at_a_distance(s, node) || goes_by_segments(s->program, node) || range_of(s, node).gather;
  const int count = needs_none ? 0 : node->op == PP_CHECK ? 2 : PP_MOST_OPERANDS;
  for (int nth = 0; nth < PP_MOST_OPERANDS; nth++)
    operands[nth] = nth < count ? node->operands[nth] : PP_NO_NODE;
  if (node->op == PP_GATHER && !needs_none)
    operands[0] = pp_index_of(s->program, NULL, node).node;
}

// A conversion that is left to each step that reads it.
static bool is_widened(const scheduler *s, int32_t at) {
  const pp_node *node = node_at(s, at);
  return node->op == PP_CONVERT && !s->usages[at].needs_own_place &&
         pp_narrow_dtype(node->dtype) != PP_BOOL &&
         pp_narrow_dtype(node->dtype) == node_at(s, node->operands[0])->dtype;
}

static int32_t add_place(scheduler *s, int32_t slot, int32_t distance) {
  s->places[s->result->place_count] = (pp_place_of_values){
      slot, distance, slot == PP_BUFFER ? 0 : pp_width(s->program->slots[slot].dtype)};
  return s->result->place_count++;
}

static int32_t take_buffer(scheduler *s, pp_dtype dtype) {
  const bool is_new = s->first_free == s->first_recent;
  const int32_t place =
      is_new ? add_place(s, PP_BUFFER, PP_NO_NODE) : s->free_buffers[s->first_free++];
  const int32_t growth = (int32_t)pp_max(pp_width(dtype) - s->places[place].width, 0);
  s->places[place].width += growth;
  s->result->buffer_widths += growth;
  s->result->buffer_count += is_new;
  return place;
}

static void free_place(scheduler *s, int32_t place) {
  if (place != PP_NO_PLACE && s->places[place].slot == PP_BUFFER)
    s->free_buffers[s->free_end++] = place;
}

static void end_use(scheduler *s, int32_t node) {
  while (node != PP_NO_NODE && !is_uniform(s, node) && --s->usages[node].uses == 0) {
    free_place(s, s->usages[node].place);
    node = is_widened(s, node) ? node_at(s, node)->operands[0] : PP_NO_NODE;
  }
}

static void add_step(scheduler *s, int op, int modifiers, int32_t operand) {
  s->steps[s->result->step_count++] =
      (pp_step){PP_STEP_CODE(op, modifiers), operand, {PP_NO_NODE}, false};
}

static void add_pass(scheduler *s, pp_pass pass) {
  s->passes[s->result->pass_count++] = pass;
}

static void settle(scheduler *s, int32_t node, int32_t place, int32_t chain) {
  s->usages[node].place = place;
  s->usages[node].chain = chain;
}

// Saves what an accumulator holds, if that is needed again and is nowhere else.
static void save(scheduler *s, bool on_flags) {
  const int32_t node = s->chain.held[on_flags];
  if (node == PP_NO_NODE || s->usages[node].uses == 0 || s->usages[node].place != PP_NO_PLACE ||
      is_widened(s, node))
    return;
  settle(s, node, take_buffer(s, node_at(s, node)->dtype), s->chain.first_step);
  add_step(s, PP_STORE, on_flags * PP_ON_FLAGS, s->usages[node].place);
}

static bool reads_array(const scheduler *s, const pp_step *step) {
  const int op = step->code / PP_MODIFIERS, modifiers = step->code % PP_MODIFIERS;
  const bool has_operand = op == PP_LOAD || (op >= PP_ADD && op <= PP_SHIFT) ||
                           (op >= PP_EQUAL && op <= PP_SELECT) || op == PP_STEP_ADD_PRODUCT ||
                           op == PP_STEP_ADD_MULTIPLE;
  return has_operand && (modifiers & ~PP_REVERSED) == 0 &&
         s->places[step->operand].slot != PP_BUFFER;
}

// Where one step's code reads several arrays in turn, the CPU's own prefetcher can be misled, and
// the chain take three times as long. Elsewhere it does better alone.
static void plan_prefetches(scheduler *s) {
  pp_step *first = s->steps + s->chain.first_step + 1, *end = s->steps + s->result->step_count;
  for (pp_step *one = first; one < end; one++)
    for (const pp_step *other = first; other < end && reads_array(s, one); other++)
      one->prefetches |= other->code == one->code && reads_array(s, other) &&
                         s->places[other->operand].slot != s->places[one->operand].slot;
}

static void close_chain(scheduler *s) {
  if (s->result->step_count > s->chain.first_step) {
    save(s, false);
    save(s, true);
    plan_prefetches(s);
    int32_t *last = &s->steps[s->result->step_count - 1].code;
    if (*last == PP_STEP_CODE(PP_STEP_WRITE, 0) || *last == PP_STEP_CODE(PP_STEP_WRITE_BOOLS, 0))
      *last += PP_LAST;
    else
      add_step(s, PP_STEP_END, 0, 0);
    add_pass(s, (pp_pass){PP_NO_NODE, s->chain.dtype == PP_BOOL ? PP_INT32 : s->chain.dtype,
                          s->chain.first_step, PP_NO_PLACE, PP_NO_PLACE, PP_NO_NODE});
  }
  s->chain.first_step = s->result->step_count;
  s->chain.dtype = PP_BOOL;
  s->chain.held[false] = s->chain.held[true] = PP_NO_NODE;
  s->chain.has_check = false;
  s->first_recent = s->free_end;
}

// Makes sure of a chain that can compute in the dtype.
static void open_chain(scheduler *s, pp_dtype dtype) {
  if ((dtype != PP_BOOL && s->chain.dtype != PP_BOOL && dtype != s->chain.dtype) ||
      s->result->step_count - s->chain.first_step >= LONGEST_CHAIN)
    close_chain(s);
  if (dtype != PP_BOOL)
    s->chain.dtype = dtype;
}

// A step whose operand is a node that has a place, or is uniform.
static void add_step_on(scheduler *s, int op, int modifiers, int32_t node) {
  if (is_uniform(s, node))
    add_step(s, op, modifiers + PP_UNIFORM, node);
  else if (is_widened(s, node))
    add_step(s, op, modifiers + PP_NARROW, s->usages[node_at(s, node)->operands[0]].place);
  else
    add_step(s, op, modifiers, s->usages[node].place);
}

// Brings a node into its accumulator.
static void hold(scheduler *s, int32_t node) {
  const bool on_flags = node_at(s, node)->dtype == PP_BOOL;
  if (s->chain.held[on_flags] == node)
    return;
  save(s, on_flags);
  add_step_on(s, PP_LOAD, on_flags * PP_ON_FLAGS, node);
  s->chain.held[on_flags] = is_uniform(s, node) ? PP_NO_NODE : node;
}

static bool is_chain_operation(const scheduler *s, const pp_node *node) {
  return node->op == PP_CHECK || (node->op >= PP_ADD && node->op <= PP_SELECT &&
                                  !goes_by_segments(s->program, node) && !range_of(s, node).gather);
}

static void chain_operation(scheduler *s, int32_t at) {
  const pp_node *node = node_at(s, at);
  const pp_dtype from = node_at(s, node->operands[0])->dtype;
  const bool on_flags = from == PP_BOOL, gives_flags = node->dtype == PP_BOOL;
  open_chain(s, from);
  const bool swaps =
      node->operands[1] != PP_NO_NODE && s->chain.held[on_flags] != node->operands[0] &&
      (s->chain.held[on_flags] == node->operands[1] || is_uniform(s, node->operands[0]));
  const int32_t first = node->operands[swaps], other = node->operands[!swaps];
  const bool squares = node->op == PP_MULTIPLY && first == other;
  if (node->op == PP_SELECT) {
    hold(s, node->operands[2]);
    end_use(s, node->operands[2]);
  }
  hold(s, first);
  if (first == other && !squares)
    save(s, on_flags);
  end_use(s, first);
  end_use(s, other);
  if (node->op != PP_CHECK)
    save(s, gives_flags);
  if (other == PP_NO_NODE || squares)
    add_step(s, squares ? PP_STEP_SQUARE : (int)node->op, 0, 0);
  else
    add_step_on(s, (int)node->op,
                on_flags * PP_ON_FLAGS + (swaps && !pp_is_symmetric(node->op)) * PP_REVERSED,
                other);
  s->steps[s->result->step_count - 1].node = at;
  if (node->op == PP_CHECK)
    s->chain.has_check = true;
  else
    s->chain.held[gives_flags] = at;
}

// Makes one step of a product and the sum that follows it, if the other term is in the accumulator.
// That spares a store and a load.
static bool chain_product(scheduler *s, int32_t at) {
  const pp_node *product = node_at(s, at), *sum = product + 1; // a check or a store comes last
  const int32_t held = s->chain.held[false];
  if (product->op != PP_MULTIPLY || !pp_is_float(product->dtype) || s->usages[at].uses != 1 ||
      s->usages[at + 1].uses == 0 || (sum->op != PP_ADD && sum->op != PP_SUBTRACT) ||
      sum->operands[0] != held || sum->operands[1] != at)
    return false;
  const bool swaps = is_uniform(s, product->operands[0]);
  const int32_t a = product->operands[swaps], b = product->operands[!swaps];
  if (a == held || b == held || s->result->step_count - s->chain.first_step >= LONGEST_CHAIN)
    return false;
  end_use(s, held);
  save(s, false);
  add_step(s, is_uniform(s, b) ? PP_STEP_ADD_MULTIPLE : PP_STEP_ADD_PRODUCT,
           sum->op == PP_SUBTRACT ? PP_SUBTRACTS : 0, s->usages[a].place);
  s->steps[s->result->step_count - 1].factor = is_uniform(s, b) ? b : s->usages[b].place;
  end_use(s, a);
  end_use(s, b);
  s->chain.held[false] = at + 1;
  return true;
}

// Whether a load or a store can use its array as a place.
static bool is_in_reach(const scheduler *s, const pp_node *node) {
  return s->is_lean && !s->program->slots[node->slot].is_strided;
}

// Where a node that is not left in an accumulator goes.
static int32_t destination(scheduler *s, int32_t node) {
  if (node != s->last_value)
    return take_buffer(s, node_at(s, node)->dtype);
  return add_place(s, node_at(s, s->program->node_count - 1)->slot, PP_NO_NODE);
}

static void chain_bools(scheduler *s, int32_t at) {
  const int32_t operand = node_at(s, at)->operands[0];
  if (at == s->last_value && s->chain.has_check)
    close_chain(s);
  open_chain(s, PP_BOOL);
  if (node_at(s, at)->dtype == PP_BOOL) {
    save(s, true);
    add_step_on(s, PP_STEP_READ_BOOLS, 0, operand);
    s->chain.held[true] = at;
  } else {
    hold(s, operand);
    settle(s, at, destination(s, at), s->chain.first_step);
    add_step_on(s, PP_STEP_WRITE_BOOLS, 0, at);
  }
  end_use(s, operand);
}

static void chain_position(scheduler *s, int32_t at) {
  open_chain(s, PP_INT64);
  hold(s, node_at(s, at)->operands[0]);
  add_step(s, PP_STEP_ADD_POSITION, 0, 0);
  s->chain.held[false] = at;
}

static bool is_of_open_chain(const scheduler *s, int32_t node) {
  return node != PP_NO_NODE && !is_uniform(s, node) &&
         (s->usages[node].place == PP_NO_PLACE || s->usages[node].chain == s->chain.first_step);
}

// Whether passes are to go before the open chain. The buffers that they free wait for its end.
static bool is_worth_keeping_open(const scheduler *s) {
  return s->result->step_count > s->chain.first_step &&
         s->free_end - s->first_recent < LONGEST_CHAIN;
}

static void add_loop(scheduler *s, int32_t at) {
  const pp_node *node = node_at(s, at);
  int32_t operands[PP_MOST_OPERANDS];
  find_operands(s, at, operands);
  if (node->op == PP_STORE || at == s->last_value || is_of_open_chain(s, operands[0]) ||
      is_of_open_chain(s, operands[1]) || !is_worth_keeping_open(s))
    close_chain(s);
  int32_t places[2] = {PP_NO_PLACE, PP_NO_PLACE};
  for (int nth = 0; nth < 2 && operands[nth] != PP_NO_NODE; nth++) {
    const int32_t operand = operands[nth];
    const pp_dtype dtype = node_at(s, operand)->dtype;
    if (!is_uniform(s, operand)) {
      places[nth] = s->usages[operand].place;
    } else if (nth == 0 || (node->op != PP_FLOOR_DIVIDE && node->op != PP_MODULO)) {
      places[nth] = take_buffer(s, dtype);
      add_pass(s, (pp_pass){operand, dtype, PP_NO_PLACE, PP_NO_PLACE, places[nth], PP_NO_NODE});
      free_place(s, places[nth]);
    }
  }
  settle(s, at, node->op == PP_STORE ? PP_NO_PLACE : destination(s, at), -1);
  add_pass(
      s, (pp_pass){at, node->dtype, places[0], places[1], s->usages[at].place, own_check(s, node)});
  s->result->has_ranges |= range_of(s, node).gather != NULL;
  end_use(s, operands[0]);
  end_use(s, operands[1]);
}

static void add_store(scheduler *s, int32_t at) {
  const pp_node *node = node_at(s, at);
  const int32_t value = node->operands[0];
  const int32_t place = s->usages[value].place;
  if (value == s->last_value && place != PP_NO_PLACE && s->places[place].slot != PP_BUFFER)
    return;
  if (!is_in_reach(s, node) || !pp_has_chains(node->dtype)) {
    add_loop(s, at);
    return;
  }
  if (s->chain.has_check) // so that a batch with a fault has stored nothing
    close_chain(s);
  open_chain(s, node->dtype);
  hold(s, value);
  end_use(s, value);
  add_step(s, PP_STEP_WRITE, 0, add_place(s, node->slot, PP_NO_NODE));
}

// With several stores, one may overwrite the elements that another is to copy.
static bool is_read_in_place(const scheduler *s, int32_t at) {
  const pp_node *node = node_at(s, at);
  if (node->op != PP_LOAD || !is_in_reach(s, node))
    return false;
  for (int32_t nth = 1; s->store_count > 1 && nth <= s->store_count; nth++)
    if (node_at(s, s->program->node_count - nth)->operands[0] == at)
      return false;
  return true;
}

static void add_node(scheduler *s, int32_t at) {
  const pp_node *node = node_at(s, at);
  if (is_widened(s, at))
    return;
  if (is_read_in_place(s, at))
    settle(s, at, add_place(s, node->slot, PP_NO_NODE), -1);
  else if (is_at_a_distance(s, node))
    settle(s, at, add_place(s, node->slot, node_at(s, node->operands[0])->operands[0]), -1);
  else if (node->op == PP_POSITION)
    chain_position(s, at);
  else if (node->op == PP_STORE)
    add_store(s, at);
  else if (is_chain_operation(s, node))
    chain_operation(s, at);
  else if (node->op == PP_CONVERT &&
           (node->dtype == PP_BOOL || node_at(s, node->operands[0])->dtype == PP_BOOL))
    chain_bools(s, at);
  else
    add_loop(s, at);
}

// A loop that checks as it writes could spoil an input that the fault's message needs. But a lazy
// array's result is never one of its inputs.
static bool can_go_to_result(const scheduler *s, int32_t at) {
  const pp_node *node = node_at(s, at);
  return !pp_segments_node(s->program, node) && !range_of(s, node).gather &&
         !is_read_in_place(s, at) && !is_at_a_distance(s, node) &&
         (s->is_lazy || own_check(s, node) == PP_NO_NODE);
}

// A check or a store that is to be made counts as used once.
static void count_uses(scheduler *s) {
  const pp_program *program = s->program;
  int32_t last_needed = PP_NO_NODE;
  for (int32_t at = 0; at < program->node_count; at++)
    s->usages[at] = (usage){0, PP_NO_PLACE, -1, false, false};
  for (int32_t at = program->node_count - 1; at >= program->uniform_count; at--) {
    const pp_node *node = node_at(s, at);
    s->store_count += node->op == PP_STORE;
    s->usages[at].uses += node->op == PP_STORE ||
                          (node->op == PP_CHECK && !(s->is_lean && pp_is_dormant(program, node)) &&
                           !s->usages[at].is_left_to_loop);
    if (s->usages[at].uses == 0)
      continue;
    if (last_needed == PP_NO_NODE && node->op != PP_STORE)
      last_needed = at;
    const int32_t check = own_check(s, node);
    if (check != PP_NO_NODE)
      s->usages[check].is_left_to_loop = true;
    int32_t operands[PP_MOST_OPERANDS];
    find_operands(s, at, operands);
    for (int nth = 0; nth < PP_MOST_OPERANDS && operands[nth] != PP_NO_NODE; nth++) {
      s->usages[operands[nth]].uses++;
      s->usages[operands[nth]].needs_own_place |= !pp_takes_narrow(node->op);
    }
  }
  if (s->store_count != 1)
    return;
  const pp_node *store = node_at(s, program->node_count - 1);
  if (store->operands[0] == last_needed && is_in_reach(s, store) &&
      can_go_to_result(s, last_needed))
    s->last_value = last_needed;
}

// Gives each gather another of the arrays that are read in place.
static void pick_companions(scheduler *s) {
  const int32_t first_result = s->program->slot_count - s->program->result_count;
  int32_t place = 0;
  for (pp_pass *pass = s->passes; s->is_lean && pass < s->passes + s->result->pass_count; pass++) {
    if (pass->node == PP_NO_NODE || node_at(s, pass->node)->op != PP_GATHER ||
        pass->a == PP_NO_PLACE)
      continue;
    for (; place < s->result->place_count && pass->b == PP_NO_PLACE; place++)
      if (s->places[place].slot != PP_BUFFER && s->places[place].slot < first_result &&
          place != pass->a)
        pass->b = place;
  }
}

static pp_status schedule(const pp_program *program, bool is_lean, bool is_lazy,
                          pp_schedule *result, pp_context *context) {
  scheduler s = {program, is_lean, is_lazy, result, .last_value = PP_NO_NODE};
  const int32_t varying = program->node_count - program->uniform_count;
  PP_TAKE_SCRATCH(s.passes, varying * PASSES_PER_NODE, context);
  PP_TAKE_SCRATCH(s.steps, varying * STEPS_PER_NODE, context);
  PP_TAKE_SCRATCH(s.places, varying * PLACES_PER_NODE, context);
  *result = (pp_schedule){s.passes, s.steps, s.places, .pass_count = 0};
  const int kept = context->scratch_count;
  PP_TAKE_SCRATCH(s.usages, program->node_count, context);
  PP_TAKE_SCRATCH(s.free_buffers, varying * PLACES_PER_NODE, context);
  count_uses(&s);
  close_chain(&s);
  for (int32_t at = program->uniform_count; at < program->node_count; at++) {
    if (s.usages[at].uses == 0)
      continue;
    if (chain_product(&s, at))
      at++; // past the sum
    else
      add_node(&s, at);
  }
  close_chain(&s);
  pick_companions(&s);
  pp_release_scratch(context, kept);
  return PP_OK;
}

pp_status pp_schedule_program(pp_program *program, bool is_lazy, pp_context *context) {
  struct pp_schedules *both;
  PP_TAKE_SCRATCH(both, 1, context);
  program->schedules = both;
  PP_TRY(schedule(program, true, is_lazy, both->by_care + PP_LEAN, context));
  return schedule(program, false, is_lazy, both->by_care + PP_CAREFUL, context);
}
