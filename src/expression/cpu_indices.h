// The shapes of an index that a gather's loop works out for itself.
#ifndef PP_EXPRESSION_CPU_INDICES_H
#define PP_EXPRESSION_CPU_INDICES_H

#include "expression/program.h"

// An index is a node's value plus a shift, which wraps.
typedef struct {
  int32_t node; // of int32 or int64
  uint64_t shift;
} pp_index;

// Without the values of the uniform nodes, which may be null, the shift means nothing.
pp_index pp_index_of(const pp_program *program, const pp_element *uniforms, const pp_node *gather);

// Whether a node is a gather, and the one before it checks its index at every position.
bool pp_follows_own_check(const pp_program *program, const pp_node *node);

// Such a gather as `x[from[row] + col]`, which reads a range for each segment. So does its
// difference from a `y[row]`, as in the distances from a point to its neighbours.
typedef struct {
  const pp_node *gather; // null for any other node
  const pp_node *starts; // `from[row]`
  uint64_t shift;
  const pp_node *other; // `y[row]`, or null
  bool is_reversed;     // `other` comes first
} pp_range_node;

pp_range_node pp_range_node_of(const pp_program *program, const pp_element *uniforms,
                               const pp_node *node);

#endif
