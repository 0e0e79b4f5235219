// Files on disk. A fault is PP_FILE_FAULT, with a message that begins with the path.
#ifndef PP_OS_FILES_H
#define PP_OS_FILES_H

#include "core/status.h"

// For a working folder and a path within it. The system refuses a result that is too long.
enum { PP_PATH_ROOM = 8192 };

typedef struct {
  const char *path;
  int descriptor;
  int64_t size;
} pp_file;

typedef struct {
  const void *bytes;
  size_t size;
} pp_file_part;

pp_status pp_file_fault(const char *path, const char *cause, pp_error *error);

// Puts the working folder before a relative path, or "." if that folder is unknown.
void pp_absolute_path(const char *path, char absolute[PP_PATH_ROOM]);

bool pp_is_regular_file(const char *path);

// Whether anything has this name, even a link that dangles.
bool pp_path_exists(const char *path);

// Opens a regular file for reading. Close it only after success.
pp_status pp_file_open(const char *path, pp_file *file, pp_error *error);
void pp_file_close(const pp_file *file);

pp_status pp_file_read(const pp_file *file, int64_t offset, void *to, size_t size, pp_error *error);

// Writes a new file beside the old one, and renames it only once all of it is on the disk.
// Follows symbolic links. Who may use the file stays the same, or else it refuses.
pp_status pp_file_replace(const char *path, const pp_file_part *parts, size_t count,
                          pp_error *error);

#endif
