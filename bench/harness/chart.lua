-- Ratios against size, as SVG. The background is clear and every colour is a middle tone, so one
-- file serves light and dark pages.
local chart = {}

local WIDTH, HEIGHT = 760, 420
local LEFT, RIGHT, TOP, BOTTOM = 56, 610, 50, 366
local LABEL_HEIGHT = 19
local INK = "#7a828c"
local COLOURS = { "#2f81e0", "#d9701a", "#21995a", "#dc4c64", "#9a6ae0", "#12999f" }

---The powers of two, as exponents, between which every ratio and 1x lie.
local function octaves(lines)
  local lowest, highest = 0, 1
  for _, line in ipairs(lines) do
    lowest = math.min(lowest, math.floor(math.log(math.min(unpack(line.ratios)), 2)))
    highest = math.max(highest, math.ceil(math.log(math.max(unpack(line.ratios)), 2)))
  end
  return lowest, highest
end

---Moves labels apart until none overlap.
local function spread(labels)
  table.sort(labels, function(a, b)
    return a.y < b.y
  end)
  repeat
    local moved = false
    for at = 2, #labels do
      local above, below = labels[at - 1], labels[at]
      if below.y - above.y < LABEL_HEIGHT then
        above.y, below.y, moved = above.y - 0.5, below.y + 0.5, true
      end
    end
  until not moved
end

---@param sizes number[] successive powers of ten
---@param lines {name: string, ratios: number[]}[]
---@return string
function chart.svg(sizes, lines)
  local parts = {}
  local function add(format, ...)
    parts[#parts + 1] = format:format(...)
  end
  local function text(x, y, anchor, content)
    add('<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>', x, y, anchor, content)
  end
  local lowest, highest = octaves(lines)
  local function x_of(at)
    return LEFT + (RIGHT - LEFT) * (at - 1) / (#sizes - 1)
  end
  local function y_of(ratio)
    return BOTTOM - (BOTTOM - TOP) * (math.log(ratio, 2) - lowest) / (highest - lowest)
  end

  add('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d"', WIDTH, HEIGHT)
  add(' viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="%s">', WIDTH, HEIGHT, INK)
  local title = "Speed relative to the fastest peer, on one thread: above 1× parprim is faster"
  add("<title>%s</title>", title)
  add('<text x="12" y="24" font-size="15" font-weight="bold">%s</text>', title)
  for octave = lowest, highest do
    local y, style = y_of(2 ^ octave), octave == 0 and 'stroke-width="1.5"' or 'opacity="0.25"'
    add('<path d="M%d %.1fH%d" stroke="%s" %s/>', LEFT, y, RIGHT, INK, style)
    text(LEFT - 10, y + 4, "end", (octave < 0 and "1/" or "") .. 2 ^ math.abs(octave) .. "×")
  end
  for at, n in ipairs(sizes) do
    local power = ('10<tspan dy="-5" font-size="10">%.0f</tspan>'):format(math.log10(n))
    text(x_of(at), BOTTOM + 22, "middle", power)
  end
  text((LEFT + RIGHT) / 2, BOTTOM + 44, "middle", "elements")

  local labels = {}
  for index, line in ipairs(lines) do
    local colour, points = COLOURS[(index - 1) % #COLOURS + 1], {}
    for at, ratio in ipairs(line.ratios) do
      points[at] = ("%.1f,%.1f"):format(x_of(at), y_of(ratio))
      add('<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>', x_of(at), y_of(ratio), colour)
    end
    local path = table.concat(points, " ")
    add('<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>', path, colour)
    local y = y_of(line.ratios[#sizes])
    labels[index] = { line = line, colour = colour, line_end = y, y = y }
  end
  spread(labels)
  for _, label in ipairs(labels) do
    local pointer = '<path d="M%d %.1fL%d %.1f" stroke="%s"/>'
    add(pointer, RIGHT + 6, label.line_end, RIGHT + 20, label.y, label.colour)
    local name = '<tspan font-weight="bold" fill="%s">%s</tspan>'
    text(RIGHT + 24, label.y + 4, "start", name:format(label.colour, label.line.name))
  end
  add("</svg>\n")
  return table.concat(parts, "\n")
end

return chart
