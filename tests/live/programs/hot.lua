local function hot_loop(turns)
  local state = 1
  for turn = 1, turns do state = (state * 31 + turn) % 65521 end
  return state
end

local total = 0
for _ = 1, 100 do total = total + hot_loop(20000) end
print(total)
