// What parprim runs on.
#include "binding/families.h"
#include "cpu/isa.h"
#include "device/device.h"
#include "device/loader.h"

// (function) -> the instruction set in use, and a list of the usable ones
static pp_status isas(pp_call *call) {
  lua_State *L = call->L;
  lua_pushstring(L, pp_isa_name(pp_isa()));
  lua_newtable(L);
  for (int isa = 0, usable = pp_usable_isas(); isa < usable; isa++) {
    lua_pushstring(L, pp_isa_name(isa));
    lua_rawseti(L, -2, isa + 1);
  }
  return PP_OK;
}

// (function) -> boolean
static pp_status has_plugin(pp_call *call) {
  lua_pushboolean(call->L, pp_plugin_is_installed());
  return PP_OK;
}

// (function) -> a list of names
static pp_status devices(pp_call *call) {
  lua_newtable(call->L);
  int device = PP_CPU, count = 0;
  do {
    lua_pushstring(call->L, pp_device_name(device).text);
    lua_rawseti(call->L, -2, ++count);
    device = pp_next_usable_gpu(device);
  } while (device != PP_CPU);
  return PP_OK;
}

// (function)
static pp_status synchronize(pp_call *call) {
  return pp_synchronize(&call->context.error);
}

const pp_binding pp_machine_bindings[] = {{"isas", isas},
                                          {"has_plugin", has_plugin},
                                          {"devices", devices},
                                          {"synchronize", synchronize},
                                          {0}};
