#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/name_rules.h"

namespace jitfix::symbols {

/// Finds the rows of V8's jitdump whose file may be wrong. Only optimised code has such rows:
///
/// - Up to Node 20 at least, an inlined callee's lines have the caller's file.
/// - In Node 26, the first row after each change of file has the file before.
///
/// A callee that is hot enough to be inlined has been compiled itself. So a line can be another
/// file's only if a function of the dump begins shortly before that line, in another file.
class V8LineCheck {
 public:
  void add_function(std::string_view name);
  /// `rows` must stay where they are.
  void add_table(std::string_view function, std::vector<LineRow>& rows);
  void blank_doubtful_rows();

 private:
  bool could_be_elsewhere(const SourceLine& source) const;

  NameRules rules_;
  std::map<std::uint32_t, std::set<std::string, std::less<>>> files_by_first_line_;
  std::vector<std::vector<LineRow>*> optimised_;
  bool has_baseline_code_ = false;
  bool names_inlined_files_ = false;
};

}  // namespace jitfix::symbols
