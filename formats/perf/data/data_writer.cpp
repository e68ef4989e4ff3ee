#include "perf/data/data_writer.h"

#include <unordered_map>

namespace jitfix::perf {
namespace {

class DataWriter {
 public:
  DataWriter(const MappingPlan& plan, const image::MappableImage& stub,
             const std::string& stub_path)
      : plan_(plan), stub_(stub), stub_path_(stub_path), added_(added_mappings(plan, stub)) {}

  void write(const Job& job, const Container& planned, Output& output) {
    features_ = planned.features();
    features_.erase(Container::kDirectory);
    features_.erase(Container::kCompression);
    if (features_.contains(Container::kBuildIds)) {
      features_[Container::kBuildIds] += build_id_record(0, stub_.file.build_id, stub_path_);
    } else if (!planned.is_pipe()) {
      // Once there is a table of build ids, perf lists no others.
      id_in_mappings_ = stub_.file.build_id;
    }

    Container recording(job.profile);
    const std::uint64_t data_size = plan_.record_bytes + added_bytes();
    output.write(recording.is_pipe() ? recording.front() : new_front(recording.front(), data_size));
    offset_ = recording.front().size();
    if (recording.is_pipe()) {
      pending_ = build_id_record(Record::kBuildId, stub_.file.build_id, stub_path_);
    }
    recording.read([&](const Record& record) { write_record(record, recording.events(), output); });
    if (recording.is_pipe()) return;
    if (offset_ != recording.front().size() + data_size) {
      throw Error("{}: has changed while it was being read; let perf finish, and try again",
                  job.profile.name());
    }
    write_features(output);
  }

 private:
  std::string_view object_of(const AddedMapping& mapping) const {
    return mapping.stub_offset ? std::string_view(stub_path_) : "//anon";
  }

  std::uint64_t added_bytes() const {
    std::uint64_t bytes = 0;
    for (const AddedMapping& mapping : added_) {
      bytes += size_of_mmap_record(mapping.anchor.sample_type, object_of(mapping));
    }
    return bytes;
  }

  std::string new_front(std::string front, std::uint64_t data_size) const {
    store_number(front, Container::kDataSizeAt, data_size, 8);
    front.replace(Container::kFeatureBitsAt, Container::kFeatureCount / 8,
                  Container::kFeatureCount / 8, '\0');
    for (const auto& [bit, body] : features_) {
      char& byte = front[Container::kFeatureBitsAt + bit / 8];
      byte = static_cast<char>(byte | 1 << bit % 8);
    }
    return front;
  }

  void write_record(const Record& record, const EventTable& events, Output& output) {
    for (; next_ != added_.end() && next_->anchor.record == records_; ++next_) {
      append_mmap_record(pending_, events.stamp_of(record), next_->start, next_->size,
                         next_->stub_offset.value_or(next_->start), object_of(*next_),
                         next_->stub_offset ? id_in_mappings_ : "");
      offset_ += pending_.size();
      output.write(pending_);
      pending_.clear();
    }
    if (record.type == Record::kAuxTrace) moved_traces_[record.offset] = offset_;
    output.write(record.bytes);
    offset_ += record.bytes.size();
    ++records_;
  }

  /// The index is a count, and the offset and size of each trace.
  void update_trace_index(std::string& index) const {
    for (std::size_t at = 8; at + 16 <= index.size(); at += 16) {
      const auto moved = moved_traces_.find(
          ByteReader(std::string_view(index).substr(at), std::endian::little, "").u64());
      if (moved != moved_traces_.end()) store_number(index, at, moved->second, 8);
    }
  }

  void write_features(Output& output) {
    if (features_.contains(Container::kAuxTraceIndex)) {
      update_trace_index(features_[Container::kAuxTraceIndex]);
    }
    std::string table;
    std::uint64_t offset = offset_ + 16 * features_.size();
    for (const auto& [bit, body] : features_) {
      append_number(table, std::exchange(offset, offset + body.size()), 8);
      append_number(table, body.size(), 8);
    }
    output.write(table);
    for (const auto& [bit, body] : features_) output.write(body);
  }

  const MappingPlan& plan_;
  const image::MappableImage& stub_;
  const std::string& stub_path_;
  const std::vector<AddedMapping> added_;
  std::vector<AddedMapping>::const_iterator next_ = added_.begin();
  std::map<std::size_t, std::string> features_;
  std::string_view id_in_mappings_;
  std::string pending_;  ///< Goes before the next mapping.
  std::uint64_t records_ = 0;
  std::uint64_t offset_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> moved_traces_;
};

}  // namespace

void write_with_mappings(const Job& job, const Container& planned, const MappingPlan& plan,
                         const image::MappableImage& stub, const std::string& stub_path,
                         Output& output) {
  DataWriter(plan, stub, stub_path).write(job, planned, output);
}

}  // namespace jitfix::perf
