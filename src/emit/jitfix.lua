-- Tells jitfix where LuaJIT's traces are:  luajit -ljitfix program.lua
--
-- Each trace is logged as TRACE_7::program.lua:13 to jit-PID.ranges in $JITFIX_DIR, or else in
-- $TMPDIR or /tmp. After a fork, the child's first trace begins a file of its own.
local ffi = require("ffi")
local util = require("jit.util")

ffi.cdef([[
  int getpid(void);
  int jitfix_clock(int clock, long* time) __asm__("clock_gettime");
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

local function origin_of(func, pc)
  local info = util.funcinfo(func, pc)
  -- `loc` has only the last part of the path.
  local path = info.source and info.source:match("^@(.*)")
  local origin = path and string.format("%s:%d", path, info.currentline) or info.loc or "?"
  return (origin:gsub("[\r\n]", " "))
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
  local line = string.format("#+t %s\n0x%x 0x%x TRACE_%d::%s\n",
    now(), start, start + #code, trace, origins[trace] or "?")
  file_of_this_process():write(line)
  file:flush()
  logged[#logged + 1] = line
end

file_of_this_process()
jit.attach(function(event, trace, func, pc)
  if event == "start" then origins[trace] = origin_of(func, pc) end
  if event == "stop" then log(trace) end
end, "trace")
