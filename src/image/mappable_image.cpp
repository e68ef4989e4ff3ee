#include "image/mappable_image.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "image/mirror_layout.h"

namespace jitfix::image {
namespace {

constexpr std::uint64_t kPage = 4096;

class MappableBuilder {
 public:
  MappableBuilder(std::vector<ImageFunction> pieces, MappableOptions options)
      : pieces_(std::move(pieces)), options_(std::move(options)), in_use_(options_.files) {
    image_.places.resize(pieces_.size());
    for (const ImageFunction& piece : pieces_) {
      in_use_.set(extent_of(piece.address, piece.size), true);
    }
  }

  MappableImage build() {
    std::vector<std::size_t> with_code;
    std::vector<std::size_t> without_code;
    const std::vector<std::vector<std::size_t>> groups = group_pieces();
    for (const std::vector<std::size_t>& group : groups) {
      if (group.size() > 1) continue;
      (pieces_[group.front()].code.empty() ? without_code : with_code).push_back(group.front());
    }
    const std::vector<MirrorCopy> copies = copies_of(with_code);
    plan_unwinding(copies, with_code.size() == pieces_.size());
    std::vector<std::size_t> left_over = place_mirrored(copies, with_code);
    image_.code_left_out = left_over.size();
    for (const std::size_t index : place_mirrored(copies_of(without_code), without_code)) {
      left_over.push_back(index);
    }
    for (const std::size_t index : left_over) place_joined({index});
    for (const std::vector<std::size_t>& group : groups) {
      if (group.size() > 1) place_joined(group);
    }
    for (std::uint64_t serial = 0; ImageFunction & function : functions_) {
      function.serial = ++serial;
    }
    image_.file =
        write_elf(functions_, options_.machine,
                  image_.header_bytes > 0 || overlaps_no_file() ? Placement::kMappedWhole
                                                                : Placement::kMappedInPieces);
    return std::move(image_);
  }

 private:
  bool overlaps_no_file() const {
    const std::optional<Address> base = image_.places.front().base;
    return base && !options_.files.find(extent_of(*base, end_)) &&
           std::ranges::all_of(image_.places, [&](const auto& one) { return one.base == base; });
  }

  /// The pieces of each symbol.
  std::vector<std::vector<std::size_t>> group_pieces() const {
    std::vector<std::vector<std::size_t>> groups;
    std::map<std::string_view, std::size_t> by_name;
    for (std::size_t index = 0; index < pieces_.size(); ++index) {
      const std::size_t group =
          options_.joins_equal_names
              ? by_name.try_emplace(pieces_[index].name, groups.size()).first->second
              : groups.size();
      (group < groups.size() ? groups[group] : groups.emplace_back()).push_back(index);
    }
    return groups;
  }

  std::vector<MirrorCopy> copies_of(const std::vector<std::size_t>& members) const {
    std::vector<Extent> extents;
    extents.reserve(members.size());
    for (const std::size_t index : members) {
      extents.push_back(extent_of(pieces_[index].address, pieces_[index].size));
    }
    return mirror(extents);
  }

  /// An unwinder takes the file to lie at one place, which its lowest mapping gives away.
  void plan_unwinding(const std::vector<MirrorCopy>& copies, bool all_have_code) {
    std::uint64_t bytes = 0;
    for (const ImageFunction& piece : pieces_) bytes += piece.unwinding.size();
    const bool is_possible =
        options_.will_be_unwound && bytes > 0 && all_have_code && copies.size() == 1;
    end_ = room_for_headers(is_possible ? bytes : 0);
    if (is_possible && room_below(copies.front().extent.first - end_, end_)) {
      image_.header_bytes = end_;
    }
  }

  /// The highest page at or below `address` at which `size` bytes are unused.
  std::optional<Address> room_below(Address address, std::uint64_t size) {
    constexpr Address kFurthest = Address{1} << 29;
    for (Address start = address / kPage * kPage; start >= kPage && address - start <= kFurthest;) {
      const auto used = in_use_.find(extent_of(start, size));
      if (!used) return start;
      start = (used->first.first - std::min(used->first.first, size)) / kPage * kPage;
    }
    return std::nullopt;
  }

  /// Takes the next part of the file for code that ran at `extent`.
  MappableImage::Place place(const Extent& extent) {
    const auto base =
        extent.first > end_
            ? room_below(extent.first - end_, std::max<std::uint64_t>(image_.header_bytes, 1))
            : std::nullopt;
    const std::uint64_t offset = base ? extent.first - *base : end_;
    end_ = offset + (extent.last - extent.first + 1) + kGap;
    return {offset, base};
  }

  /// Returns the members for which the file has no room.
  std::vector<std::size_t> place_mirrored(const std::vector<MirrorCopy>& copies,
                                          const std::vector<std::size_t>& members) {
    // Holes cost nothing, until someone copies the file with a tool that fills them.
    const std::uint64_t limit = end_ + (std::uint64_t{1} << 30);
    std::vector<std::size_t> left_over;
    for (const MirrorCopy& copy : copies) {
      if (end_ > limit || copy.extent.last - copy.extent.first > limit - end_) {
        for (const std::size_t member : copy.members) left_over.push_back(members[member]);
        continue;
      }
      const MappableImage::Place start = place(copy.extent);
      for (const std::size_t member : copy.members) {
        ImageFunction& function = functions_.emplace_back(std::move(pieces_[members[member]]));
        function.address += start.offset - copy.extent.first;
        if (image_.header_bytes == 0) function.unwinding = {};
        image_.places[members[member]] = {function.address, start.base};
      }
    }
    return left_over;
  }

  /// Code that has lost its distances would have its calls labelled with wrong names, so the symbol
  /// has only lines.
  void place_joined(const std::vector<std::size_t>& group) {
    ImageFunction& joined = functions_.emplace_back();
    for (const std::size_t index : group) {
      const ImageFunction& piece = pieces_[index];
      const std::uint64_t offset =
          (image_.places[index] = place(extent_of(piece.address, piece.size))).offset;
      if (joined.size == 0) joined = {piece.name, offset, 0, piece.source};
      if (group.size() > 1 && !piece.code.empty()) ++image_.code_merged;
      for (const ImageRow& row : piece.lines) {
        if (row.offset < piece.size) {
          joined.lines.push_back({offset - joined.address + row.offset, row.frames});
        }
      }
      joined.size = offset - joined.address + piece.size;
    }
  }

  /// Room for a viewer to add one to an address.
  static constexpr std::uint64_t kGap = 4;

  std::vector<ImageFunction> pieces_;
  MappableOptions options_;
  ExtentMap<bool> in_use_;  ///< By files and by the pieces.
  MappableImage image_;
  std::vector<ImageFunction> functions_;  ///< At their offsets, rising.
  std::uint64_t end_ = 0;
};

}  // namespace

MappableImage make_mappable(std::vector<ImageFunction> pieces, MappableOptions options) {
  return MappableBuilder(std::move(pieces), std::move(options)).build();
}

}  // namespace jitfix::image
