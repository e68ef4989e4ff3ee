#pragma once

#include <optional>
#include <string_view>

#include "callgrind/attribute/inlined_calls.h"
#include "callgrind/attribute/native_glue.h"
#include "callgrind/attribute/plan.h"
#include "format.h"
#include "image/image_builder.h"

namespace jitfix::callgrind {

/// What a pass over a profile has named.
struct Named {
  std::string obstacle;         ///< See Rewritten.
  image::ImageBuilder symbols;  ///< Only with `--emit-elf`.
};

struct KeptBetweenPasses {
  Names names;
  AddressClassifier classifier;
};

/// The stage between reading and writing, for one pass: learns from each block, has it planned, and
/// keeps the books.
class Attributor {
 public:
  /// Named code goes into `object`.
  Attributor(const Job& job, KeptBetweenPasses& memory, const Header& header,
             std::string_view object);

  void follow_header(const Block& block);
  /// Takes the next block of a body, and adds its plan to `lists`. The plan lasts until the next.
  const Plan& plan(const Block& block, bool jumps_recorded, PlanLists& lists);
  /// The same, but a block in which nothing gets a name has no plan.
  const Plan* plan_if_changed(const Block& block, bool jumps_recorded, PlanLists& lists);

  /// The calls that connect what the plans have split. They are complete only at the end of a body,
  /// since Callgrind scatters some functions over several blocks.
  std::vector<TailCall> take_added_calls();

  /// `file` is for messages.
  Named finish(std::string_view file);

 private:
  BlockFacts learn(const Block& block);
  bool note_if_changed(const Block& block, const BlockFacts& facts);
  const Plan& plan(const Block& block, const BlockFacts& facts, bool jumps_recorded,
                   PlanLists& lists);
  void leave(const Block& block, const BlockFacts& facts);
  bool may_be_glue(const Block& block, const BlockFacts& facts);
  void book(const Block& block, const BlockFacts& facts, const Plan& plan);

  const Job& job_;
  Coverage& coverage_;
  AddressClassifier& classifier_;
  const Layout& layout_;
  KnownFacts known_;
  Namer namer_;
  InlinedCalls inlined_;
  NativeGlue glue_;
  RunScanner scanner_;
  Plan plan_;
  std::map<std::tuple<NameId, NameId, NameId>, TailCallGraph> graphs_;  ///< Of split functions.
  Named named_;
  bool lacked_addresses_ = false;
};

using Pass = std::function<Rewritten(const Job&, KeptBetweenPasses&)>;

/// A rewrite that runs `pass`, and asks to run it again if it has relied on a wrong guess.
std::function<Rewritten(const Job&)> retry_if_misclassified(Pass pass);

}  // namespace jitfix::callgrind
