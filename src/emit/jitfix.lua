-- Tells jitfix where LuaJIT's traces are:  luajit -ljitfix program.lua
--
-- Each trace is logged as TRACE_7::program.lua:13 to jit-PID.ranges in $JITFIX_DIR, or else in
-- $TMPDIR or /tmp, with the function that it begins in. After a fork, the child's first trace begins
-- a file of its own.
local ffi = require("ffi")
local util = require("jit.util")

ffi.cdef([[
  int getpid(void);
  int jitfix_clock(int clock, long* time) __asm__("clock_gettime");
  int jitfix_statx(int folder, const char* path, int flags, unsigned mask, void* status) __asm__("statx");
]])
jit.off(true, true)

local function setting(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

local directory = setting("JITFIX_DIR") or setting("TMPDIR") or "/tmp"
local logged = {}
local origins = {}
local file, owner

local function file_of_this_process()
  local pid = ffi.C.getpid()
  if pid ~= owner then
    local path = string.format("%s/jit-%d.ranges", directory, pid)
    -- "x" refuses a file or a link that someone else has put there.
    os.remove(path)
    file, owner = assert(io.open(path, "wx")), pid
    file:write(table.concat(logged))
  end
  return file
end

-- Opening a pipe again could wait for ever.
local function is_regular_file(path)
  local AT_FDCWD, STATX_TYPE, MODE_INDEX, S_IFREG = -100, 1, 14, 8
  local status = ffi.new("uint16_t[128]")
  pcall(function() ffi.C.jitfix_statx(AT_FDCWD, path, 0, STATX_TYPE, status) end)
  return math.floor(status[MODE_INDEX] / 4096) == S_IFREG
end

local sources = {}

local function line_of(path, number)
  if not sources[path] then
    local lines, source = {}, is_regular_file(path) and io.open(path)
    if source then
      for line in source:lines() do lines[#lines + 1] = line end
      source:close()
    end
    sources[path] = lines
  end
  return sources[path][number] or ""
end

-- Lua's functions have no names, but their definitions mostly do. Of several on a line, any may be meant.
local function name_of(path, first_line)
  if first_line == 0 then return "(main)" end
  local code = line_of(path, first_line):gsub("%-%-.*", "")
  local _, count = code:gsub("%f[%w_]function%f[^%w_]", "")
  return count == 1 and (code:match("function%s+([%w_.:]+)") or code:match("([%w_.]+)%s*=%s*function"))
    or "(anonymous)"
end

local function one_line(text) return (text:gsub("[\r\n\t]", " ")) end

local function origin_of(func, pc)
  local info = util.funcinfo(func, pc)
  -- `loc` has only the last part of the path.
  local path = info.source and info.source:match("^@(.*)")
  if not path then return { place = one_line(info.loc or "?") } end
  return {
    place = one_line(string.format("%s:%d", path, info.currentline)),
    file = one_line(path),
    line = info.currentline,
    name = name_of(path, info.linedefined),
  }
end

local CLOCK_MONOTONIC = 1
local time = ffi.new("long[2]")

local function now()
  ffi.C.jitfix_clock(CLOCK_MONOTONIC, time)
  return string.format("%d%09d", tonumber(time[0]), tonumber(time[1]))
end

local function log(trace)
  local code, start = util.tracemc(trace)
  if not code then return end
  if start < 0 then start = start + 2 ^ 32 end
  local origin = origins[trace] or { place = "?" }
  local line = string.format("#+t %s\n0x%x 0x%x TRACE_%d::%s\n",
    now(), start, start + #code, trace, origin.place)
  if origin.file then
    line = line .. string.format("#+f 1 %s\t%s\n#+p 0 %x 1:%d\n", origin.file, origin.name, #code, origin.line)
  end
  file_of_this_process():write(line)
  file:flush()
  logged[#logged + 1] = line
end

file_of_this_process()
jit.attach(function(event, trace, func, pc)
  if event == "start" then origins[trace] = origin_of(func, pc) end
  if event == "stop" then log(trace) end
end, "trace")
