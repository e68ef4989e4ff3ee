#include "record/switches.h"

#include <algorithm>
#include <fstream>

#include "record/process.h"
#include "support/re2.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

/// Whether the program only runs the words that follow its own.
bool is_prefix(std::string_view program) {
  return matches_whole(base_name(program),
                       "env|timeout|time|nice|ionice|chrt|taskset|numactl|nohup|setsid|setarch|"
                       "stdbuf|setpriv|runuser");
}

/// Empty unless the command is a script. A binary may be executable and yet unreadable.
std::vector<std::string> interpreter_of(const Command& command) {
  std::string head(256, '\0');
  std::ifstream(find_program(command.words.front()).value()).read(head.data(), 255);
  std::string_view line = head.c_str();
  return take_prefix(line, "#!") ? split_words(take_line(line)) : std::vector<std::string>();
}

/// The word that is run in the end, behind any prefixes with their operands.
std::size_t place_of_program(const std::vector<std::string>& words) {
  std::size_t place = 0;
  while (place + 1 < words.size() && is_prefix(words[place])) {
    for (++place; place + 1 < words.size() && matches_part(words[place], R"(^[-\d]|=)"); ++place) {
      const bool takes_name =
          matches_whole(words[place], "-[ugsoC]|--(user|group|unset|signal|chdir)");
      if (takes_name && place + 2 < words.size()) ++place;
    }
  }
  return place;
}

const Runtime* runtime_in(const std::vector<std::string>& words) {
  return words.empty() ? nullptr : runtime_of(words[place_of_program(words)]);
}

/// If the user has named the runtime, it may also be a launcher's argument or a renamed binary.
std::optional<std::size_t> place_of_runtime(const Command& command, const Runtime& runtime) {
  const std::vector<std::string>& words = command.words;
  if (runtime_in(words) == &runtime) return place_of_program(words);
  if (runtime_in(interpreter_of(command)) == &runtime) return std::nullopt;
  const auto found = std::ranges::find_if(words, [&](const std::string& word) {
    return !contains(word, "=") && runtime_of(word) == &runtime;
  });
  if (found != words.end()) return found - words.begin();
  const bool is_launcher = is_prefix(words.front()) || !interpreter_of(command).empty() ||
                           matches_whole(base_name(words.front()), "(ba|da|z)?sh|make|pg_ctl");
  return is_launcher ? std::nullopt : std::optional<std::size_t>(0);
}

void add_switches(Command& command, const Runtime& runtime, const Circumstances& circumstances) {
  const auto place = place_of_runtime(command, runtime);
  if (!place) return;
  const std::vector<std::string> switches = switches_of(runtime, circumstances, command);
  command.words.insert(runtime.takes_switches_last
                           ? command.words.end()
                           : command.words.begin() + static_cast<std::ptrdiff_t>(*place + 1),
                       switches.begin(), switches.end());
}

void add_settings(Command& command, std::span<const Setting> settings, const fs::path& helper,
                  const Circumstances& circumstances) {
  for (const Setting& setting : settings) {
    if (!circumstances.include(setting.under)) continue;
    const std::string name(setting.variable);
    const std::string value = replace_all(replace_all(setting.value, "{helper}", helper.native()),
                                          "{raw}", circumstances.raw.native());
    command.environment[name] = setting.join(value, command.variable(name));
  }
}

void add_copy_of_settings(Command& command, const Runtime& runtime, const fs::path& helper,
                          const Circumstances& circumstances) {
  if (runtime.copy_variable.empty()) return;
  std::vector<Setting> settings = runtime.settings;
  for (Setting& setting : settings) setting.variable = runtime.copy_variable;
  command.environment[std::string(runtime.copy_variable)] = "";
  add_settings(command, settings, helper, circumstances);
}

/// Asks the release on the PATH, since older ones would refuse to start.
bool takes_settings(const Runtime& runtime) {
  if (runtime.version_command.empty()) return true;
  const Command question{split_words(runtime.version_command)};
  return find_program(question.words.front()) &&
         matches_part(Tool(question).wait(), RE2(piece_of(runtime.version)));
}

}  // namespace

const Runtime* runtime_for(const Command& command, std::string_view name) {
  if (!name.empty()) return &*std::ranges::find(all_runtimes(), name, &Runtime::name);
  const Runtime* runtime = runtime_in(command.words);
  return runtime != nullptr ? runtime : runtime_in(interpreter_of(command));
}

bool Circumstances::include(Under under) const {
  switch (under) {
    case Under::kAll: break;
    case Under::kCallgrind: return profiler == Profiler::Kind::kValgrind;
    case Under::kSamplers: return profiler != Profiler::Kind::kValgrind;
    case Under::kPerf: return profiler == Profiler::Kind::kPerf;
    case Under::kGdbJit: return uses_gdb_jit;
  }
  return true;
}

std::vector<std::string> switches_of(const Runtime& runtime, const Circumstances& circumstances,
                                     const Command& command) {
  std::vector<std::string> words;
  for (const Switches& switches : runtime.switches) {
    const auto rules_out = [&](const std::string& word) {
      return !switches.unless.empty() && contains(word, switches.unless);
    };
    if (!circumstances.include(switches.under) || std::ranges::any_of(command.words, rules_out)) {
      continue;
    }
    std::ranges::move(split_words(switches.words), std::back_inserter(words));
  }
  return words;
}

Switched with_symbols(Command command, const Runtime* runtime, const Circumstances& circumstances,
                      Helpers& helpers) {
  Switched result{std::move(command)};
  add_settings(result.command, settings_for_libraries(), {}, circumstances);
  for (const Runtime& one : all_runtimes()) {
    const auto helper = one.helper.empty() ? fs::path() : helpers.find(one.helper);
    if (!helper) {
      result.left_out[&one] = Helpers::absence_of(one.helper);
      if (&one == runtime) throw Error("{}", result.left_out[&one]);
    } else if (&one == runtime || (!one.only_on_request && takes_settings(one))) {
      add_settings(result.command, one.settings, *helper, circumstances);
      add_copy_of_settings(result.command, one, *helper, circumstances);
    } else if (!one.only_on_request) {
      result.left_out[&one] = fmt::format(
          "{0} got no switches, since the one on the PATH is missing or too old; if the one that "
          "ran is newer, pass --runtime {0}",
          one.name);
    }
  }
  if (runtime != nullptr) add_switches(result.command, *runtime, circumstances);
  return result;
}

}  // namespace jitfix::record
