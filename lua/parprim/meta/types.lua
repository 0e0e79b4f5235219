---@meta
-- This folder has the types of the functions that are written in C, for editors and the type
-- checker. Nothing loads it; spec/contract/stubs_spec.lua holds it to the C side.

---@alias parprim.IntegerDtype "int8"|"uint8"|"int16"|"uint16"|"int32"|"uint32"|"int64"|"uint64"
---@alias parprim.Dtype "bool"|parprim.IntegerDtype|"float16"|"float32"|"float64"

---A number, a boolean, a boxed 64-bit integer, or a decimal string for an integer dtype.
---@alias parprim.Value number|boolean|string|ffi.cdata*

---An array, or a plain list in its place.
---@alias parprim.Data parprim.Array|parprim.Value[]

---What is only read may also be a lazy array, or a string column for a list of strings.
---@alias parprim.Input parprim.Data|parprim.Lazy|parprim.StringColumn

---@class parprim.OutOptions
---@field out? parprim.Array|parprim.Array[] for the first result, or for the first few

---@class parprim.PositionOptions: parprim.OutOptions
---@field base? 0|1

---@class parprim.SegmentOptions: parprim.OutOptions
---@field offsets? parprim.Input
---@field width? integer stands for the offsets 0, width, 2 * width and so on

---@class parprim
---@field scenario table conformance cases, loaded on first use
local pp = {}

---@return {version: string, isa: string, isas: string[], cuda: boolean}
function pp.info() end

---Starts CUDA, if the plugin is installed.
---@return string[] names the usable devices, "cpu" first
function pp.devices() end

---Waits for the work queued on every GPU. The CPU queues none.
function pp.synchronize() end
