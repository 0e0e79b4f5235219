// The functions of pp_backend. Each family's header has their contracts.
#pragma once

#include "device/backend.h"

namespace parprim {

#define PP_MEMBER(name, ...) pp_status name(__VA_ARGS__, pp_error *error);
PP_BACKEND_MEMBERS
#undef PP_MEMBER
void release(const pp_array *array);

} // namespace parprim
