// What parprim runs on.
#include "cpu/isa.h"
#include "device/device.h"
#include "device/loader.h"
#include "lua/signature.h"

static pp_status info(pp_call *c) {
  lua_State *L = c->L;
  pp_no_options_after(c, 0);
  lua_newtable(L);
  lua_pushliteral(L, PP_VERSION);
  lua_setfield(L, -2, "version");
  lua_pushstring(L, pp_isa_name(pp_isa()));
  lua_setfield(L, -2, "isa");
  lua_newtable(L);
  for (int isa = 0, usable = pp_usable_isas(); isa < usable; isa++) {
    lua_pushstring(L, pp_isa_name(isa));
    lua_rawseti(L, -2, isa + 1);
  }
  lua_setfield(L, -2, "isas");
  lua_pushboolean(L, pp_plugin_is_installed());
  lua_setfield(L, -2, "cuda");
  return pp_return(c);
}

static pp_status devices(pp_call *c) {
  pp_no_options_after(c, 0);
  lua_newtable(c->L);
  int device = PP_CPU, count = 0;
  do {
    lua_pushstring(c->L, pp_device_name(device).text);
    lua_rawseti(c->L, -2, ++count);
    device = pp_next_usable_gpu(device);
  } while (device != PP_CPU);
  return pp_return(c);
}

static pp_status synchronize(pp_call *c) {
  pp_no_options_after(c, 0);
  return pp_synchronize(&pp_ready(c)->error);
}

const pp_function pp_machine_functions[] = {{"info", info, PP_FUNCTION},
                                            {"devices", devices, PP_FUNCTION},
                                            {"synchronize", synchronize, PP_FUNCTION},
                                            {0}};
