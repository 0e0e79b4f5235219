// The operators of transform, and an operand that may be one value.
#ifndef PP_TRANSFORM_TRANSFORM_H
#define PP_TRANSFORM_TRANSFORM_H

#include "core/array.h"
#include "reduce/reduce.h"

typedef enum {
  PP_OP_ADD,
  PP_OP_SUBTRACT,
  PP_OP_MULTIPLY,
  PP_OP_DIVIDE,
  PP_OP_MIN,
  PP_OP_MAX,
  PP_OP_AND,
  PP_OP_OR,
  PP_OP_XOR,
  PP_OP_EQUAL,
  PP_OP_UNEQUAL,
  PP_OP_LESS,
  PP_OP_AT_MOST,
  // Backends never see these two, but the two above with their operands swapped.
  PP_OP_GREATER,
  PP_OP_AT_LEAST,
} pp_operator;

enum { PP_BACKEND_OPERATORS = PP_OP_AT_MOST + 1 };

PP_SHARED bool pp_is_comparison(pp_operator op) {
  return op >= PP_OP_EQUAL;
}

PP_SHARED bool pp_is_bit_operator(pp_operator op) {
  return op >= PP_OP_AND && op <= PP_OP_XOR;
}

// For the operators that a reduction has too.
PP_SHARED pp_fold pp_fold_of(pp_operator op) {
  if (op == PP_OP_ADD || op == PP_OP_MULTIPLY)
    return op == PP_OP_ADD ? PP_FOLD_SUM : PP_FOLD_PRODUCT;
  return (pp_fold)(op - PP_OP_MIN + PP_FOLD_MIN); // from there on both are in one order
}

// An array's elements, or one value in every position.
typedef struct {
  const void *data; // null for one value
  pp_element value; // with 0 in the bytes beyond its width
  pp_dtype dtype;
} pp_source;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_transform(X)                                                                    \
  /* The sources share a dtype, except that integers may divide or be divided by float64, and      \
     float16 may meet float32 in arithmetic, which gives float16.                                  \
     `out` may be any of the inputs, here and in `where`. */                                       \
  X(transform, pp_operator op, const pp_source *a, const pp_source *b, const pp_array *out)        \
  X(where, const pp_array *mask, const pp_source *a, const pp_source *b, const pp_array *out)
// clang-format on

#endif
