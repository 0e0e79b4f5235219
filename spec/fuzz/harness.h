// What the fuzz targets share.
#ifndef PP_FUZZ_HARNESS_H
#define PP_FUZZ_HARNESS_H

#include <string.h>

#include "device/array.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

_Noreturn void fail_check(const char *condition, const char *file, int line);
#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))

// A file in memory, which has a path until it is closed.
typedef struct {
  int descriptor, next_free;
  char path[32];
} scratch_file;

scratch_file open_scratch_file(const void *bytes, size_t size);
// Checks that no file which was opened after this one is still open.
void close_scratch_file(const scratch_file *file);

// A block of just this size, so that the sanitizer sees a step past its end. Free it afterwards.
void *exact_copy(const void *bytes, size_t size);

// A refusal is the file's fault, in one printable line that begins with the path.
void check_refusal(pp_status status, const pp_error *error, const char *path);

bool are_same_arrays(const pp_array *a, const pp_array *b);

// Call it at the end of each input: no array may be left over.
void check_nothing_is_held(void);

#endif
