#include "oprofile/session/sample_file.h"

#include <algorithm>
#include <array>
#include <bit>

#include "io/bytes.h"
#include "io/line_reader.h"
#include "support/text.h"

namespace jitfix::oprofile {
namespace {

constexpr std::uint32_t kVersion = 0x13;
constexpr std::size_t kMtimeAt = 40;
constexpr std::size_t kAnonStartAt = 56;
constexpr std::size_t kCalleeAnonStartAt = 64;
constexpr std::size_t kHeaderBytes = 72;
constexpr std::size_t kNodesAt = 104;
constexpr std::size_t kNodeBytes = 16;
constexpr std::size_t kBucketBytes = 4;
constexpr std::size_t kSmallestCapacity = 128;

void check_version(ByteReader& reader) {
  if (reader.bytes(4) != "DAE\n") throw reader.error("not an OProfile sample file");
  const std::uint32_t version = reader.u32();
  if (version == kVersion << 24) {
    throw reader.error("a foreign ABI (big-endian); convert the session with opimport");
  }
  if (version != kVersion) {
    throw reader.error(fmt::format(
        "sample file version {:#x} is unknown; only {:#x}, of OProfile 1.0 and later, is supported",
        version, kVersion));
  }
}

void sort_by_key(std::vector<Sample>& samples) {
  if (std::ranges::is_sorted(samples, {}, &Sample::key)) return;
  std::ranges::sort(samples, {}, &Sample::key);
}

/// In order of key. A count that does not fit 32 bits takes several nodes, which opreport adds up.
std::vector<Sample> as_nodes(std::vector<Sample> samples) {
  constexpr std::uint64_t kLargestCount = 0xffffffff;
  sort_by_key(samples);
  std::vector<Sample> nodes;
  for (const Sample& sample : samples) {
    if (nodes.empty() || nodes.back().key != sample.key) nodes.push_back({sample.key, 0});
    nodes.back().count += sample.count;
    if (nodes.back().count <= kLargestCount) continue;
    nodes.push_back({sample.key, std::exchange(nodes.back().count, kLargestCount) - kLargestCount});
  }
  return nodes;
}

std::size_t bucket_of(std::uint64_t key, std::size_t capacity) {
  const auto folded = static_cast<std::uint32_t>(key ^ (key >> 32));
  return (folded ^ (folded >> 8)) & (capacity - 1);
}

}  // namespace

SampleFile SampleFile::read(const fs::path& path) {
  Input input(path);
  const std::string_view bytes = input.read_all();
  ByteReader reader(bytes, std::endian::little, input.name());
  check_version(reader);
  reader.skip(kHeaderBytes - reader.offset());
  const std::uint64_t capacity = reader.u32();
  const std::uint64_t used = reader.u32();
  if (bytes.size() != kNodesAt + capacity * (kNodeBytes + kBucketBytes) || used > capacity) {
    throw error_at_byte(input.name(), kHeaderBytes,
                        "the table's size does not match the file's; it is cut off or damaged");
  }
  SampleFile file(bytes.substr(0, kHeaderBytes));
  reader.skip(kNodesAt + kNodeBytes - reader.offset());
  for (std::uint64_t node = 1; node < used; ++node) {
    file.samples.push_back({reader.u64(), reader.u32()});
    reader.skip(4);
  }
  sort_by_key(file.samples);
  return file;
}

void SampleFile::set_image_is_stub(std::uint64_t mtime) {
  store_number(header_, kMtimeAt, mtime, 8);
  store_number(header_, kAnonStartAt, 0, 8);
}

void SampleFile::set_callee_is_stub() { store_number(header_, kCalleeAnonStartAt, 0, 8); }

std::string SampleFile::serialize() const {
  const std::vector<Sample> nodes = as_nodes(samples);
  const std::size_t capacity = std::max(kSmallestCapacity, std::bit_ceil(nodes.size() + 1));
  std::string bytes = header_;
  append_number(bytes, capacity, 4);
  append_number(bytes, nodes.size() + 1, 4);
  bytes.resize(kNodesAt + capacity * kNodeBytes);

  std::vector<std::size_t> heads(capacity);
  for (std::size_t index = 1; index <= nodes.size(); ++index) {
    const Sample& node = nodes[index - 1];
    const std::size_t at = kNodesAt + index * kNodeBytes;
    store_number(bytes, at, node.key, 8);
    store_number(bytes, at + 8, node.count, 4);
    store_number(bytes, at + 12, std::exchange(heads[bucket_of(node.key, capacity)], index), 4);
  }
  for (const std::size_t head : heads) append_number(bytes, head, kBucketBytes);
  return bytes;
}

void check_abi(const fs::path& path) {
  constexpr auto kExpected = std::to_array<std::pair<std::string_view, std::uint64_t>>({
      {"little_endian", 1},
      {"sizeof_struct_opd_header", kHeaderBytes},
      {"sizeof_odb_descr_t", kNodesAt - kHeaderBytes},
      {"sizeof_odb_node_t", kNodeBytes},
      {"sizeof_odb_key_t", 8},
      {"sizeof_odb_index_t", kBucketBytes},
      {"sizeof_odb_value_t", 4},
      {"offsetof_header_mtime", kMtimeAt},
      {"offsetof_header_anon_start", kAnonStartAt},
      {"offsetof_header_cg_to_anon_start", kCalleeAnonStartAt},
  });
  Input input(path);
  for (LineReader lines(input); lines.next();) {
    std::string_view line = lines.text();
    const std::string_view name = take_word(line);
    for (const auto& [known, value] : kExpected) {
      if (name != known || parse_decimal(trim(line)) == value) continue;
      throw lines.error(fmt::format(
          "a foreign ABI ({} should be {}); convert the session with opimport", name, value));
    }
  }
}

}  // namespace jitfix::oprofile
