local model = {}

--- The pieces, and the positions of their first and last bytes.
function model.split(text, separators, skips_empty)
  local pieces, firsts, lasts, first = {}, {}, {}, 1
  for at = 1, #text + 1 do
    if at > #text or separators:find(text:sub(at, at), 1, true) then
      if at > first or not skips_empty then
        local count = #pieces + 1
        pieces[count], firsts[count], lasts[count] = text:sub(first, at - 1), first, at - 1
      end
      first = at + 1
    end
  end
  return pieces, firsts, lasts
end

return model
