-- Compiles one loop after another at the same address. That of genN.lua turns N million times.
for g = 1, 4 do
  local loop = load("local s = 0 for i = 1, ... do s = s + i end return s", "@gen" .. g .. ".lua")
  loop(g * 1000000)
  jit.flush()
end
