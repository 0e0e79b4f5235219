#include "lua/arguments.h"

#include "device/device.h"

void pp_refuse_argument(pp_call *c, pp_argument argument, const char *wanted) {
  pp_raise(c, "%s must be %s, got %s", argument.name, wanted, pp_describe(c, argument.index).text);
}

pp_scalar pp_operand_value(pp_call *c, pp_argument argument, pp_dtype dtype, bool is_ordered) {
  pp_scalar value;
  if (!pp_is_given(argument) || !pp_to_operand(c, argument.index, dtype, is_ordered, &value))
    pp_raise(c, "%s is %s, which %s cannot hold", argument.name,
             pp_describe(c, argument.index).text, pp_dtype_name(dtype));
  return value;
}

PP_ALWAYS_INLINE bool to_whole(pp_call *c, pp_argument argument, pp_scalar *value) {
  if (argument.type == LUA_TNUMBER) { // spares the usual small ones the general way
    double real = lua_tonumber(c->L, argument.index);
    *value = pp_integer_scalar(fabs(real) < (double)PP_MAX_EXACT_INTEGER ? (int64_t)real : 0);
    if ((double)value->integer == real)
      return true;
  }
  return pp_is_given(argument) && pp_to_number(c, argument.index, value) &&
         (pp_scalar_make_integer(value, PP_EXACT) ||
          (isfinite(value->real) && value->real == floor(value->real)));
}

pp_scalar pp_whole_number(pp_call *c, pp_argument argument) {
  pp_scalar value;
  if (!to_whole(c, argument, &value))
    pp_refuse_argument(c, argument, "a whole number");
  return value;
}

static pp_text bound_text(int64_t bound) {
  pp_text result = pp_decimal(pp_integer_scalar(bound));
  if (bound > INT32_MAX && (bound & (bound - 1)) == 0)
    snprintf(result.text, sizeof result.text, "2^%d", __builtin_ctzll((uint64_t)bound));
  return result;
}

int64_t pp_integer(pp_call *c, pp_argument argument, int64_t min, int64_t max) {
  pp_scalar value;
  if (to_whole(c, argument, &value)) {
    int64_t integer = value.kind == PP_SCALAR_INT      ? value.integer
                      : pp_scalar_to_double(value) < 0 ? INT64_MIN
                                                       : INT64_MAX;
    if (integer >= min && integer <= max)
      return integer;
  }
  char wanted[128] = "a whole number";
  if (max != INT64_MAX)
    snprintf(wanted, sizeof wanted, "a whole number from %s to %s", bound_text(min).text,
             bound_text(max).text);
  else if (min != INT64_MIN)
    snprintf(wanted, sizeof wanted, "a whole number of at least %" PRId64, min);
  pp_refuse_argument(c, argument, wanted);
}

const char *pp_string(pp_call *c, pp_argument argument) {
  if (argument.type != LUA_TSTRING)
    pp_refuse_argument(c, argument, "a string");
  size_t length;
  const char *text = lua_tolstring(c->L, argument.index, &length);
  if (strlen(text) != length)
    pp_raise(c, "%s must hold no zero byte, got %s", argument.name,
             pp_describe(c, argument.index).text);
  return text;
}

static _Noreturn void refuse_choice(pp_call *c, pp_argument argument, const char *const *choices,
                                    const char *advice) {
  char listed[256] = "";
  for (int choice = 0; choices[choice]; choice++) {
    size_t used = strlen(listed);
    const char *separator = choice == 0 ? "" : choices[choice + 1] ? ", " : " or ";
    snprintf(listed + used, sizeof listed - used, "%s\"%s\"", separator, choices[choice]);
  }
  pp_raise(c, "%s must be %s, got %s%s", argument.name, listed, pp_describe(c, argument.index).text,
           advice);
}

int64_t pp_elements_in_string(pp_call *c, pp_argument string, pp_dtype dtype) {
  const int64_t bytes = (int64_t)lua_rawlen(c->L, string.index);
  if (bytes % pp_width(dtype) != 0)
    pp_raise(c, "the string's length, %" PRId64 ", is not a multiple of the %d bytes of one %s",
             bytes, pp_width(dtype), pp_dtype_name(dtype));
  return bytes / pp_width(dtype);
}

// Choices differ early, so a plain loop is quicker than a call of strcmp for each.
int pp_advised_choice(pp_call *c, pp_argument argument, const char *const *choices,
                      const char *advice) {
  size_t length = 0;
  const char *text =
      argument.type == LUA_TSTRING ? lua_tolstring(c->L, argument.index, &length) : "";
  for (int choice = 0; choices[choice]; choice++) {
    size_t same = 0;
    while (text[same] && text[same] == choices[choice][same])
      same++;
    if (same == length && !choices[choice][same])
      return choice;
  }
  refuse_choice(c, argument, choices, advice);
}

pp_dtype pp_named_dtype(pp_call *c, pp_argument argument) {
  const char *names[PP_DTYPE_COUNT + 1] = {0};
  for (int dtype = 0; dtype < PP_DTYPE_COUNT; dtype++)
    names[dtype] = pp_dtype_name((pp_dtype)dtype);
  return (pp_dtype)pp_choice(c, argument, names);
}

int pp_device(pp_call *c, pp_argument argument) {
  int device;
  pp_check(c, pp_device_open(pp_string(c, argument), &device, &c->context->error));
  return device;
}
