// Files and their mappings, on any POSIX system.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for realpath
#define _XOPEN_SOURCE 700

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/entropy.h"
#include "os/files.h"
#include "os/mapping.h"

_Static_assert(PP_PATH_ROOM >= 2 * PATH_MAX, "a working folder and a path within it must fit");

void pp_absolute_path(const char *path, char absolute[PP_PATH_ROOM]) {
  absolute[0] = '\0';
  if (*path != '/' && !getcwd(absolute, PATH_MAX))
    snprintf(absolute, PP_PATH_ROOM, ".");
  size_t used = strlen(absolute);
  snprintf(absolute + used, PP_PATH_ROOM - used, "%s%s", used ? "/" : "", path);
}

bool pp_is_regular_file(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool pp_path_exists(const char *path) {
  struct stat facts;
  return lstat(path, &facts) == 0;
}

static pp_status system_fault(const char *path, int number, pp_error *error) {
  char cause[128] = "unknown error";
  (void)strerror_r(number, cause, sizeof cause);
  return pp_file_fault(path, cause, error);
}

static pp_status check_regular(const char *path, const struct stat *facts, pp_error *error) {
  if (S_ISDIR(facts->st_mode))
    return system_fault(path, EISDIR, error);
  return S_ISREG(facts->st_mode) ? PP_OK : pp_file_fault(path, "not a regular file", error);
}

pp_status pp_file_open(const char *path, pp_file *file, pp_error *error) {
  // Without O_NONBLOCK, opening a named pipe would hang the host. Without O_NOCTTY, a daemon would
  // adopt a terminal, and end when that hangs up.
  *file = (pp_file){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), 0};
  if (file->descriptor < 0)
    return system_fault(path, errno, error);
  struct stat facts = {0};
  pp_status status = fstat(file->descriptor, &facts) == 0 ? check_regular(path, &facts, error)
                                                          : system_fault(path, errno, error);
  file->size = facts.st_size;
  if (status != PP_OK)
    pp_file_close(file);
  return status;
}

void pp_file_close(const pp_file *file) {
  close(file->descriptor);
}

pp_status pp_file_read(const pp_file *file, int64_t offset, void *to, size_t size,
                       pp_error *error) {
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(file->descriptor, (char *)to + done, size - done, offset + (int64_t)done);
    if (got == 0)
      return pp_file_fault(file->path, "the file was cut off while it was being read", error);
    if (got < 0 && errno != EINTR)
      return system_fault(file->path, errno, error);
    done += (size_t)pp_max(got, 0);
  }
  return PP_OK;
}

pp_status pp_map_file(const pp_file *file, size_t size, void **start, pp_error *error) {
  *start = mmap(NULL, size, PROT_READ, MAP_SHARED, file->descriptor, 0);
  if (*start == MAP_FAILED && errno == ENOMEM)
    return PP_FAIL(error, PP_NO_MEMORY, "out of memory: cannot map %zu bytes", size);
  return *start == MAP_FAILED ? system_fault(file->path, errno, error) : PP_OK;
}

void pp_unmap(void *start, size_t size) {
  munmap(start, size);
}

// These give 0, or an errno value.

static int write_parts(int descriptor, const pp_file_part *parts, size_t count) {
  // Writing past the process's limit would raise SIGXFSZ, which ends the host.
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  size_t total = 0;
  for (const pp_file_part *part = parts; part < parts + count; part++) {
    total += part->size;
    if (total > limit.rlim_cur)
      return EFBIG;
    for (size_t done = 0; done < part->size;) {
      ssize_t written = write(descriptor, (const char *)part->bytes + done, part->size - done);
      if (written < 0 && errno != EINTR)
        return errno;
      done += (size_t)pp_max(written, 0);
    }
  }
  return fsync(descriptor) == 0 ? 0 : errno;
}

// `old` is null if there is no file yet.
static int write_and_rename(const char *target, const struct stat *old, const pp_file_part *parts,
                            size_t count) {
  const char *slash = strrchr(target, '/');
  char draft[PATH_MAX];
  if (snprintf(draft, sizeof draft, "%.*s.parprim-%016" PRIx64,
               slash ? (int)(slash + 1 - target) : 0, target, pp_entropy()) >= (int)sizeof draft)
    return ENAMETOOLONG;
  int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
  if (descriptor < 0)
    return errno;
  if (old) {
    // Only root can give a file away, and some file systems have neither owners nor modes.
    bool kept_owner = fchown(descriptor, old->st_uid, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (kept_owner ? 07777 : 0777));
  }
  int fault = write_parts(descriptor, parts, count);
  if (close(descriptor) != 0 && !fault)
    fault = errno;
  if (!fault && rename(draft, target) != 0)
    fault = errno;
  if (fault)
    unlink(draft);
  return fault;
}

pp_status pp_file_replace(const char *path, const pp_file_part *parts, size_t count,
                          pp_error *error) {
  // A symbolic link stays one: it is the file behind it that is replaced.
  char target[PATH_MAX];
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists)
    PP_TRY(check_regular(path, &old, error));
  if (exists ? !realpath(path, target) || faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) != 0
             : errno != ENOENT)
    return system_fault(path, errno, error);
  int fault = write_and_rename(exists ? target : path, exists ? &old : NULL, parts, count);
  return fault ? system_fault(path, fault, error) : PP_OK;
}
