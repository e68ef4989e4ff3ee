#include "perf/data/added_mappings.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace jitfix::perf {
namespace {

/// perf needs only the pieces. An unwinder also needs the stub's headers below the code.
///
/// Hotspot ignores a mapping's file offset, unless the latest mapping at offset 0 was of the same
/// file and lies below. It then counts from that base. So each piece follows a mapping of the
/// stub's start at the right distance. Hotspot accepts a higher base only after a lower mapping at
/// another offset. It skips a mapping that it already has, unless that is empty.
class MappingAdder {
 public:
  explicit MappingAdder(const image::MappableImage& stub) : stub_(stub) {}

  std::vector<AddedMapping> run(const MappingPlan& plan) {
    for (const PlannedMapping& mapping : plan.mappings) {
      std::optional<std::uint64_t> offset;
      if (mapping.piece) {
        const image::MappableImage::Place& place = stub_.places[*mapping.piece];
        switch_base(mapping, place.base);
        offset = place.offset + mapping.offset;
      }
      const auto [first, last] = mapping.extent;
      added_.push_back({mapping.anchor, first, last - first + 1, offset});
    }
    std::ranges::stable_sort(added_, {}, [](const AddedMapping& one) { return one.anchor.record; });
    return std::move(added_);
  }

 private:
  struct Bases {
    std::set<Address> mapped;
    std::optional<Address> latest;
  };

  void switch_base(const PlannedMapping& mapping, std::optional<Address> base) {
    Bases& bases = bases_[mapping.process];
    if (const Extent& covered = mapping.newly_mapped; !covered.empty()) {
      bases.mapped.erase(bases.mapped.lower_bound(covered.first),
                         bases.mapped.upper_bound(covered.last));
      bases.latest.reset();
    }
    const std::optional<Address> before = std::exchange(bases.latest, base);
    if (!base || base == before) return;
    if (stub_.header_bytes > 0) {
      added_.push_back({mapping.anchor, *base, stub_.header_bytes, std::nullopt});
      added_.push_back({mapping.anchor, *base, stub_.header_bytes, 0});
      return;
    }
    if (!before || base > before) added_.push_back({mapping.anchor, 1, 0, 1});
    if (bases.mapped.insert(*base).second) added_.push_back({mapping.anchor, *base, 1, 0});
    added_.push_back({mapping.anchor, *base, 0, 0});
  }

  const image::MappableImage& stub_;
  std::unordered_map<ProcessId, Bases> bases_;
  std::vector<AddedMapping> added_;
};

}  // namespace

std::vector<AddedMapping> added_mappings(const MappingPlan& plan,
                                         const image::MappableImage& stub) {
  return MappingAdder(stub).run(plan);
}

}  // namespace jitfix::perf
