#include "perf/data/container.h"

#include <deque>
#include <queue>

#include "support/limits.h"

namespace jitfix::perf {
namespace {

constexpr std::size_t kPipeHeaderBytes = 16;
constexpr std::size_t kFileHeaderBytes = 104;
constexpr std::size_t kSectionBytes = 16;
constexpr std::size_t kAttributesAt = 24;

/// The part of `bytes`, which stand at `offset` in their file, that the next offset and size
/// describe. Nothing if it is not all there.
std::optional<std::string_view> take_section(ByteReader& table, std::string_view bytes,
                                             std::uint64_t offset) {
  const std::uint64_t at = table.u64() - offset;
  const std::uint64_t size = table.u64();
  if (size == 0) return std::string_view();
  return at <= bytes.size() && size <= bytes.size() - at ? std::optional(bytes.substr(at, size))
                                                         : std::nullopt;
}

}  // namespace

Container::Container(const Profile& profile)
    : directory_(profile.is_directory() ? profile.path : fs::path()),
      own_input_(profile.is_directory() ? std::make_unique<Input>(directory_ / "data") : nullptr),
      input_(own_input_ ? *own_input_ : profile.input()) {
  input_.rewind();
  read_front();
}

void Container::read_front() {
  input_.fill_to(kFileHeaderBytes);
  ByteReader header(input_.window(), std::endian::little, input_.name());
  if (header.bytes(kMagic.size()) != kMagic) {
    throw error_at_byte(input_.name(), 0,
                        "not the perf data of a little-endian machine; give jitfix the text of "
                        "'perf script --header --ns'");
  }
  const std::uint64_t header_size = header.u64();
  is_pipe_ = header_size == kPipeHeaderBytes;
  std::uint64_t front_size = kPipeHeaderBytes;
  if (!is_pipe_) {
    if (header_size != kFileHeaderBytes) {
      throw error_at_byte(input_.name(), kMagic.size(), "the header's size is damaged");
    }
    header.skip(8 + kSectionBytes);
    front_size = header.u64();
    // perf fills in the size when it ends.
    if (const std::uint64_t size = header.u64(); size != 0) {
      data_end_ = front_size + std::min(size, ~front_size);
    }
  }
  if (front_size < header_size || front_size > limits::kHeldBytes || !input_.fill_to(front_size)) {
    throw error_at_byte(input_.name(), kDataSizeAt - 8,
                        "the data's offset lies outside the file; it is damaged or cut off");
  }
  front_ = input_.window().substr(0, front_size);
  input_.consume(front_size);
  if (is_pipe_) return;
  ByteReader table(std::string_view(front_).substr(kAttributesAt), std::endian::little, "");
  if (data_end_ && table.u64() >= *data_end_) return read_attributes_after_data();
  read_attributes(front_, 0);
}

void Container::read_attributes_after_data() {
  const auto skip_to = [this](std::uint64_t offset) {
    do {
      input_.consume(std::min<std::uint64_t>(input_.window().size(), offset - input_.offset()));
    } while (input_.offset() < offset && input_.fill());
  };
  const std::uint64_t data_offset = input_.offset();
  skip_to(*data_end_);
  front_ = read_attributes(input_.read_all(), *data_end_);
  input_.rewind();
  skip_to(data_offset);
}

std::string Container::read_attributes(std::string_view bytes, std::uint64_t offset) {
  ByteReader header(std::string_view(front_).substr(kPipeHeaderBytes), std::endian::little,
                    input_.name(), kPipeHeaderBytes);
  const std::uint64_t size = header.u64();
  const auto table = take_section(header, bytes, offset);
  if (!table || table->empty() || size <= kSectionBytes || table->size() % size != 0) {
    throw error_at_byte(input_.name(), kPipeHeaderBytes,
                        "the size or offset of the attributes is damaged");
  }
  std::string front = front_.substr(0, kFileHeaderBytes).append(*table);
  ByteReader entries(*table, std::endian::little, input_.name(), offset + offset_in(bytes, *table));
  for (std::size_t end = kFileHeaderBytes + size; !entries.rest().empty(); end += size) {
    const std::uint64_t place = entries.offset();
    const ByteReader attribute(entries.bytes(size - kSectionBytes), std::endian::little,
                               input_.name(), place);
    const auto ids = take_section(entries, bytes, offset);
    if (!ids || front.size() > limits::kHeldBytes) {
      throw error_at_byte(input_.name(), entries.offset() - kSectionBytes,
                          "the size or offset of an event's ids is damaged");
    }
    events_.add(attribute, *ids);
    store_number(front, end - kSectionBytes, front.size(), 8);
    front += *ids;
  }
  store_number(front, kAttributesAt, kFileHeaderBytes, 8);
  store_number(front, kDataSizeAt - 8, front.size(), 8);
  return front;
}

void Container::read(const std::function<void(const Record&)>& visit) {
  RecordStream stream(input_, data_end_);
  while (const Record* record = stream.next()) {
    if (record->type == Record::kAttribute) {
      ByteReader body = record->body();
      body.skip(4);
      const std::uint32_t size = body.u32();
      body = record->body();
      const ByteReader attribute(body.bytes(size), std::endian::little, input_.name(),
                                 record->offset);
      events_.add(attribute, body.rest());
    }
    visit(*record);
  }
  note_cut(input_, is_pipe_ || data_end_ ? stream.cut_off_at() : input_.offset());
  if (!is_pipe_ && cut_.empty()) read_features();
  if (!directory_.empty()) read_threads(visit);
}

void Container::read_features() {
  const std::uint64_t offset = input_.offset();
  while (input_.fill()) {
  }
  ByteReader table(input_.window(), std::endian::little, input_.name(), offset);
  for (std::size_t bit = 0; bit < kFeatureCount; ++bit) {
    if ((front_[kFeatureBitsAt + bit / 8] >> bit % 8 & 1) == 0) continue;
    ByteReader entry = table;
    if (table.rest().size() < kSectionBytes) {
      return note_cut(input_, offset + input_.window().size());
    }
    const auto body = take_section(table, input_.window(), offset);
    // No cut leaves a section that is absurdly far away.
    if (!body && (entry.u64() - offset > limits::kHeldBytes || entry.u64() > limits::kHeldBytes)) {
      throw error_at_byte(input_.name(), table.offset() - kSectionBytes,
                          "the size or offset of a feature is damaged");
    }
    if (!body) return note_cut(input_, offset + input_.window().size());
    features_[bit] = *body;
  }
}

/// Each thread's file is in order of time, or nearly. They are merged by that.
void Container::read_threads(const std::function<void(const Record&)>& visit) {
  std::deque<Input> inputs;
  std::deque<RecordStream> streams;
  using Head = std::tuple<Nanoseconds, std::size_t, const Record*>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](std::size_t index) {
    const Record* record = streams[index].next();
    if (record == nullptr) return note_cut(inputs[index], streams[index].cut_off_at());
    const bool has_stamp = record->type < Record::kAttribute;
    heads.emplace(has_stamp ? events_.time_of(*record) : 0, index, record);
  };
  const auto path_of = [&](std::size_t index) {
    return directory_ / fmt::format("data.{}", index);
  };
  for (std::size_t index = 0; fs::exists(path_of(index)); ++index) {
    streams.emplace_back(inputs.emplace_back(path_of(index)), std::nullopt);
    advance(index);
  }
  while (!heads.empty()) {
    const auto [time, index, record] = heads.top();
    heads.pop();
    // A round is about one thread's buffers, and means nothing among those of the others.
    if (record->type != Record::kFinishedRound) visit(*record);
    advance(index);
  }
}

void Container::note_cut(const Input& input, std::optional<std::uint64_t> offset) {
  if (offset && cut_.empty()) {
    cut_ = fmt::format("{}: byte {}: the recording is cut off; it is rewritten as far as it goes",
                       input.name(), *offset);
  }
}

}  // namespace jitfix::perf
