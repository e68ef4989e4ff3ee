#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pprof/proto_fields.h"
#include "support/address.h"
#include "support/error.h"

namespace jitfix::pprof {

/// A profile.proto, checked and indexed but not copied.
///
/// A sample lists location ids, leaf first. A location has an address, a mapping, and a line for
/// each function that is known to be there. Functions and mappings refer to the string table by
/// index. Writers have already taken one off return addresses. Fields may come in any order.
class ProtoIndex {
 public:
  struct Mapping {
    std::uint64_t start = 0;
    bool is_main = false;
    std::uint64_t file_offset = 0;
    std::string_view file;
  };

  struct Location {
    std::string_view message;
    std::uint64_t id = 0;
    std::uint64_t mapping_id = 0;
    Address address = 0;
    bool has_name = false;
    /// Whether it is `runtime._ExternalCode`. Go stores the leaf below that less one, like a
    /// caller.
    bool is_below_foreign_leaf = false;
  };

  struct Sample {
    std::vector<std::size_t> locations;  ///< Indices into `locations()`.
    Cost cost = 0;                       ///< Of the sample type that viewers show first.
    std::optional<ProcessId> process;
    std::optional<Nanoseconds> time;
  };

  ProtoIndex(std::string_view bytes, std::string file);

  /// Visits the profile's fields. Damage that `visit` meets is reported with the field's offset.
  void for_each_field(const std::function<void(const Fields&)>& visit) const;
  /// Fills in `sample`, whose memory is reused.
  void read_sample(std::string_view message, Sample& sample) const;

  std::string_view bytes() const { return bytes_; }
  const std::vector<Location>& locations() const { return locations_; }
  const std::unordered_map<std::uint64_t, Mapping>& mappings() const { return mappings_; }
  std::size_t string_count() const { return strings_.size(); }
  bool has_context_labels() const { return has_context_labels_; }
  /// What the type that viewers show first is counted in.
  std::string_view unit() const { return unit_; }
  /// How much of that unit a sample stands for; 0 if the profile does not say.
  Cost period() const { return period_; }
  /// Whether samples show running code, and not calls of an allocator or a lock.
  bool is_of_running_code() const { return is_of_running_code_; }
  std::string_view drop_frames() const { return drop_frames_; }

  /// The highest ids that are in use.
  struct LastIds {
    std::uint64_t mapping = 0;
    std::uint64_t location = 0;
    std::uint64_t function = 0;
  };
  const LastIds& last_ids() const { return last_ids_; }

 private:
  enum class LabelKind : std::uint8_t { kOther, kProcess, kTime };

  void read_strings();
  void read_sample_types();
  void read_function(std::string_view message);
  void read_mapping(std::string_view message);
  void read_location(std::string_view message);
  std::string_view name_in_line(std::string_view message) const;
  void read_label(std::string_view message, Sample& sample) const;

  std::string_view string_at(std::uint64_t index) const;
  bool stands_at_its_id(std::uint64_t id) const;
  std::size_t location_index(std::uint64_t id) const;

  std::string_view bytes_;
  std::string file_;
  std::vector<std::string_view> strings_;
  std::vector<LabelKind> label_kinds_;  ///< By string.
  bool has_context_labels_ = false;
  std::size_t value_count_ = 0;
  std::size_t main_value_ = 0;
  std::string_view unit_ = "samples";
  Cost period_ = 0;
  bool is_of_running_code_ = true;
  std::string_view drop_frames_;

  std::unordered_map<std::uint64_t, std::string_view> function_names_;  ///< Empty for none.
  std::unordered_map<std::uint64_t, Mapping> mappings_;
  std::vector<Location> locations_;
  /// Only for locations that do not stand at their id, as nearly all do.
  std::unordered_map<std::uint64_t, std::size_t> displaced_locations_;
  LastIds last_ids_;
};

}  // namespace jitfix::pprof
