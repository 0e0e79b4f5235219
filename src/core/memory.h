// Host memory. Every block comes from here, so that specs can count blocks and make them fail.
#ifndef PP_CORE_MEMORY_H
#define PP_CORE_MEMORY_H

#include "core/status.h"

enum { PP_CACHE_LINE = 64 }; // bytes

// A block aligned to a cache line, and never null, even for 0 bytes.
pp_status pp_allocate(size_t bytes, void **block, pp_error *error);

// Null is harmless.
void pp_release(void *block);

int64_t pp_live_allocations(void);

// Makes the nth allocation from now fail, and all after it. 0 ends that.
void pp_fail_allocations_from(int64_t nth);

// Counts one attempt to get a block or a thread, and says whether it is to fail.
bool pp_allocation_must_fail(void);

#endif
