#include "symbols/dump_records.h"

#include "support/limits.h"

namespace jitfix::symbols {

ByteReader read_dump_header(Input& input, std::endian order, SymbolSink& sink) {
  constexpr std::size_t kCommonBytes = 12;
  input.fill_to(kCommonBytes);
  ByteReader common(input.window(), order, input.name());
  common.skip(4);
  const std::uint32_t version = common.u32();
  std::uint32_t size = common.u32();
  // Some releases of Mono write the size of a pointer in place of the header's size.
  constexpr std::uint32_t kUsualBytes = 40;
  if (version == 2 && (size == 4 || size == 8)) size = kUsualBytes;
  if (size < kCommonBytes || size > limits::kMiB || !input.fill_to(size)) {
    throw error_at_byte(input.name(), 8, "the header is cut off or its size is damaged");
  }
  // Mono says 2, and writes the same.
  if (version != 1 && version != 2) {
    sink.diagnostics().warn("{}: version {} is unknown; reading it as version 1", input.name(),
                            version);
  }
  const ByteReader rest(input.window().substr(kCommonBytes, size - kCommonBytes), order,
                        input.name(), kCommonBytes);
  input.consume(size);
  return rest;
}

void read_dump_records(Input& input, std::endian order, SymbolSink& sink,
                       const std::function<void(DumpRecord&)>& visit) {
  constexpr std::size_t kPrefixBytes = 16;
  while (input.fill_to(kPrefixBytes)) {
    const std::uint64_t offset = input.offset();
    ByteReader prefix(input.window(), order, input.name(), offset);
    const std::uint32_t kind = prefix.u32();
    const std::uint32_t size = prefix.u32();
    const std::uint64_t time = prefix.u64();
    if (size < kPrefixBytes || size > limits::kHeldBytes || !input.fill_to(size)) break;

    const std::string_view body = input.window().substr(kPrefixBytes, size - kPrefixBytes);
    DumpRecord record{kind, time, offset, {body, order, input.name(), offset + kPrefixBytes}};
    try {
      visit(record);
    } catch (const ByteReader::Overrun&) {
      sink.skip(Place::byte(offset), "the record is too short for its content");
    }
    input.consume(size);
  }
  if (!input.window().empty()) sink.cut_off(input.offset());
}

}  // namespace jitfix::symbols
