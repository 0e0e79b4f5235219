-- An array's userdata as the FFI sees it. The types have no names, so they clash with nobody's.
local ffi = require("ffi")
local is_array = require("parprim.check").is_array

local cast = ffi.cast

-- Mirrors pp_box in src/lua/call.h.
local box_pointer = ffi.typeof([[
  const struct {
    void *data;
    int64_t length;
    int dtype;
    int device;
    int ownership;
    bool read_only;
    size_t mapping_offset;
    const int *root_ownership;
    bool may_alias;
  } *
]])

local CPU, BLANK = -1, 0

local layout = {}

-- Mirrors pp_dtype in src/core/dtype.h.
layout.BOOL, layout.INT8, layout.UINT8, layout.INT16, layout.UINT16 = 0, 1, 2, 3, 4
layout.INT32, layout.UINT32, layout.INT64, layout.UINT64 = 5, 6, 7, 8
layout.FLOAT16, layout.FLOAT32, layout.FLOAT64 = 9, 10, 11

-- stylua: ignore
layout.DTYPE_NAMES = {
  [0] = "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
  "float16", "float32", "float64",
}

---@param value any
---@return any box nil for anything but a live array on the CPU
---@return any root for `is_live`
function layout.open(value)
  if is_array(value) then
    local box = cast(box_pointer, value) --[[@as any]]
    local root = box.root_ownership
    if root[0] ~= BLANK and box.device == CPU then
      return box, root
    end
  end
end

---Until it is compiled, the FFI allocates each pointer that it reads or casts. That may run a
---finaliser, which may free a user's array. So this allocates nothing, and follows the casts.
---@param box any
---@param root any
---@return boolean
function layout.is_live(box, root)
  return box.ownership ~= BLANK and root[0] ~= BLANK
end

return layout
