#include "perf/data/record_stream.h"

#include <zstd.h>

#include <utility>

#include "support/limits.h"

namespace jitfix::perf {

RecordStream::RecordStream(Input& input, std::optional<std::uint64_t> end)
    : input_(input), end_(end), zstd_(nullptr, &ZSTD_freeDCtx) {
  record_.file = input.name();
}

const Record* RecordStream::next() {
  while (!next_unpacked()) {
    if (!next_in_file()) return nullptr;
    if (record_.type != Record::kCompressed && record_.type != Record::kCompressed2) break;
    ByteReader body = record_.body();
    packed_ = record_.type == Record::kCompressed ? body.rest() : body.bytes(body.u64());
    if (!zstd_) zstd_.reset(ZSTD_createDCtx());
    if (!zstd_) throw std::bad_alloc();
  }
  return &record_;
}

bool RecordStream::next_in_file() {
  input_.consume(std::exchange(to_consume_, 0));
  record_.offset = input_.offset();
  if (end_ == record_.offset || cut_off_at_) return false;
  if (input_.fill_to(Record::kHeaderBytes)) {
    const std::uint64_t size = size_with_payload(read_header(input_.window()));
    if (end_ && size > *end_ - record_.offset) {
      throw error_at_byte(input_.name(), record_.offset,
                          "a record reaches beyond the data; the file is damaged");
    }
    if (input_.fill_to(size)) {
      to_consume_ = size;
      record_.bytes = input_.window().substr(0, size);
      return true;
    }
  }
  if (end_ || !input_.window().empty()) cut_off_at_ = record_.offset;
  return false;
}

/// Two kinds of record are followed by data that their size leaves out.
std::uint64_t RecordStream::size_with_payload(std::size_t size) {
  if ((record_.type != Record::kAuxTrace && record_.type != Record::kTracingData) ||
      !input_.fill_to(size)) {
    return size;
  }
  record_.bytes = input_.window().substr(0, size);
  const std::uint64_t payload = record_.body().number(record_.type == Record::kAuxTrace ? 8 : 4);
  if (payload > limits::kHeldBytes) throw record_.body().error("a trace's size is damaged");
  return size + payload;
}

std::size_t RecordStream::read_header(std::string_view bytes) {
  ByteReader header(bytes, std::endian::little, input_.name(), record_.offset);
  record_.type = header.u32();
  record_.misc = static_cast<std::uint16_t>(header.number(2));
  const std::size_t size = header.number(2);
  if (size < Record::kHeaderBytes) {
    throw error_at_byte(
        input_.name(), record_.offset,
        fmt::format("a record has the impossible size {}; the file is damaged", size));
  }
  return size;
}

bool RecordStream::next_unpacked() {
  if (!zstd_) return false;
  do {
    const std::string_view held = unpacked_.view().substr(unpacked_at_);
    if (held.size() < Record::kHeaderBytes) continue;
    const std::size_t size = read_header(held);
    if (size > held.size()) continue;
    record_.bytes = held.substr(0, size);
    unpacked_at_ += size;
    return true;
  } while (unpack_more());
  return false;
}

bool RecordStream::unpack_more() {
  constexpr std::size_t kStep = std::size_t{256} * 1024;
  // Copies of one stack compress very well.
  constexpr std::uint64_t kRatio = 10 * limits::kExpansionRatio;
  if (packed_.empty() && !may_have_more_) return false;
  unpacked_.drop_first(std::exchange(unpacked_at_, 0));
  char* room = unpacked_.room(kStep);
  ZSTD_inBuffer in{packed_.data(), packed_.size(), 0};
  ZSTD_outBuffer out{room, kStep, 0};
  const std::size_t status = ZSTD_decompressStream(zstd_.get(), &out, &in);
  if (ZSTD_isError(status) != 0) {
    throw error_at_byte(input_.name(), record_.offset,
                        fmt::format("damaged compressed data ({})", ZSTD_getErrorName(status)));
  }
  unpacked_.end_at(room + out.pos);
  packed_.remove_prefix(in.pos);
  may_have_more_ = out.pos == kStep;
  unpacked_total_ += out.pos;
  if (unpacked_total_ > limits::kFreeExpansionBytes && unpacked_total_ / kRatio > record_.offset) {
    throw error_at_byte(
        input_.name(), record_.offset,
        fmt::format("the records expand past the limit of {} times their size", kRatio));
  }
  return true;
}

}  // namespace jitfix::perf
