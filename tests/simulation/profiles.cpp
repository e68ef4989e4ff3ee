#include "simulation/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/perf_data_builder.h"
#include "support/text.h"

namespace jitfix::simulation {
namespace {

using Kind = Event::Kind;

/// Profilers store a caller as its return address.
std::vector<std::uint64_t> addresses_of(const Event& sample) {
  std::vector<std::uint64_t> addresses;
  addresses.reserve(sample.stack.size());
  for (const Hit& hit : sample.stack) {
    addresses.push_back(hit.address + (addresses.empty() ? 0 : 1));
  }
  return addresses;
}

std::string seconds(std::uint64_t time) {
  return fmt::format("{}.{:09}", time / kSecond, time % kSecond);
}

std::string call_graph_of(const World& world, const Event& sample) {
  std::string text = "1 cpu-clock: \n";
  for (const std::uint64_t address : addresses_of(sample)) {
    text += fmt::format("\t{:16x} [unknown] (/tmp/perf-{}.map)\n  ??:0\n", address,
                        world.lives[sample.life].mapped_by);
  }
  return text + "\n";
}

/// Empty for an event that perf does not see.
std::string task_event_of(const World& world, const Event& event) {
  const Life& life = world.lives[event.life];
  if (event.kind == Kind::kExec) {
    return fmt::format("PERF_RECORD_COMM exec: vm:{0}/{0}\n", life.process);
  }
  if (event.kind != Kind::kFork && event.kind != Kind::kThread && event.kind != Kind::kExit) {
    return {};
  }
  const Life& parent = event.kind == Kind::kFork ? world.lives[*life.parent] : life;
  return fmt::format("PERF_RECORD_{0}({1}:{2}):({3}:{3})\n",
                     event.kind == Kind::kExit ? "EXIT" : "FORK", life.process, event.thread,
                     parent.process);
}

/// `f3` of `JS:*f3 /src/a.js:1:1+0x4`. A listing of several names stays whole.
std::string function_in(std::string_view text) {
  if (contains(text, " | ")) return std::string(text);
  take_prefix(text, "JS:");
  take_prefix(text, "*");
  return std::string(text.substr(0, text.find_first_of(" +_")));
}

}  // namespace

std::string perf_data_of(const World& world) {
  test::PerfDataBuilder data;
  for (const Event& event : world.events) {
    const Life& life = world.lives[event.life];
    const test::PerfDataBuilder::Task task{life.process, event.thread};
    if (event.kind == Kind::kExec) {
      data.exec(life.process, event.time).mmap(task, event.time + 1, kCache, 4096);
    }
    if (event.kind == Kind::kFork) data.fork(task, world.lives[*life.parent].process, event.time);
    if (event.kind == Kind::kThread) data.fork(task, life.process, event.time);
    if (event.kind == Kind::kExit) data.exit(task, event.time);
    if (event.kind == Kind::kSample) data.sample(task, event.time, addresses_of(event));
  }
  return data.bytes();
}

std::string full_script_of(const World& world) {
  std::string text = "# clockid: monotonic (1)\n";
  for (const Event& event : world.events) {
    const std::string body =
        event.kind == Kind::kSample ? call_graph_of(world, event) : task_event_of(world, event);
    if (body.empty()) continue;
    text += fmt::format("vm {}/{} {}: {}", world.process_of(event), event.thread,
                        seconds(event.time), body);
  }
  return text;
}

std::string plain_script_of(const World& world, std::int64_t skew) {
  std::string text;
  for (const Event& event : world.events) {
    if (event.kind != Kind::kSample) continue;
    text += fmt::format("vm {} {}: {}", event.thread,
                        seconds(event.time + static_cast<std::uint64_t>(skew)),
                        call_graph_of(world, event));
  }
  return text;
}

std::vector<ShownStack> stacks_in_script(std::string_view script) {
  std::vector<ShownStack> stacks;
  bool follows_inlined = false;
  while (!script.empty()) {
    std::string_view line = take_line(script);
    if (contains(line, "cpu-clock:")) stacks.emplace_back();
    if (!line.starts_with('\t')) continue;
    take_word(line);
    if (!follows_inlined) stacks.back().emplace_back();
    std::string_view source = trim(take_line(script));
    follows_inlined = source.ends_with(" (inlined)");
    if (trim(line).starts_with("[unknown]")) continue;
    const std::string file(take_until(source, ':'));
    Frames& frames = stacks.back().back();
    frames.insert(frames.begin(), {function_in(trim(line)), file == "??" ? "" : "/src/" + file,
                                   static_cast<unsigned>(*parse_decimal(take_word(source)))});
  }
  return stacks;
}

std::string folded_stacks_of(const World& world) {
  std::string text;
  for (std::uint64_t cost = 1; const Event& event : world.events) {
    if (event.kind != Kind::kSample) continue;
    std::string frames;
    for (const std::uint64_t address : addresses_of(event)) {
      frames.insert(0, fmt::format(";[perf-{}.map <{:x}>]", world.process_of(event), address));
    }
    text += fmt::format("vm{} {}\n", frames, std::exchange(cost, 2 * cost));
  }
  return text;
}

std::vector<ShownStack> stacks_in_folded(std::string_view folded) {
  std::vector<ShownStack> stacks;
  while (!folded.empty()) {
    std::string_view line = take_line(folded);
    line = line.substr(0, line.rfind(' '));
    ShownStack& stack = stacks.emplace_back();
    for (take_until(line, ';'); !line.empty();) {
      const std::string_view frame = take_until(line, ';');
      if (!frame.ends_with("_[i]")) stack.emplace(stack.begin());
      if (!frame.starts_with("[perf-")) stack.front().push_back({function_in(frame), ""});
    }
  }
  return stacks;
}

std::string callgrind_parts_of(const World& world) {
  std::map<std::uint32_t, std::string> files;
  std::map<std::uint32_t, std::string> bodies;
  const auto end_part = [&](std::uint32_t process, const std::string& trigger) {
    files[process] += fmt::format(
        "pid: {}\ndesc: Trigger: {}\npositions: instr line\nevents: Ir\nob=???\nfl=???\n{}",
        process, trigger, std::exchange(bodies[process], {}));
  };
  for (std::uint64_t cost = 1; const Event& event : world.events) {
    const std::uint32_t process = world.process_of(event);
    if (event.kind == Kind::kSample) {
      const Hit& leaf = event.stack.front();
      bodies[process] += fmt::format("fn={:#x}\n{:#x} 0 {}\n", leaf.entry, leaf.address,
                                     std::exchange(cost, 2 * cost));
    } else if (event.start != 0 || event.kind == Kind::kFork) {
      end_part(process, fmt::format("Client Request: jitfix mark {}", event.time - 1));
    }
  }
  std::string text = "# callgrind format\n";
  for (const auto& [process, file] : files) {
    end_part(process, "Program termination");
    text += file;
  }
  return text;
}

}  // namespace jitfix::simulation
