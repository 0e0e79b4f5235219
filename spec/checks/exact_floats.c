// Built with the module's flags, as a library. Says what those flags have spoilt, if anything.
#include <float.h>
#include <math.h>
#include <stddef.h>

__attribute__((visibility("default"))) const char *spoilt_arithmetic(void);

const char *spoilt_arithmetic(void) {
  volatile double inputs[] = {NAN, INFINITY, -0.0, 1, 3, DBL_MIN};
  double nan = inputs[0], infinity = inputs[1], minus_zero = inputs[2], one = inputs[3];
  volatile double zero = minus_zero + 0.0, absorbed = (one + 0x1p60) - 0x1p60;
  volatile double quotient = inputs[4] / 10, subnormal = inputs[5] / 2;
  if (!isnan(nan) || isfinite(infinity))
    return "NaNs or infinities are assumed away";
  if (1 / zero < 0)
    return "the sign of zero is ignored";
  if (absorbed != 0)
    return "sums are reordered";
  if (sizeof(0.3) != sizeof(double))
    return "constants are floats";
  if (quotient != 0.3)
    return "a division became a product";
  return subnormal * 2 == inputs[5] ? NULL : "subnormals are flushed to zero";
}
