#include <elf.h>

#include <unordered_map>
#include <utility>

#include "support/text.h"
#include "symbols/dump_records.h"
#include "symbols/readers.h"

namespace jitfix::symbols {
namespace {

constexpr std::string_view kAgentLittleMagic = "jItO";
constexpr std::string_view kAgentBigMagic = "OtIj";
enum AgentRecord : std::uint32_t { kAgentLoad = 0, kAgentUnload = 1, kAgentLines = 3 };

std::uint16_t machine_of(std::string_view bfd_target) {
  if (contains(bfd_target, "x86-64")) return EM_X86_64;
  return contains(bfd_target, "aarch64") ? EM_AARCH64 : EM_NONE;
}

class OpagentReader {
 public:
  explicit OpagentReader(SymbolSink& sink) : sink_(sink) {}

  void read(Input& input) {
    const auto order =
        input.window().starts_with(kAgentBigMagic) ? std::endian::big : std::endian::little;
    ByteReader header = read_dump_header(input, order, sink_);
    header.skip(20);
    machine_ = machine_of(header.c_string());
    read_dump_records(input, order, sink_, [this](DumpRecord& record) {
      if (record.kind == kAgentLoad) read_load(record);
      if (record.kind == kAgentLines) read_lines(record);
      if (record.kind == kAgentUnload) read_unload(record);
    });
  }

 private:
  void read_load(DumpRecord& record) {
    ByteReader& body = record.body;
    const Address start = body.u64();
    const Address code_pointer = body.u64();
    const std::uint32_t size = body.u32();
    body.skip(4);
    Symbol symbol{extent_of(start, size), body.c_string()};
    const bool has_code = code_pointer != 0 && size <= body.rest().size();
    CodeDetails* details =
        sink_.keep({{}, has_code ? sink_.keep_code(body.bytes(size)) : "", machine_});
    symbol.details = details;
    sink_.set_time(record.time * kSecond);
    if (sink_.load(symbol, Place::byte(record.offset))) {
      by_code_pointer_[code_pointer != 0 ? code_pointer : start] = {start, details};
    }
  }

  void read_unload(DumpRecord& record) {
    // The code may have run until the end of that second.
    sink_.set_time((record.time + 1) * kSecond);
    sink_.unload(record.body.u64());
  }

  void read_lines(DumpRecord& record) {
    ByteReader& body = record.body;
    const auto found = by_code_pointer_.find(body.u64());
    if (found == by_code_pointer_.end()) {
      return sink_.skip(Place::byte(record.offset), "lines of code that was never loaded");
    }
    const auto [start, details] = found->second;
    std::vector<LineRow> rows;
    const std::uint32_t count = body.u32();
    body.skip(4);
    for (std::uint32_t row = 0; row < count; ++row) {
      const Address address = std::max(body.u64(), start);
      const std::uint32_t line = body.u32();
      const std::string_view file = sink_.keep_file_name(body.c_string());
      rows.push_back({address - start, {file, line}});
    }
    details->lines = std::move(rows);
  }

  SymbolSink& sink_;
  std::uint16_t machine_ = EM_NONE;
  std::unordered_map<Address, std::pair<Address, CodeDetails*>> by_code_pointer_;
};

}  // namespace

bool is_opagent_dump(std::string_view head) {
  return head.starts_with(kAgentLittleMagic) || head.starts_with(kAgentBigMagic);
}

/// Reads the `PID.dump` that OProfile's libopagent writes in a 64-bit process.
///
///     header    "jItO", version, size; u32 BFD architecture, u32 machine, u64 time, target name
///     0 load    u64 address, u64 code pointer, u32 size, 4 unused bytes, name, code
///     1 unload  u64 address
///     3 lines   u64 code pointer, u32 count, 4 unused bytes; per row u64 address, u32 line, file
///
/// Lines come after their load. Times are whole seconds of the wall clock.
void read_opagent_dump(Input& input, SymbolSink& sink) {
  if (!is_opagent_dump(input.window())) throw error_at_byte(input.name(), 0, "not an opagent dump");
  OpagentReader(sink).read(input);
}

}  // namespace jitfix::symbols
