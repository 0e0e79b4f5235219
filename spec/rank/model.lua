-- Ranking metrics and gradients straight from their definitions, pair by pair.
local model = {}

local NAN = 0 / 0
local EMPTY = { one = 1, zero = 0, skip = NAN }

local function log2(x)
  return math.log(x) / math.log(2)
end

local function discount(place)
  return 1 / log2(place + 1)
end

local function gain(label, options)
  return options.gain == "linear" and label or 2 ^ label - 1
end

local function hit(row)
  return row.label > 0 and 1 or 0
end

local function ranked_groups(scores, labels, options)
  local offsets, groups = options.offsets or { 0, #scores }, {}
  for group = 1, #offsets - 1 do
    local rows = {}
    for at = offsets[group] + 1, offsets[group + 1] do
      local weight = options.weights and options.weights[at] or 1
      rows[#rows + 1] = { at = at, score = scores[at], label = labels[at], weight = weight }
    end
    table.sort(rows, function(a, b)
      return a.score > b.score or a.score == b.score and a.at < b.at
    end)
    groups[group] = rows
  end
  return groups
end

--- For each place: the mean worth of the rows that tie there, and the last place of those.
local function tied_worths(rows, options, worth)
  local means, ends, first = {}, {}, 1
  for last, row in ipairs(rows) do
    if options.ties == "first" or last == #rows or rows[last + 1].score ~= row.score then
      local sum = 0
      for place = first, last do
        sum = sum + worth(rows[place])
      end
      for place = first, last do
        means[place], ends[place] = sum / (last - first + 1), last
      end
      first = last + 1
    end
  end
  return means, ends
end

local function dcg(rows, k, options)
  local gains = tied_worths(rows, options, function(row)
    return gain(row.label, options)
  end)
  local sum = 0
  for place = 1, math.min(k, #rows) do
    sum = sum + gains[place] * discount(place)
  end
  return sum
end

local function best_dcg(rows, k, options)
  local best = {}
  for place, row in ipairs(rows) do
    best[place] = row
  end
  table.sort(best, function(a, b)
    return a.label > b.label
  end)
  return dcg(best, k, { gain = options.gain, ties = "first" })
end

local function running_hits(rows)
  local hits, harmonic = { [0] = 0 }, { [0] = 0 }
  for place, row in ipairs(rows) do
    hits[place] = hits[place - 1] + hit(row)
    harmonic[place] = harmonic[place - 1] + hit(row) / place
  end
  return hits, harmonic
end

local metrics = {}

function metrics.auc(rows)
  local right, all = 0, 0
  for _, high in ipairs(rows) do
    for _, low in ipairs(rows) do
      if high.label > low.label then
        local credit = high.score > low.score and 1 or high.score == low.score and 0.5 or 0
        right, all = right + credit * high.weight * low.weight, all + high.weight * low.weight
      end
    end
  end
  return all > 0 and right / all or NAN
end

function metrics.ndcg(rows, k, options)
  local best = best_dcg(rows, k, options)
  return best > 0 and dcg(rows, k, options) / best or EMPTY[options.empty or "skip"]
end

--- For each place: its share of a hit, the precision there, and its tie's last place.
local function precisions(rows, options)
  local shares, ends = tied_worths(rows, options, hit)
  local at, sum = {}, 0
  for place, share in ipairs(shares) do
    sum = sum + share
    at[place] = sum / place
  end
  return shares, at, ends
end

function metrics.average_precision(rows, k, options)
  local shares, precision_at, ends = precisions(rows, options)
  local relevant, sum = running_hits(rows)[#rows], 0
  for place = 1, math.min(k, #rows) do
    sum = sum + shares[place] * precision_at[math.min(ends[place], k)]
  end
  return relevant > 0 and sum / math.min(relevant, k) or EMPTY[options.empty or "skip"]
end

function metrics.precision(rows, k, options)
  local _, precision_at = precisions(rows, options)
  return precision_at[math.min(k, #rows)] or NAN
end

local function group_weight(options, group)
  return options.group_weights and options.group_weights[group] or 1
end

function model.measure(metric, scores, labels, options)
  local values, sum, weights = {}, 0, 0
  for group, rows in ipairs(ranked_groups(scores, labels, options)) do
    local value, weight = metrics[metric](rows, options.k or math.huge, options), 0
    values[group] = value
    if value == value then
      weight = group_weight(options, group)
      sum = sum + weight * value
    end
    weights = weights + weight
  end
  return weights > 0 and sum / weights or NAN, values
end

--- A function of two places: their pair's weight, which is 0 if their labels count as equal.
local function pair_weigher(rows, k, options)
  local best, hits, harmonic = best_dcg(rows, k, options), running_hits(rows)
  return function(a, b)
    local upper, lower = rows[a], rows[b]
    if upper.label == lower.label or options.objective == "map" and hit(upper) == hit(lower) then
      return 0
    elseif options.objective == "pairwise" then
      return 1
    elseif options.objective == "map" then
      local change = (hits[a] + 1 - hit(upper)) / a - hits[b] / b + harmonic[b - 1] - harmonic[a]
      return math.abs(change) / hits[#rows]
    end
    local gains = gain(upper.label, options) - gain(lower.label, options)
    return math.abs(gains * (discount(a) - discount(b))) / best
  end
end

local function pull_pairs(rows, options, gradients, hessians)
  local k, strength = options.k or 32, 0
  local weigh = pair_weigher(rows, k, options)
  for a = 1, math.min(k, #rows) do
    for b = a + 1, #rows do
      local high, low, weight = rows[a], rows[b], weigh(a, b)
      if high.label < low.label then
        high, low = low, high
      end
      local lead = high.score - low.score
      local chance = 1 / (1 + math.exp(-lead))
      if options.normalize_scores ~= false and rows[1].score ~= rows[#rows].score then
        weight = weight / (math.abs(lead) + 0.01)
      end
      local lambda = (chance - 1) * weight
      local curvature = 2 * math.max(chance * (1 - chance), 1e-16) * weight
      gradients[high.at], gradients[low.at] =
        gradients[high.at] + lambda, gradients[low.at] - lambda
      hessians[high.at], hessians[low.at] =
        hessians[high.at] + curvature, hessians[low.at] + curvature
      strength = strength - 2 * lambda
    end
  end
  return strength
end

function model.gradients(scores, labels, options)
  local groups, gradients, hessians, weights = ranked_groups(scores, labels, options), {}, {}, 0
  for at = 1, #scores do
    gradients[at], hessians[at] = 0, 0
  end
  for group = 1, #groups do
    weights = weights + group_weight(options, group)
  end
  for group, rows in ipairs(groups) do
    local strength = pull_pairs(rows, options, gradients, hessians)
    local factor = group_weight(options, group) * #groups / weights
    if options.normalize ~= false and strength > 0 then
      factor = factor * log2(1 + strength) / strength
    end
    for _, row in ipairs(rows) do
      gradients[row.at], hessians[row.at] = gradients[row.at] * factor, hessians[row.at] * factor
    end
  end
  return gradients, hessians
end

return model
