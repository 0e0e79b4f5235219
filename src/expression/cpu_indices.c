#include "expression/cpu_indices.h"

static pp_index without_shift(const pp_program *program, const pp_element *uniforms, int32_t at) {
  const pp_node *node = program->nodes + at;
  if (at < program->uniform_count)
    return (pp_index){at, 0};
  uint64_t shift = 0;
  if ((node->op == PP_ADD || node->op == PP_SUBTRACT) &&
      node->operands[1] < program->uniform_count) {
    shift = uniforms ? uniforms[node->operands[1]].u64 : 0;
    shift = node->op == PP_ADD ? shift : 0 - shift;
    node = program->nodes + node->operands[0];
  }
  if (node->op == PP_CONVERT && program->nodes[node->operands[0]].dtype == PP_INT32)
    node = program->nodes + node->operands[0];
  return (pp_index){(int32_t)(node - program->nodes), shift};
}

pp_index pp_index_of(const pp_program *program, const pp_element *uniforms, const pp_node *gather) {
  return without_shift(program, uniforms, gather->operands[0]);
}

bool pp_follows_own_check(const pp_program *program, const pp_node *node) {
  if (node->op != PP_GATHER || node[-1].op != PP_CHECK)
    return false;
  const pp_node *nodes = program->nodes, *check = node - 1;
  const pp_node *cause = nodes + check->operands[0], *guard = nodes + check->operands[1];
  return guard->op == PP_CONSTANT && guard->constant.u64 && cause->op == PP_OUTSIDE &&
         cause->operands[0] == node->operands[0] && nodes[cause->operands[1]].op == PP_LENGTH &&
         nodes[cause->operands[1]].slot == node->slot;
}

static bool is_by_row(const pp_node *nodes, const pp_node *node, int32_t segments_slot) {
  return node->op == PP_GATHER && nodes[node->operands[0]].op == PP_ROW &&
         nodes[node->operands[0]].slot == segments_slot;
}

static pp_range_node range_of(const pp_program *program, const pp_element *uniforms,
                              const pp_node *gather) {
  const pp_range_node none = {.gather = NULL};
  if (!pp_follows_own_check(program, gather))
    return none;
  const pp_index index = pp_index_of(program, uniforms, gather);
  const pp_node *nodes = program->nodes, *sum = nodes + index.node;
  for (int nth = 0; nth < 2 && sum->op == PP_ADD && sum->dtype == PP_INT64; nth++) {
    const pp_index start = without_shift(program, uniforms, sum->operands[nth]);
    const pp_index column = without_shift(program, uniforms, sum->operands[!nth]);
    if (nodes[column.node].op == PP_COLUMN &&
        is_by_row(nodes, nodes + start.node, nodes[column.node].slot))
      return (pp_range_node){gather, nodes + start.node,
                             .shift = index.shift + start.shift + column.shift};
  }
  return none;
}

pp_range_node pp_range_node_of(const pp_program *program, const pp_element *uniforms,
                               const pp_node *node) {
  const pp_node *nodes = program->nodes;
  for (int nth = 0; nth < 2 && node->op == PP_SUBTRACT && pp_is_float(node->dtype); nth++) {
    pp_range_node range = range_of(program, uniforms, nodes + node->operands[nth]);
    range.other = nodes + node->operands[!nth];
    range.is_reversed = nth == 1;
    if (range.gather && pp_follows_own_check(program, range.other) &&
        is_by_row(nodes, range.other, nodes[range.starts->operands[0]].slot))
      return range;
  }
  return range_of(program, uniforms, node);
}
