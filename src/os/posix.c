// Locks, a clock and shared libraries, on any POSIX system.
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

#include "os/loading.h"
#include "os/threads.h"

// ISO C has no cast between these, but POSIX makes them alike.
typedef union {
  void *address;
  pp_any_function function;
} code_pointer;

void pp_lock(pp_mutex *mutex) {
  pthread_mutex_lock(mutex);
}

void pp_unlock(pp_mutex *mutex) {
  pthread_mutex_unlock(mutex);
}

void pp_condition_wait(pp_condition *condition, pp_mutex *mutex) {
  pthread_cond_wait(condition, mutex);
}

void pp_condition_signal(pp_condition *condition) {
  pthread_cond_signal(condition);
}

void pp_condition_reset(pp_condition *condition) {
  pthread_cond_init(condition, NULL);
}

void pp_run_once(pp_once *once, void (*function)(void)) {
  pthread_once(once, function);
}

bool pp_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  return pthread_atfork(before, in_parent, in_child) == 0;
}

static int64_t read_clock(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t pp_nanoseconds(void) {
  return read_clock(CLOCK_MONOTONIC);
}

int64_t pp_thread_nanoseconds(void) {
  return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void *pp_open_library(const char *path, const char **cause) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  *cause = library ? NULL : dlerror();
  return library;
}

pp_any_function pp_find_function(void *library, const char *name) {
  return (code_pointer){.address = dlsym(library, name)}.function;
}
