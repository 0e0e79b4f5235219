// A chain is a run of cheap operations in one dtype. It works on up to eight vectors at a time,
// which stay in the CPU's registers from its first step to its last, so memory is read at an even
// pace.
//
// It has two accumulators: one of values, and one of flags, which are bools as one bit each.
#ifndef PP_EXPRESSION_CHAIN_H
#define PP_EXPRESSION_CHAIN_H

#include "expression/program.h"
#include "expression/totals.h"

// A step's code is one of these or a pp_opcode, plus the modifiers below.
enum {
  PP_STEP_SQUARE = PP_STORE + 1,
  PP_STEP_ADD_PRODUCT,  // of floats: the operand times the place `factor`, rounded before the sum
  PP_STEP_ADD_MULTIPLE, // likewise, times the uniform node `factor`
  PP_STEP_ADD_POSITION, // whose operand is unused
  PP_STEP_WRITE,        // a PP_STORE to an array, which may go around the cache
  PP_STEP_READ_BOOLS,   // from bytes to the flags
  PP_STEP_WRITE_BOOLS,
  PP_STEP_END,
};

// The accumulator is `a`, and the step's operand is `b`. PP_LOAD and PP_STORE move between them. A
// comparison sets the flags, and PP_SELECT goes by them.
enum {
  PP_UNIFORM = 1,   // the operand is the number of a uniform node, and not of a place
  PP_REVERSED = 2,  // it is `a`, and the accumulator `b`
  PP_ON_FLAGS = 4,  // both are flags
  PP_LAST = 2,      // for a step that writes: no PP_STEP_END follows
  PP_SUBTRACTS = 2, // for a step that adds a product
  PP_NARROW = 8,    // the operand's place holds the pp_narrow_dtype of the chain's
  PP_MODIFIERS = 16
};

#define PP_STEP_CODE(op, modifiers) ((op)*PP_MODIFIERS + (modifiers))

// Pixels and indices are widened as they are read. Gives bool where there is no such dtype.
static inline pp_dtype pp_narrow_dtype(pp_dtype dtype) {
  return dtype == PP_INT32 ? PP_UINT8 : dtype == PP_INT64 ? PP_INT32 : PP_BOOL;
}

// These may be PP_NARROW, as may PP_LOAD.
static inline bool pp_takes_narrow(pp_opcode op) {
  return op >= PP_ADD && op <= PP_MAX;
}

// These are never PP_REVERSED.
static inline bool pp_is_symmetric(pp_opcode op) {
  return op == PP_ADD || op == PP_MULTIPLY || (op >= PP_MIN && op <= PP_XOR) || op == PP_EQUAL ||
         op == PP_UNEQUAL || op == PP_CHECK;
}

typedef struct {
  int32_t code, operand; // a step that has no operand has 0
  union {
    int32_t node; // of a check
    int32_t factor;
  };
  bool prefetches; // its operand, which is an array
} pp_step;

// Places are read and written in whole granules, even if that goes beyond `count`. The exception
// is a chain that only loads a place, applies one of transform's operators and writes.
enum { PP_GRANULE = 16 };

typedef struct {
  char *const *places; // each at its element for the first position
  const pp_element *uniforms;
  int64_t first, count;
  bool streams;      // PP_STEP_WRITE goes around the cache
  pp_totals *totals; // or null. A last PP_STEP_WRITE adds whole groups to these instead
} pp_chain_input;

// Gives the first check that it finds to fail, which need not be at the first position; or null.
typedef const pp_step *(*pp_chain_kernel)(const pp_step *steps, const pp_chain_input *input);

// For int32, int64, uint64, float32 and float64; else null.
pp_chain_kernel pp_chain_for(pp_dtype dtype);

static inline bool pp_has_chains(pp_dtype dtype) {
  return pp_width(dtype) >= 4 && dtype != PP_UINT32;
}

typedef struct {
  pp_chain_kernel run;
} pp_chain_kernels;

#endif
