// Quantising a row as PyTorch does, step for step in float32.
#ifndef PP_EMBEDDING_QUANTISE_H
#define PP_EMBEDDING_QUANTISE_H

#include "embedding/embedding.h"

typedef struct {
  pp_scaling scaling;
  float inverse;      // codes per unit
  float highest_code; // 15 or 255
} pp_quantiser;

// Integers in the order of the floats, with -0 below 0 and the NaNs beyond the infinities, so that
// a row's extremes come out the same in any order. This turns a float's bits into one, and back.
PP_SHARED int32_t pp_flip_negative(int32_t bits) {
  return bits ^ (int32_t)((uint32_t)(bits >> 31) >> 1);
}

PP_SHARED int32_t pp_ordinal_of_float(float value) {
  int32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return pp_flip_negative(bits);
}

PP_SHARED float pp_float_of_ordinal(int32_t ordinal) {
  int32_t bits = pp_flip_negative(ordinal);
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

PP_SHARED bool pp_is_finite(float value) {
  return fabsf(value) < INFINITY;
}

PP_SHARED float pp_round_to_half(float value) {
  return pp_half_to_float(pp_half_from_double(value));
}

// False if the extremes, or the scale and bias that they need, are not finite.
PP_SHARED bool pp_plan_quantiser(pp_row_format format, float low, float high, pp_quantiser *plan) {
  if (format == PP_ROWS_INT8) {
    float range = high - low;
    plan->scaling.scale = range / 255;
    plan->scaling.bias = low;
    plan->inverse = 255 / (range + 1e-8F);
    plan->highest_code = 255;
  } else {
    plan->scaling.bias = pp_round_to_half(low);
    float scale = pp_round_to_half((high - plan->scaling.bias) / 15);
    plan->scaling.scale = scale == 0 ? 1 : scale;
    plan->inverse = 1 / plan->scaling.scale;
    plan->highest_code = 15;
  }
  return pp_is_finite(plan->scaling.scale) && pp_is_finite(plan->scaling.bias);
}

PP_SHARED uint8_t pp_code_of(pp_quantiser plan, float value) {
  float code = (value - plan.scaling.bias) * plan.inverse;
  code = code > 0 ? code : 0;
  code = code < plan.highest_code ? code : plan.highest_code;
  return (uint8_t)(int32_t)((code + 0x1p23F) - 0x1p23F); // to nearest, ties to even
}

// False if float16 has to hold a finite scale or bias, and cannot.
PP_SHARED bool pp_store_scaling(const pp_row_shape *shape, uint8_t *row, pp_scaling scaling) {
  if (pp_has_wide_scaling(shape->format, shape->layout)) {
    memcpy(row + shape->scaling_at, &scaling, sizeof scaling);
    return true;
  }
  uint32_t halves = pp_half_from_double(scaling.scale) | (uint32_t)pp_half_from_double(scaling.bias)
                                                             << 16;
  memcpy(row + shape->scaling_at, &halves, sizeof halves);
  return pp_is_finite(pp_round_to_half(scaling.scale)) == pp_is_finite(scaling.scale) &&
         pp_is_finite(pp_round_to_half(scaling.bias)) == pp_is_finite(scaling.bias);
}

#endif
