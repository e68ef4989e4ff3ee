#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "oprofile/session/table.h"
#include "support/address.h"

namespace jitfix::oprofile {

/// opreport compares an image's time with the samples'. A fixed one keeps the output repeatable.
inline constexpr std::uint64_t kStubTime = 1'000'000'000;

/// Sorts samples into the files that they belong in once some have moved to the stub.
class Rekeyer {
 public:
  /// An offset into the stub, or nothing for an end of a sample that stays.
  using Move = std::optional<std::uint64_t>;

  /// `stub_image` is the stub as a sample file's path spells it. The files that lose samples are
  /// added to `replaced`.
  Rekeyer(const SessionTree& tree, std::string stub_image, std::set<fs::path>& replaced)
      : tree_(tree), stub_image_(std::move(stub_image)), replaced_(replaced) {}

  void add(const Table& table, const Sample& sample, Move image, Move callee);
  /// Writes the files that have changed, and checks that they hold all samples.
  void write(TreeWriter& writer) const;

 private:
  SampleFile& file_for(const Table& table, bool image_moves, bool callee_moves);

  const SessionTree& tree_;
  std::string stub_image_;
  std::set<fs::path>& replaced_;

  std::map<fs::path, SampleFile> files_;
  /// By source and by which ends have moved, so that no path is spelled more than once.
  std::map<std::tuple<const Table*, bool, bool>, SampleFile*> targets_;
  Wide total_ = 0;
};

}  // namespace jitfix::oprofile
