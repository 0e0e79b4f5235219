-- A benchmark's rows come in families: the files of a folder, which each return a list of them.
local report = require("bench.harness.report")

local families = {}

---The rows whose "family: name", without backticks, matches: first those without a title, then
---each title's together. Ends the run if there are none.
---@param folder string as `require` names it
---@param pattern string a Lua pattern
---@return table[] rows each now knows its `family`, and its `index` there
function families.matching_rows(folder, pattern)
  local names, titles, titled = {}, { "" }, { [""] = {} }
  for family in report.output_of("ls " .. folder:gsub("%.", "/")):gmatch("([%w_]+)%.lua") do
    names[#names + 1] = family
    for index, row in ipairs(require(folder .. "." .. family)) do
      row.family, row.index = family, index
      local valid, found = pcall(string.find, family .. ": " .. row.name:gsub("`", ""), pattern)
      if not valid then
        report.fail(("%q is not a Lua pattern: %s"):format(pattern, found))
      end
      local title = row.title or ""
      if not titled[title] then
        titles[#titles + 1], titled[title] = title, {}
      end
      titled[title][#titled[title] + 1] = found and row or nil
    end
  end
  local rows = {}
  for _, title in ipairs(titles) do
    table.move(titled[title], 1, #titled[title], #rows + 1, rows)
  end
  if #rows == 0 then
    local known = table.concat(names, ", ")
    report.fail(("no row matches %q; the families are %s"):format(pattern, known))
  end
  return rows
end

return families
