#include "record/command.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>

#include "support/text.h"

namespace jitfix::record {

std::string Command::variable(const std::string& name) const {
  if (environment.contains(name)) return environment.at(name);
  const char* inherited = std::getenv(name.c_str());
  return inherited != nullptr ? inherited : "";
}

void Command::add_to_variable(const std::string& name, const std::string& value,
                              std::string_view separator) {
  const std::string own = variable(name);
  environment[name] = fmt::format("{}{}{}", own, own.empty() ? "" : separator, value);
}

std::string Command::spelled() const {
  std::vector<std::string> parts;
  parts.reserve(environment.size() + words.size());
  for (const auto& [name, value] : environment) parts.push_back(name + "=" + shell_word(value));
  for (const std::string& word : words) parts.push_back(shell_word(word));
  return fmt::to_string(fmt::join(parts, " "));
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto can_run = [](const fs::path& path) {
    return ::access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path);
  };
  if (contains(name, "/")) return can_run(name) ? std::optional<fs::path>(name) : std::nullopt;
  const char* variable = std::getenv("PATH");
  for (std::string_view folders = variable != nullptr ? variable : "/bin:/usr/bin";
       !folders.empty();) {
    const fs::path path = fs::path(take_until(folders, ':')) / name;
    if (can_run(path)) return path;
  }
  return std::nullopt;
}

}  // namespace jitfix::record
