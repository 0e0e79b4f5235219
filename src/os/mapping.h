// Pages of memory.
#ifndef PP_OS_MAPPING_H
#define PP_OS_MAPPING_H

#include "os/files.h"

// Maps a file's first `size` bytes, at least one, for reading. They outlive the file's closing.
pp_status pp_map_file(const pp_file *file, size_t size, void **start, pp_error *error);
void pp_unmap(void *start, size_t size);

// Asks for large pages under a big block, which makes its first touch several times cheaper.
void pp_prefer_huge_pages(void *block, size_t bytes);

#endif
