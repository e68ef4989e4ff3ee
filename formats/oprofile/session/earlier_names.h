#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "oprofile/session/session_tree.h"
#include "symbolize/lookup.h"
#include "symbols/load.h"

namespace jitfix::oprofile {

/// The names that opjitconv had given. They outlast their `.jo` files, which have to go: opreport
/// hides the samples beside one that it does not cover.
class EarlierNames {
 public:
  explicit EarlierNames(const SessionTree& tree);

  /// Null if opjitconv had no names for `image`.
  Lookup* of(const Image& image) const;
  /// Puts the `.jo` files where opreport does not look, and adds them to `replaced`.
  void set_aside(TreeWriter& writer, std::set<fs::path>& replaced, Diagnostics& diagnostics) const;

 private:
  const SessionTree& tree_;
  NameRules rules_;
  std::map<std::optional<ProcessId>, std::unique_ptr<Lookup>> processes_;
};

}  // namespace jitfix::oprofile
