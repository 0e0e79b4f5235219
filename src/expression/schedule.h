// A program as the CPU runs it: passes over a batch of positions that stays in the cache. A pass is
// a chain, or one node that has a loop of its own.
#ifndef PP_EXPRESSION_SCHEDULE_H
#define PP_EXPRESSION_SCHEDULE_H

#include "device/context.h"
#include "expression/chain.h"

enum { PP_BUFFER = -1, PP_NO_PLACE = -1 };

// Where a batch of values is: in a buffer, or in a slot's own array.
typedef struct {
  int32_t slot;     // or PP_BUFFER
  int32_t distance; // the uniform node that is added to the position, or PP_NO_NODE
  int32_t width;    // of its elements, or of a buffer's widest
} pp_place_of_values;

typedef struct {
  // PP_NO_NODE for a chain, whose steps start at `a`. A uniform node is repeated to fill `to`.
  int32_t node;
  pp_dtype dtype;
  int32_t a, b, to; // places. A gather prefetches `b`
  int32_t check;    // of an index, which the loop makes as it reads; or PP_NO_NODE
} pp_pass;

typedef struct {
  const pp_pass *passes;
  const pp_step *steps;
  const pp_place_of_values *places;
  int32_t pass_count, step_count, place_count, buffer_count;
  int32_t buffer_widths; // added up
  bool has_ranges;
} pp_schedule;

// The careful schedule takes any range: it copies arrays to buffers and back, makes every check,
// and has a pass for each store. The lean one reads and writes arrays where they are, also at a
// distance. It needs whole granules, and positions where no dormant check can fail.
enum { PP_LEAN, PP_CAREFUL };

struct pp_schedules {
  pp_schedule by_care[2];
};

// Sets `program->schedules`, in scratch.
pp_status pp_schedule_program(pp_program *program, bool is_lazy, pp_context *context);

// Whether a call can tell beforehand at which positions a check's cause holds.
static inline bool pp_is_dormant(const pp_program *program, const pp_node *check) {
  const pp_node *cause = program->nodes + check->operands[0];
  if (check->operands[0] < program->uniform_count)
    return true;
  if (cause->op != PP_OUTSIDE)
    return false;
  const pp_opcode index = program->nodes[cause->operands[0]].op;
  return index == PP_POSITION || index == PP_ROW || index == PP_COLUMN;
}

#endif
