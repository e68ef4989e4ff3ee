#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "format.h"
#include "perf/data/record_stream.h"

namespace jitfix::perf {

/// One pass over a recording, in any of the forms that perf writes:
///
///     file       `PERFILE2`, u64 104, u64 size of an attribute; offset and size of the attributes,
///                the data and nothing; 256 feature bits. Each attribute ends in the offset and
///                size of its ids. After the data come an offset and a size for each feature
///     pipe       `PERFILE2`, u64 16, and records, among which are attributes and features
///     directory  such a file, `data`, and `data.N` with nothing but records, from `--threads`;
///                or `data` and `kcore_dir`, from `--kcore`
///
/// `perf inject` may put the attributes and their ids last. They are then moved to the front.
class Container {
 public:
  static constexpr std::string_view kMagic = "PERFILE2";
  static constexpr std::size_t kDataSizeAt = 48;
  static constexpr std::size_t kFeatureBitsAt = 72;
  static constexpr std::size_t kFeatureCount = 256;
  enum Feature : std::size_t {
    kBuildIds = 2,
    kArchitecture = 6,
    kAuxTraceIndex = 18,
    kDirectory = 24,
    kCompression = 27
  };

  /// Reads up to the first record.
  explicit Container(const Profile& profile);

  /// Visits the records in an order that is the same in every pass. Afterwards, all else is known.
  void read(const std::function<void(const Record&)>& visit);

  bool is_pipe() const { return is_pipe_; }
  const Encoding& encoding() const { return input_.encoding(); }
  const EventTable& events() const { return events_; }
  /// All that comes before the records.
  const std::string& front() const { return front_; }
  const std::map<std::size_t, std::string>& features() const { return features_; }
  /// Where and how it is cut off. Empty if it is whole.
  const std::string& cut() const { return cut_; }

 private:
  void read_front();
  /// Parses the attributes in `bytes`, which lie at `offset` in the file. Returns a file header
  /// that includes them.
  std::string read_attributes(std::string_view bytes, std::uint64_t offset);
  void read_attributes_after_data();
  void read_features();
  void read_threads(const std::function<void(const Record&)>& visit);
  void note_cut(const Input& input, std::optional<std::uint64_t> offset);

  fs::path directory_;  ///< Empty for a file.
  std::unique_ptr<Input> own_input_;
  Input& input_;
  bool is_pipe_ = false;
  std::string front_;
  std::optional<std::uint64_t> data_end_;
  EventTable events_;
  std::map<std::size_t, std::string> features_;
  std::string cut_;
};

}  // namespace jitfix::perf
