#include "support/callgrind_model.h"

#include <re2/re2.h>

#include <optional>

#include "support/text.h"

namespace jitfix::test {
namespace {

using Line = CallgrindModel::Line;

class ModelReader {
 public:
  explicit ModelReader(CallgrindModel& model) : model_(model) {}

  void read(std::string_view line) {
    if (line.empty()) return;
    if (is_digit(line[0]) || contains("+-*", line.substr(0, 1))) {
      return read_costs(split_words(line));
    }
    if (take_prefix(line, "positions:")) columns_ = split_words(line);
    const std::string key(take_until(line, '='));
    if (key == "ob") at_.object = name("ob", line);
    if (key == "fl" || key == "fi" || key == "fe") at_.file = name("fl", line);
    if (key == "fn") at_.function = name("fn", line);
    if (key == "cob") callee_.object = name("ob", line);
    if (key == "cfi" || key == "cfl") callee_.file = name("fl", line);
    if (key == "cfn") callee_.function = name("fn", line);
    if (key == "jfi" || key == "jfn") name(key == "jfi" ? "fl" : "fn", line);
    if (key == "calls") read_call(line);
  }

 private:
  std::string name(const std::string& kind, std::string_view value) {
    std::string number;
    std::string text;
    if (!RE2::FullMatch(std::string(value), numbered_, &number, &text)) {
      return std::string(trim(value));
    }
    if (RE2::FullMatch(text, mangled_)) {
      std::string spelled;
      for (const std::string& part : split(text, '\'')) {
        spelled += "'" + (part[0] == '(' ? names_.at(kind + part) : part);
      }
      text = spelled.substr(1);
    }
    if (!text.empty()) names_[kind + number] = text;
    return names_.at(kind + number);
  }

  void move(Line& line, const std::vector<std::string>& words) const {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column] == "bb" || words.at(column) == "*") continue;
      std::uint64_t& value = columns_[column] == "line" ? line.line : line.address;
      value = (is_digit(words[column][0]) ? 0 : value) + std::stoull(words[column], nullptr, 0);
    }
  }

  void read_call(std::string_view value) {
    count_ = std::stoull(std::string(take_word(value)));
    callee_.address = at_.address;
    callee_.line = at_.line;
    move(callee_, split_words(value));
    if (callee_.object.empty()) callee_.object = at_.object;
    if (callee_.file.empty()) callee_.file = at_.file;
  }

  void read_costs(const std::vector<std::string>& words) {
    move(at_, words);
    at_.cost = words.size() > columns_.size() ? std::stoull(words[columns_.size()]) : 0;
    if (count_) {
      model_.calls.push_back({at_, callee_, *std::exchange(count_, std::nullopt)});
      callee_.object = callee_.file = "";
      return;
    }
    if (at_.cost != 0) model_.lines.push_back(at_);
    model_.totals.resize(std::max(model_.totals.size(), words.size() - columns_.size()));
    for (std::size_t n = columns_.size(); n < words.size(); ++n) {
      model_.totals[n - columns_.size()] += std::stoull(words[n]);
    }
  }

  CallgrindModel& model_;
  const RE2 numbered_{R"((\(\d+\)) ?(.*?)\r?)", RE2::Latin1};
  const RE2 mangled_{R"(\(\d+\)('\d+|'\(\d+\))+)"};
  std::vector<std::string> columns_ = {"line"};
  std::map<std::string, std::string> names_;
  Line at_;
  Line callee_;
  std::optional<std::uint64_t> count_;
};

std::string without_suffixes(std::string name, const Costs& known = {}) {
  while (!known.contains(name) && contains(name, "'")) name.resize(name.rfind('\''));
  return name;
}

}  // namespace

CallgrindModel::CallgrindModel(std::string_view text) {
  ModelReader reader(*this);
  while (!text.empty()) reader.read(take_line(text));
}

Costs CallgrindModel::self_costs(const std::string& object, const Costs& known) const {
  Costs costs;
  for (const Line& line : lines) {
    if (line.object == object) costs[without_suffixes(line.function, known)] += line.cost;
  }
  return costs;
}

Costs CallgrindModel::inclusive_costs(const std::string& object) const {
  Costs costs = self_costs(object);
  for (const Call& call : calls) {
    if (call.site.object == object) costs[without_suffixes(call.site.function)] += call.site.cost;
  }
  return costs;
}

Costs CallgrindModel::call_counts(const std::string& object) const {
  Costs counts;
  for (const auto& [site, target, count] : calls) {
    if (site.object != object || target.object != object) continue;
    counts[without_suffixes(site.function) + " -> " + without_suffixes(target.function)] += count;
  }
  return counts;
}

std::set<std::string> CallgrindModel::unbalanced() const {
  Costs balance;
  for (const Line& line : lines) balance[line.object + ":" + line.function] += line.cost;
  for (const Call& call : calls) {
    balance[call.site.object + ":" + call.site.function] += call.site.cost;
    balance[call.target.object + ":" + call.target.function] -= call.site.cost;
  }
  std::set<std::string> names;
  for (const auto& [name, rest] : balance) {
    if (rest != 0) names.insert(name);
  }
  return names;
}

}  // namespace jitfix::test
