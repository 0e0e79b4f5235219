// What every function in the plugin's table is wrapped in.
#pragma once

#include <algorithm>
#include <exception>
#include <tuple>

#include "cuda/devices.cuh"
#include "cuda/memory.cuh"
#include "expression/expression.h"
#include "keys/keys.h"

namespace parprim {

template <typename Argument>
constexpr bool has_device =
    std::is_convertible_v<Argument, const pp_array *> ||
    std::is_same_v<Argument, const pp_expression *> || std::is_same_v<Argument, pp_sequence *> ||
    std::is_same_v<Argument, pp_digits *>;

template <typename Argument>
int device_of(Argument argument) {
  if constexpr (std::is_same_v<Argument, pp_sequence *>)
    return argument->array->device;
  else if constexpr (std::is_same_v<Argument, pp_digits *>)
    return argument->values->device;
  else if constexpr (has_device<Argument>)
    return argument ? argument->device : PP_CPU;
  else
    return PP_CPU;
}

template <auto function>
struct guarded;

template <typename... Arguments, pp_status (*function)(Arguments...)>
struct guarded<function> {
  static_assert((has_device<Arguments> || ...), "an argument must tell the device");

  static pp_status call(Arguments... arguments) noexcept {
    pp_error *error = std::get<pp_error *>(std::tuple(arguments...));
    try {
      device_guard guard;
      PP_TRY(guard.enter(std::max({device_of(arguments)...}), error));
      pp_status status = function(arguments...);
      if (status == PP_NO_MEMORY)
        PP_TRY(empty_pool(error));
      return status;
    } catch (const std::bad_alloc &) {
      return PP_FAIL(error, PP_NO_MEMORY, "out of memory in the CUDA plugin");
    } catch (const std::exception &exception) {
      return PP_FAIL(error, PP_DEVICE_FAULT, "CUDA failed: %s", exception.what());
    } catch (...) {
      return PP_FAIL(error, PP_DEVICE_FAULT, "CUDA failed with an unknown exception");
    }
  }
};

// Runs the function on the GPU that its arrays are on. No exception gets out.
template <auto function>
constexpr auto entry = guarded<function>::call;

} // namespace parprim
