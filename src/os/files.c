// The part of files.h that is the same on every system.
#include "os/files.h"

#include <string.h>

pp_status pp_file_fault(const char *path, const char *cause, pp_error *error) {
  enum { SHOWN = 256 };
  size_t length = strlen(path);
  bool is_cut = length > SHOWN;
  return PP_FAIL(error, PP_FILE_FAULT, "%s%s: %.240s", is_cut ? "..." : "",
                 is_cut ? path + length - SHOWN : path, cause);
}
