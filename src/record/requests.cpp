#include "record/requests.h"

#include <algorithm>

#include "record/advice.h"
#include "support/re2.h"

namespace jitfix::record {
namespace {

/// The nearest ancestor with symbols whose code `process` still has, since it ran no program
/// itself.
std::optional<ProcessId> ancestor_of(ProcessId process, const Remains& remains) {
  for (Nanoseconds until = kForever; remains.events.contains(process);) {
    const ProcessEvents& own = remains.events.at(process);
    if (own.parent == 0 || own.forked_at >= until || own.start_before(until) != own.forked_at) {
      break;
    }
    until = own.forked_at;
    process = own.parent;
    if (!remains.with_symbols.contains(process)) continue;
    // The symbols are those of the ancestor's last program.
    return remains.events.at(process).last_exec() < until ? std::optional(process) : std::nullopt;
  }
  return std::nullopt;
}

/// How likely a process is to be the one that the user cares for, the likeliest first.
enum class Role { kAskedFor, kRuntime, kLauncher, kWithoutSymbols };

Role role_of(ProcessId process, const RecordPlan& plan, const Remains& remains) {
  if (!remains.with_symbols.contains(process)) return Role::kWithoutSymbols;
  const ProcessEvents& own = remains.events.at(process);
  const auto is_launcher = [](const ProcessEvents::Program& program) {
    return matches_whole(program.path.filename().native(), "p?np[mx]|yarn|corepack|mvnw?|gradlew?");
  };
  if (std::ranges::any_of(own.programs, is_launcher)) return Role::kLauncher;
  const Runtime* runtime =
      own.programs.empty() ? nullptr : runtime_of(own.programs.back().path.native());
  return runtime == nullptr || runtime == plan.runtime ? Role::kAskedFor : Role::kRuntime;
}

/// Without any symbols, the largest profile is the likeliest to show the JIT code that lacks them.
ProcessId main_process(const RecordPlan& plan, const Remains& remains) {
  const auto size = [](const auto& one) { return fs::file_size(one.second); };
  const auto rank = [&](const auto& one) {
    return std::pair(role_of(one.first, plan, remains), one.first != remains.first_process);
  };
  return (remains.with_symbols.empty() ? std::ranges::max_element(remains.profiles, {}, size)
                                       : std::ranges::min_element(remains.profiles, {}, rank))
      ->first;
}

}  // namespace

std::vector<Request> requests_for(const RecordPlan& plan, const Remains& remains, Request model,
                                  Diagnostics& diagnostics) {
  model.format_options.merge_parts = plan.profiler->kind == Profiler::Kind::kValgrind;
  model.is_whole_run = !plan.options.process && model.symbols.empty();
  model.advise = [&plan, events = std::make_shared<Events>(remains.events)](
                     const fs::path& profile) { return advice_on_symbols(plan, *events, profile); };
  const ProcessId main = main_process(plan, remains);
  std::vector<Request> requests = {model};
  requests.front().tasks = {{remains.profiles.at(main), plan.output, {}, main}};
  model.format_options.emit_elf.reset();
  for (const auto& [process, profile] : remains.profiles) {
    const bool has_own = remains.with_symbols.contains(process);
    const auto parent = has_own ? std::nullopt : ancestor_of(process, remains);
    if (process == main || (!has_own && !parent)) continue;
    const std::string name = fmt::format("{}.{}", process, plan.output.filename().string());
    requests.emplace_back(model).tasks = {
        {profile, plan.output.parent_path() / name, {}, process, parent}};
  }
  if (requests.size() < remains.profiles.size()) {
    diagnostics.note("the raw folder also has {} without JIT symbols",
                     counted(remains.profiles.size() - requests.size(), "profile"));
  }
  return requests;
}

}  // namespace jitfix::record
