-- What one call's arguments are made for (see spec/catalogue.lua), and what came of making them:
--   owners       the arrays and sets that hold their memory
--   lists        how many arrays became lists
--   choices      how many combinations their `inputs.one_of` lists have
--   is_generic   they depend on the setting's dtype
local list = require("spec.support.list")
local pp = require("parprim")

local Setting = {}
Setting.__index = Setting

function Setting.new(wanted)
  local setting = list.merge(wanted, { owners = {}, kept = {}, lists = 0, choices = 1 })
  return setmetatable(setting, Setting)
end

--- One of `values`, as the setting's choice says.
function Setting:choose(values)
  local index = math.floor(((self.choice or 1) - 1) / self.choices) % #values + 1
  self.choices = self.choices * #values
  return values[index]
end

--- An array or a set as an argument. It is not made a list, whatever the form.
function Setting:keep(owner)
  local kept = owner
  if pp.isarray(owner) then
    owner = self.device and owner:to(self.device) or owner
    kept = self.form == "views" and owner:slice(1) or owner
  end
  self.owners[#self.owners + 1], self.kept[kept] = owner, true
  return kept
end

--- An argument from its template.
function Setting:make(template, must_be_array)
  if type(template) == "table" then
    local made = {}
    for _, key in ipairs(list.keys(template)) do
      made[key] = self:make(template[key])
    end
    return made
  elseif type(template) ~= "function" then
    return template
  end
  local made = template(self.n, self)
  if not pp.isarray(made) or self.kept[made] then
    return made
  elseif self.form == "lists" and not must_be_array then
    self.lists = self.lists + 1
    return self.lists == self.array_at and self:keep(pp.array(made:totable())) or made:totable()
  end
  return self:keep(made)
end

return Setting
