#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "callgrind/attribute/plan.h"
#include "callgrind/attribute/tail_calls.h"
#include "callgrind/write/chunk_output.h"

namespace jitfix::callgrind {

/// The parts of a run, added up line by line. They cannot just be joined: a call that is under way
/// when a part ends goes on in the next with the count 0, and callgrind_annotate takes the cost of
/// such a call for the caller's own.
class MergedProfile {
 public:
  MergedProfile(const Names& names, const Layout& layout) : names_(names), layout_(layout) {}

  void add_header_line(const Block& block);
  void add(const Block& block, const Plan& plan);
  void add(const TailCall& call);
  void write(Output& output);

 private:
  /// Equal names have one number, whichever part they are from.
  using Number = std::uint32_t;
  using Function = std::array<Number, 3>;  ///< Object, file and name.

  struct Line {
    Number file = 0;
    Position position{};
    Record::Kind kind = Record::Kind::kCosts;
    Function target{};
    Number target_file = 0;
    Position target_position{};

    auto key() const {
      return std::tie(file, position, kind, target, target_file, target_position);
    }
    bool operator<(const Line& other) const { return key() < other.key(); }
  };
  struct Amounts {
    Wide count = 0;
    Wide executed = 0;  ///< Of a conditional jump.
    Sums costs;
  };

  Number number_of(NameId name);
  Function function_of(const Identity& identity);
  Amounts& amounts_of(const OutputPosition& site, Record::Kind kind, const OutputPosition& target);
  std::string spell(NameKind kind, Number number);
  std::string spell(const Position& position) const;
  std::string spell(const Function& function, const Line& line, const Amounts& amounts);

  const Names& names_;
  const Layout& layout_;
  std::string header_;
  std::optional<Layout> first_layout_;
  ByName<Number> numbers_;
  std::unordered_map<std::string_view, Number> by_text_;
  std::vector<std::pair<std::string_view, unsigned>> texts_ = {
      {}};  ///< With a bit for each kind that is defined.
  std::map<Function, std::map<Line, Amounts>> functions_;
  Sums totals_;
};

}  // namespace jitfix::callgrind
