// A timer's signal does the writing. Unlike a second thread, it lands in mid-call however few or
// busy the CPUs are.
#include "writer.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

static struct {
  timer_t timer;
  void *memory;
  const char *versions[2];
  size_t size;
  volatile sig_atomic_t changes, is_on;
  uint32_t noise;
} writer;

static void set_timer(void) {
  writer.noise = writer.noise * 1664525 + 1013904223;
  long nanoseconds = 10000 + (long)(writer.noise >> 14);
  timer_settime(writer.timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL);
}

static void change_memory(int signal) {
  if (!writer.is_on)
    return;
  memcpy(writer.memory, writer.versions[++writer.changes % 2], writer.size);
  set_timer();
}

int rewrite(lua_State *L) {
  writer.memory = lua_touserdata(L, 1);
  writer.versions[0] = luaL_checklstring(L, 2, &writer.size);
  writer.versions[1] = luaL_checkstring(L, 3);
  writer.changes = 0;
  struct sigaction action = {.sa_handler = change_memory, .sa_flags = SA_RESTART};
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  if (sigaction(SIGUSR1, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &writer.timer))
    return luaL_error(L, "cannot make a timer");
  writer.is_on = 1;
  set_timer();
  int status = lua_pcall(L, 0, 0, 0);
  writer.is_on = 0;
  timer_delete(writer.timer);
  memcpy(writer.memory, writer.versions[0], writer.size);
  if (status != 0)
    return lua_error(L);
  lua_pushinteger(L, writer.changes);
  return 1;
}
