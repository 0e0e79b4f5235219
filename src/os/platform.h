// Everything that POSIX lacks. A port rewrites platform_linux.c and nothing else.
#ifndef PP_OS_PLATFORM_H
#define PP_OS_PLATFORM_H

#include "core/common.h"

// The CPUs that this thread's affinity and the process's quota allow; at least 1.
// `root` goes before every system path: "" except in specs.
int pp_usable_cpus(const char *root);

// The quota alone, rounded up to whole CPUs; INT_MAX if there is none.
int pp_cpu_quota(const char *root);

// Asks for large pages under a big block, which makes its first touch several times cheaper.
void pp_prefer_huge_pages(void *block, size_t bytes);

// 64 bits that differ from call to call, and that no outsider can predict.
uint64_t pp_entropy(void);

// The file that this library was loaded from, as the loader was given it; "" if that is unknown.
const char *pp_own_library_path(void);

#endif
