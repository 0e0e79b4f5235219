// The CPU's backend. Its drivers cut work into ranges for threads, and hand those to kernels.
#ifndef PP_CPU_BACKEND_H
#define PP_CPU_BACKEND_H

#include "device/backend.h"

extern const pp_backend pp_cpu_backend;

#define PP_MEMBER(name, ...) pp_status pp_cpu_##name(__VA_ARGS__, pp_error *error);
PP_BACKEND_MEMBERS
#undef PP_MEMBER

#endif
