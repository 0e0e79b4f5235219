// A host with Lua states on several threads. It runs the module that its argument names, and gives
// every state the module "host".
#include <lauxlib.h>
#include <lualib.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "writer.h"

// These turn a deadlock, and an endless loop, into a failure. A sound run under ThreadSanitizer
// takes a minute or more of CPU.
enum { PATIENCE_SECONDS = 600, CPU_SECONDS = 400 };

// glibc takes these out of every thread's stack, and they are more than a worker's.
__attribute__((used)) static _Thread_local char thread_locals[1 << 20];

static int open_host(lua_State *L);

#ifdef PP_SPEC_MALLOC_STATES
// LuaJIT's allocator moves blocks with mremap, which ThreadSanitizer does not follow: it would take
// two states' turns at one address for a race.
static void *reallocate(void *context, void *block, size_t old_size, size_t size) {
  (void)context, (void)old_size;
  if (size > 0)
    return realloc(block, size);
  free(block);
  return NULL;
}

// These states run with the compiler off. Debian 12's LuaJIT may compile a table look-up as a miss
// when two of its blocks lie about a multiple of 4 GiB apart, as the sanitizer's often do.
static lua_State *new_state(void) {
  lua_State *L = lua_newstate(reallocate, NULL);
  luaL_openlibs(L);
  if (luaL_dostring(L, "if jit then jit.off() end") != 0)
    abort();
  return L;
}
#else
static lua_State *new_state(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  return L;
}
#endif

// In a state of its own. An error ends the process.
static void run_module(const char *name, const char *argument) {
  lua_State *L = new_state();
  if (luaL_loadstring(L, "local open_host, name, argument = ...\n"
                         "package.preload.host = open_host\n"
                         "require(name)(argument)") == 0) {
    lua_pushcfunction(L, open_host);
    lua_pushstring(L, name);
    lua_pushstring(L, argument);
    if (lua_pcall(L, 3, 0, 0) == 0) {
      lua_close(L);
      return;
    }
  }
  (void)fprintf(stderr, "%s: %s\n", name, lua_tostring(L, -1));
  _exit(EXIT_FAILURE);
}

typedef struct {
  pthread_t id;
  char *name, *argument;
} thread;

static void *run_thread(void *context) {
  const thread *self = context;
  run_module(self->name, self->argument);
  return NULL;
}

// (module, argument) -> a thread, which must be joined
static int start(lua_State *L) {
  const char *name = luaL_checkstring(L, 1), *argument = luaL_optstring(L, 2, "");
  thread *self = lua_newuserdata(L, sizeof *self);
  *self = (thread){.name = strdup(name), .argument = strdup(argument)};
  if (pthread_create(&self->id, NULL, run_thread, self) != 0)
    return luaL_error(L, "cannot start a thread");
  return 1;
}

static int join(lua_State *L) {
  thread *self = lua_touserdata(L, 1);
  pthread_join(self->id, NULL);
  free(self->name);
  free(self->argument);
  return 0;
}

// (counter, amount?) -> its new value. Relaxed, so that it hides no race from the sanitizer.
static int add_to_counter(lua_State *L) {
  static const char *const names[] = {"begun", "ended", "stop", NULL};
  static _Atomic lua_Integer counters[3];
  _Atomic lua_Integer *counter = counters + luaL_checkoption(L, 1, NULL, names);
  lua_Integer amount = luaL_optinteger(L, 2, 0);
  lua_pushinteger(L, atomic_fetch_add_explicit(counter, amount, memory_order_relaxed) + amount);
  return 1;
}

// (function) -> the wait status of a child process that calls it
static int in_child(lua_State *L) {
  pid_t child = fork();
  if (child == 0) {
    alarm(PATIENCE_SECONDS / 2);
    if (lua_pcall(L, 0, 0, 0) == 0)
      _exit(EXIT_SUCCESS);
    (void)fprintf(stderr, "in a child: %s\n", lua_tostring(L, -1));
    _exit(EXIT_FAILURE);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) != child)
    return luaL_error(L, "cannot fork and wait");
  lua_pushinteger(L, status);
  return 1;
}

// (microseconds)
static int rest(lua_State *L) {
  nanosleep(&(struct timespec){.tv_nsec = 1000 * luaL_checkinteger(L, 1)}, NULL);
  return 0;
}

static int heap_bytes(lua_State *L) {
  struct mallinfo2 heap = mallinfo2();
  lua_pushinteger(L, (lua_Integer)heap.uordblks + (lua_Integer)heap.hblkhd);
  return 1;
}

// malloc gives an arena to each thread that calls it.
static int arena_count(lua_State *L) {
  char *report;
  size_t length;
  FILE *stream = open_memstream(&report, &length);
  if (!stream || malloc_info(0, stream) != 0 || fclose(stream) != 0)
    return luaL_error(L, "malloc gives no report");
  int count = 0;
  for (const char *at = report; (at = strstr(at, "<heap nr=")); at++)
    count++;
  free(report);
  lua_pushinteger(L, count);
  return 1;
}

static _Thread_local bool waits_on_fault;
static int status_on_fault;

static void handle_fault(int signal_number) {
  while (waits_on_fault)
    pause();
  _exit(status_on_fault);
}

// (status): a fault on another thread ends the process with it. One on this thread waits for that.
static int exit_on_others_fault(lua_State *L) {
  status_on_fault = (int)luaL_checkinteger(L, 1);
  waits_on_fault = true;
  struct sigaction action = {.sa_handler = handle_fault};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
  return 0;
}

// (bytes) -> their FNV-1a hash, as text
__attribute__((no_sanitize("thread"))) static int digest(lua_State *L) {
  size_t length;
  const char *bytes = luaL_checklstring(L, 1, &length);
  unsigned long long hash = 0xcbf29ce484222325;
  for (size_t at = 0; at < length; at++)
    hash = (hash ^ (unsigned char)bytes[at]) * 0x100000001b3;
  char text[17];
  (void)snprintf(text, sizeof text, "%016llx", hash);
  lua_pushstring(L, text);
  return 1;
}

static int open_host(lua_State *L) {
  static const luaL_Reg functions[] = {{"start", start},
                                       {"join", join},
                                       {"count", add_to_counter},
                                       {"in_child", in_child},
                                       {"rest", rest},
                                       {"digest", digest},
                                       {"heap_bytes", heap_bytes},
                                       {"rewrite", rewrite},
                                       {"arena_count", arena_count},
                                       {"exit_on_others_fault", exit_on_others_fault},
                                       {0}};
  lua_newtable(L);
  for (const luaL_Reg *entry = functions; entry->name; entry++) {
    lua_pushcfunction(L, entry->func);
    lua_setfield(L, -2, entry->name);
  }
  return 1;
}

int main(int count, char **arguments) {
  if (count != 2)
    return EXIT_FAILURE;
  alarm(PATIENCE_SECONDS);
  struct rlimit cpu = {0};
  getrlimit(RLIMIT_CPU, &cpu);
  cpu.rlim_cur = cpu.rlim_cur < CPU_SECONDS ? cpu.rlim_cur : CPU_SECONDS;
  setrlimit(RLIMIT_CPU, &cpu);
  run_module(arguments[1], "");
  return EXIT_SUCCESS;
}
