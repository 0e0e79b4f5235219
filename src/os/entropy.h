#ifndef PP_OS_ENTROPY_H
#define PP_OS_ENTROPY_H

#include "core/common.h"

// 64 bits that differ from call to call, and that no outsider can predict.
uint64_t pp_entropy(void);

#endif
