// Files on disk. A fault is PP_FILE_FAULT, with a message that begins with the path.
#ifndef PP_IO_FILE_H
#define PP_IO_FILE_H

#include "device/array.h"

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

// Opens a regular file for reading. Close it only after success.
pp_status pp_file_open(const char *path, pp_file *file, pp_error *error);
void pp_file_close(const pp_file *file);

pp_status pp_file_read(const pp_file *file, int64_t offset, void *to, size_t size, pp_error *error);

// Maps a nonempty array, whose dtype and length are set, that begins at `offset`.
pp_status pp_file_map(const pp_file *file, int64_t offset, pp_array *array, pp_error *error);

// Writes a new file beside the old one, and renames it only once all of it is on the disk.
pp_status pp_file_replace(const char *path, const pp_file_part *parts, size_t count,
                          pp_error *error);

#endif
