// Tells a user what a file is, when it is not what a reader expects.
#ifndef PP_IO_FILE_KIND_H
#define PP_IO_FILE_KIND_H

#include "core/common.h"

// From a file's first bytes: what it is and what to do about it, or null if nothing is known.
const char *pp_describe_file_kind(const char *bytes, size_t size);

#endif
