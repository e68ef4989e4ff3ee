#include "oprofile/locator.h"

#include <algorithm>

#include "oprofile/image.h"
#include "support/text.h"

namespace jitfix::oprofile {
namespace {

// The loader's file may not be at hand. Its code is about this long in every glibc.
constexpr std::uint64_t kSurelyLoaderCode = std::uint64_t{128} * 1024;
constexpr std::uint64_t kBeyondLoaderCode = std::uint64_t{256} * 1024;

/// Mappings that the kernel places lie together, far above the heap.
constexpr Address kNeighbourhood = Address{64} << 30;
constexpr Address kHighMappings = Address{0x7} << 44;

bool is_stray(const Image& image, std::uint64_t key) {
  return is_memory_file(image.name) || (is_loader(image.name) && key >= kBeyondLoaderCode);
}

}  // namespace

bool Locator::is_of_interest(const Image& image) const {
  if (image.mapping) return image.may_hold_jit_code();
  return is_memory_file(image.name) || is_loader(image.name) || base_of(image, 0);
}

void Locator::observe(const Image& image, const std::vector<std::uint64_t>& keys) {
  if (image.mapping && image.mapping->first >= kHighMappings && image.name != "[vsyscall]") {
    landmarks_.push_back(image.mapping->first);
  }
  if (image.may_hold_jit_code()) {
    const auto is_covered = [&](std::uint64_t key) {
      return job_.lookup.map().covers(image.mapping->first + key);
    };
    has_anonymous_samples_ = has_anonymous_samples_ || !keys.empty();
    names_anonymous_samples_ = names_anonymous_samples_ || std::ranges::any_of(keys, is_covered);
  }
  if (image.mapping || !is_of_interest(image)) return;
  coverage_.add_object(image.name);
  std::vector<std::uint64_t>& strays = strays_[{image.name, image.process}];
  for (const std::uint64_t key : keys) {
    if (is_stray(image, key) && !base_of(image, key)) strays.push_back(key);
  }
}

void Locator::settle() {
  for (auto& [image, keys] : strays_) {
    if (keys.empty()) continue;
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    const auto base = infer_base(keys, job_.lookup.map());
    if (base && fits_the_session(*base)) {
      inferred_[image] = *base;
      job_.diagnostics.note("{}: inferred the load address {:#x}; --base or --maps would make sure",
                            image.first, *base);
    } else {
      job_.diagnostics.warn(
          "{}: has samples of run-time code, but no load address clearly fits the symbols, so they "
          "stay where they are; pass --base {}=ADDRESS, or --maps with a copy of /proc/PID/maps",
          image.first, shell_word(base_name(image.first)));
    }
  }
}

/// Another run of the same JIT lays its code out alike, and so fits perfectly at the wrong place.
bool Locator::fits_the_session(Address base) const {
  if (names_anonymous_samples_) return true;
  const auto is_near = [&](Address landmark) {
    return std::max(landmark, base) - std::min(landmark, base) < kNeighbourhood;
  };
  return !has_anonymous_samples_ &&
         (landmarks_.empty() || std::ranges::any_of(landmarks_, is_near));
}

std::optional<Address> Locator::base_of(const Image& image, std::uint64_t key) const {
  if (image.mapping) return image.mapping->first;
  if (const auto base = job_.options.load_addresses.base(image.name, key)) return base;
  const auto inferred = inferred_.find({image.name, image.process});
  return inferred != inferred_.end() ? std::optional(inferred->second) : std::nullopt;
}

/// A symbol file may cover native code too. `--base` says that the image's keys are to be named.
bool Locator::is_own_code(const Image& image, std::uint64_t key, Address address) const {
  if (image.mapping || is_memory_file(image.name)) return false;
  const LoadAddresses& known = job_.options.load_addresses;
  if (is_loader(image.name)) {
    return key < kSurelyLoaderCode || known.is_code_of(image.name, address);
  }
  return !known.given_base(image.name) && known.is_code_of(image.name, address);
}

Locator::Found Locator::find(const Image& image, std::uint64_t key) {
  Found found;
  found.is_anonymous = image.may_hold_jit_code() || is_stray(image, key);
  const auto base = base_of(image, key);
  if (!base) return found;
  found.is_placed = true;
  found.address = *base + key;
  if (is_own_code(image, key, found.address)) return found;
  const bool is_inferred = !image.mapping && !job_.options.load_addresses.base(image.name, key);
  found.answer =
      job_.lookup.at({.address = found.address,
                      .process = image.process,
                      .assumption = is_inferred ? Assumption::kLoadAddress : Assumption::kNone});
  return found;
}

void Locator::count_total(Cost samples) {
  coverage_.own_costs().weigh_samples("samples", 1);
  coverage_.own_costs().add_total(samples);
}

void Locator::count(const Image& image, const Found& found, Cost samples) {
  if (!found.answer && !found.is_anonymous) return;
  if (found.is_placed) {
    coverage_.add(found.answer, found.address, samples);
  } else {
    coverage_.add_unplaced(image.name, samples);
  }
}

}  // namespace jitfix::oprofile
