#pragma once

#include <map>

#include "callgrind/attribute/known_facts.h"
#include "symbolize/coverage.h"

namespace jitfix::callgrind {

/// Valgrind knows an object's `.text` alone, so it lists `.plt`, `.init` and `.fini` as anonymous
/// code. This class keeps their cost out of the coverage. It knows them by their shape: a jump into
/// a real object and little else, or the handful of instructions that the C library's start files
/// put there, run once.
///
/// Callgrind may list one function in several places of a part, so the shape is that of all the
/// function's blocks together.
class NativeGlue {
 public:
  explicit NativeGlue(const KnownFacts& known) : known_(known) {}

  /// Takes an anonymous block without any name, if it is small enough to be a piece of glue.
  bool set_aside(const Block& block, Address entry, const Verdict& unnamed);
  /// At the end of a part: books what was set aside and has turned out to be no glue.
  void book_the_rest(Coverage& coverage);

 private:
  struct Shape {
    bool is_glue() const;

    Verdict unnamed;
    Address entry = 0;
    Cost instructions = 0;
    Wide jumps = 0;  ///< Into real objects.
    Cost run_once = 0;
    /// On x86-64 and Arm alike, the first instruction of start code takes four bytes.
    bool has_second_at_four = false;
  };

  void add_lines(const Block& block, Shape& shape) const;

  const KnownFacts& known_;
  std::map<NameId, Shape> shapes_;  ///< By function.
};

}  // namespace jitfix::callgrind
