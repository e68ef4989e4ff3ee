#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "format.h"
#include "oprofile/image.h"

namespace jitfix::oprofile {

/// Turns keys into addresses, and addresses into functions.
///
/// An anonymous mapping says where it was. A file does not, and two kinds hold JIT code: a memfd,
/// and an old ld.so, whose mapping has a hole that later allocations land in. Their load address
/// comes from the user, or is inferred. So all keys are observed first, and looked up afterwards.
class Locator {
 public:
  struct Found {
    Answer answer;
    Address address = 0;
    bool is_placed = false;     ///< Whether `address` is known.
    bool is_anonymous = false;  ///< Whether the sample is certainly not the image's own code.
  };

  explicit Locator(const Job& job) : job_(job) {}

  /// Whether any key of `image` might get a name.
  bool is_of_interest(const Image& image) const;
  void observe(const Image& image, const std::vector<std::uint64_t>& keys);
  /// Infers the load addresses that are missing, and says what it found.
  void settle();

  Found find(const Image& image, std::uint64_t key);
  /// Books samples to the coverage.
  void count(const Image& image, const Found& found, Cost samples);
  /// Adds to the samples of the whole profile. Call it before `count`.
  void count_total(Cost samples);

 private:
  using ImageKey = std::pair<std::string, std::optional<ProcessId>>;

  bool fits_the_session(Address base) const;
  std::optional<Address> base_of(const Image& image, std::uint64_t key) const;
  bool is_own_code(const Image& image, std::uint64_t key, Address address) const;

  const Job& job_;
  Coverage& coverage_ = job_.lookup.coverage();
  std::map<ImageKey, std::vector<std::uint64_t>> strays_;
  std::map<ImageKey, Address> inferred_;
  /// Where the process had its memory, and whether the symbols know any of it.
  std::vector<Address> landmarks_;
  bool has_anonymous_samples_ = false;
  bool names_anonymous_samples_ = false;
};

}  // namespace jitfix::oprofile
