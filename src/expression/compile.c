#include "expression/compile.h"

#include <stdatomic.h>

#include "expression/branches.h"
#include "expression/names.h"
#include "expression/operators.h"
#include "expression/schedule.h"
#include "expression/scratch.h"

typedef struct {
  pp_typer typer;
  pp_names names;
  pp_arms arms;
  pp_branches branches;
  pp_typed *values; // the stack
  pp_choice *choices;
  int32_t height, result_count;
} compiler;

// Refuses an open choice among the `count` values on top, and takes them off the stack.
static pp_status pop(compiler *c, int32_t count) {
  for (; count > 0; count--)
    PP_TRY(pp_check_chosen(&c->typer, c->choices + --c->height));
  return PP_OK;
}

static pp_typed literal(pp_graph *graph, pp_scalar value) {
  pp_dtype dtype = value.kind == PP_SCALAR_BOOL    ? PP_BOOL
                   : value.kind == PP_SCALAR_FLOAT ? PP_FLOAT64
                                                   : PP_INT64;
  return (pp_typed){pp_emit_constant(graph, dtype, value), .is_loose = true};
}

// What an array holds by now, or what another name stands for.
static pp_status read_name(compiler *c, int32_t name, pp_typed *value) {
  *value = c->branches.cells[name].value;
  return value->node == PP_NO_NODE ? pp_read_name(&c->names, name, value) : PP_OK;
}

// For the words up to PP_APPLY.
static pp_status push_value(compiler *c, const pp_word *word) {
  PP_TRY(pop(c, word->kind == PP_APPLY ? word->count : word->kind == PP_INDEX_NAME));
  c->choices[c->height] = (pp_choice){0};
  pp_typed *value = c->values + c->height++;
  switch (word->kind) {
  case PP_PUSH_LITERAL:
    *value = literal(&c->typer.graph, word->literal);
    return PP_OK;
  case PP_PUSH_LOCAL:
    *value = c->branches.cells[c->branches.first_local + word->local].value;
    return PP_OK;
  case PP_PUSH_NAME:
    return read_name(c, word->name, value);
  case PP_PUSH_LENGTH:
    return pp_measure_name(&c->names, word->name, value);
  case PP_INDEX_NAME:
    return pp_index_name(&c->names, word->name, value);
  default:
    return pp_apply_callee(&c->typer, word->function, value, word->count);
  }
}

// For the words that take the value on top.
static pp_status use_value(compiler *c, const pp_word *word) {
  PP_TRY(pop(c, 1));
  pp_typed *value = c->values + c->height;
  if (word->kind == PP_THEN)
    return pp_start_then(&c->branches, *value);
  if (word->kind == PP_DECLARE_LOCAL) {
    pp_declare_cell(&c->branches, c->branches.first_local + word->local, *value);
  } else if (word->kind == PP_SET_LOCAL) {
    pp_assign_cell(&c->branches, c->branches.first_local + word->local, *value);
  } else {
    PP_TRY(pp_assign_name(&c->names, word->name, value));
    PP_TRY(read_name(c, word->name, &c->branches.cells[word->name].value)); // for other branches
    pp_assign_cell(&c->branches, word->name, *value);
  }
  return PP_OK;
}

static pp_status compile_word(compiler *c, const pp_word *word) {
  c->typer.place = word->place;
  switch (word->kind) {
  case PP_START_AND:
  case PP_END_AND:
  case PP_START_OR:
  case PP_END_OR:
    c->height -= word->kind == PP_END_AND || word->kind == PP_END_OR;
    return pp_apply_logic(&c->typer, &c->arms, word->kind, c->values + c->height - 1,
                          c->choices + c->height - 1);
  case PP_IF:
    pp_start_if(&c->branches);
    return PP_OK;
  case PP_ELSE:
    pp_start_else(&c->branches);
    return PP_OK;
  case PP_END_IF:
    return pp_end_if(&c->branches);
  case PP_RETURN:
    c->result_count = word->count;
    PP_TRY(pop(c, word->count));
    return pp_return_values(&c->names, c->values + c->height, word->count);
  default:
    return word->kind <= PP_APPLY ? push_value(c, word) : use_value(c, word);
  }
}

static pp_status check_result_count(const pp_signature *signature, int32_t count, pp_error *error) {
  if (signature->is_lazy && count != 1)
    return PP_REFUSE(error, "the source of a lazy array must return one value, got %d", count);
  if (signature->out_count > count)
    return PP_REFUSE(error, "out has %d array%s, but the source returns %d value%s",
                     signature->out_count, signature->out_count == 1 ? "" : "s", count,
                     count == 1 ? "" : "s");
  return PP_OK;
}

static pp_status build_graph(compiler *c, const pp_syntax *syntax, pp_context *context) {
  PP_TRY(pp_start_graph(&c->typer.graph, &context->error));
  PP_TRY(pp_start_names(&c->names, context));
  PP_TRY(pp_start_arms(&c->arms, syntax->word_count, context));
  PP_TRY(pp_start_branches(&c->branches, syntax, context));
  PP_TAKE_SCRATCH(c->values, syntax->word_count, context);
  PP_TAKE_SCRATCH(c->choices, syntax->word_count, context);
  for (int32_t at = 0; at < syntax->word_count; at++) {
    pp_status status = compile_word(c, syntax->words + at);
    if (c->typer.graph.status != PP_OK) // its nodes are then wrong, and so is any other error
      return pp_graph_failure(&c->typer.graph);
    PP_TRY(status);
  }
  for (int32_t name = 0; name < syntax->name_count; name++)
    if (c->branches.cells[name].value.node != PP_NO_NODE)
      pp_store_name(&c->names, name, c->branches.cells[name].value);
  if (c->typer.graph.status != PP_OK)
    return pp_graph_failure(&c->typer.graph);
  return check_result_count(c->names.signature, c->result_count, &context->error);
}

static pp_status write_program(const compiler *c, pp_program *program, pp_context *context) {
  static _Atomic uint64_t compilations;
  *program = (pp_program){.slots = c->names.slots,
                          .slot_count = c->names.slot_count,
                          .result_count = c->result_count,
                          .base = c->names.signature->base,
                          .serial = ++compilations};
  int32_t *numbers;
  pp_node *nodes;
  pp_site *sites;
  PP_TAKE_SCRATCH(numbers, c->typer.graph.count, context);
  pp_number_nodes(&c->typer.graph, numbers, program);
  PP_TAKE_SCRATCH(nodes, program->node_count, context);
  PP_TAKE_SCRATCH(sites, program->site_count, context);
  pp_copy_nodes(&c->typer.graph, numbers, nodes, sites);
  program->nodes = nodes;
  program->sites = sites;
  return PP_OK;
}

pp_status pp_compile(pp_byte_string source, const pp_signature *signature, pp_program *program,
                     pp_context *context) {
  pp_syntax syntax;
  compiler c = {.typer.guard = PP_TRUE_NODE,
                .names = {.typer = &c.typer, .syntax = &syntax, .signature = signature},
                .branches = {.typer = &c.typer, .arms = &c.arms}};
  pp_status status = pp_parse(source, &syntax, &context->error);
  if (status == PP_OK)
    status = build_graph(&c, &syntax, context);
  if (status == PP_OK)
    status = write_program(&c, program, context);
  pp_release_graph(&c.typer.graph);
  pp_release_syntax(&syntax);
  PP_TRY(status);
  return pp_schedule_program(program, signature->is_lazy, context);
}

typedef struct {
  char *block;
  size_t size;
} packing;

static void *pack(packing *to, const void *items, int32_t count, size_t item_size) {
  const size_t at = to->size, bytes = (size_t)count * item_size;
  to->size += (bytes + 7) / 8 * 8;
  return to->block ? memcpy(to->block + at, items, bytes) : NULL;
}

#define PACK(items, count) (items) = pack(&to, items, count, sizeof *(items))

size_t pp_pack_program(const pp_program *program, void *block) {
  packing to = {block, sizeof *program};
  pp_program copy = *program;
  struct pp_schedules schedules = *program->schedules;
  PACK(copy.nodes, copy.node_count);
  PACK(copy.slots, copy.slot_count);
  PACK(copy.sites, copy.site_count);
  for (pp_schedule *one = schedules.by_care; one < schedules.by_care + 2; one++) {
    PACK(one->passes, one->pass_count);
    PACK(one->steps, one->step_count);
    PACK(one->places, one->place_count);
  }
  copy.schedules = pack(&to, &schedules, 1, sizeof schedules);
  if (block)
    memcpy(block, &copy, sizeof copy);
  return to.size;
}
