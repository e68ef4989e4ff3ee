#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "symbols/dump_records.h"
#include "symbols/jitdump_lines.h"
#include "symbols/readers.h"
#include "symbols/v8_line_check.h"

namespace jitfix::symbols {
namespace {

constexpr std::string_view kLittleMagic = "DTiJ";
constexpr std::string_view kBigMagic = "JiTD";
constexpr std::uint64_t kTimesAreCycles = 1;
constexpr std::uint32_t kPaddingOfV8 = 0xdeadbeef;
enum RecordKind : std::uint32_t { kLoad = 0, kMove = 1, kLines = 2, kUnwinding = 4 };

/// `perf inject` puts code this far into the ELF files that it makes. V8 and LLVM add as much to
/// their line addresses; other writers do not.
constexpr std::uint64_t kLineShift = 0x40;

/// Whether a file's line addresses are shifted. It does not say, so all its line tables vote.
class ShiftEvidence {
 public:
  void add(const std::vector<LineRow>& rows, const Extent& code) {
    if (rows.empty() || (rows.size() == 1 && rows.front().source == SourceLine{})) return;
    Extent addresses;
    for (const LineRow& row : rows) addresses.include(row.offset);
    if (addresses.first < code.first + kLineShift) ++against_;
    // An unshifted table may close with a row at the code's end.
    if (addresses.first == code.first + kLineShift || addresses.last > code.last + 1) ++in_favour_;
  }

  std::uint64_t shift() const { return in_favour_ > 0 && against_ == 0 ? kLineShift : 0; }

 private:
  std::size_t in_favour_ = 0;
  std::size_t against_ = 0;
};

/// perf takes the code from the end of its record, so some writers pad the name. Others pad the
/// record.
std::string_view code_in(std::string_view rest, std::size_t size) {
  const std::size_t padding = rest.size() - size;
  const bool is_name_padded =
      rest.substr(0, padding).find_first_not_of('\0') == std::string_view::npos;
  return rest.substr(is_name_padded ? padding : 0, size);
}

class JitdumpReader {
 public:
  explicit JitdumpReader(SymbolSink& sink) : sink_(sink) {}

  void read(Input& input) {
    const auto order =
        input.window().starts_with(kBigMagic) ? std::endian::big : std::endian::little;
    read_header(read_dump_header(input, order, sink_));
    read_dump_records(input, order, sink_, [&](DumpRecord& record) {
      if (has_times_) sink_.set_time(record.time);
      if (has_times_ && header_time_) note_opening(record.time);
      if (record.kind == kLoad) read_load(record);
      if (record.kind == kMove) read_move(record);
      if (record.kind == kUnwinding) hold_unwinding(record.body);
      if (record.kind == kLines) hold_lines(record, order);
    });
    make_lines_relative();
    v8_lines_.blank_doubtful_rows();
  }

 private:
  void read_header(ByteReader header) {
    machine_ = static_cast<std::uint16_t>(header.u32());
    is_v8_ = header.u32() == kPaddingOfV8;
    sink_.state_process(header.u32());
    header_time_ = header.u64();
    const std::uint64_t flags = header.u64();
    has_times_ = (flags & kTimesAreCycles) == 0;
    if (!has_times_) {
      sink_.diagnostics().note("{}: its times come from a CPU counter and are not used",
                               sink_.file());
    }
    if ((flags & ~kTimesAreCycles) != 0) {
      sink_.diagnostics().warn("{}: the flags {:#x} are unknown and ignored", sink_.file(),
                               flags & ~kTimesAreCycles);
    }
  }

  void read_load(DumpRecord& record) {
    ByteReader& body = record.body;
    const ProcessId process = body.u32();
    body.skip(4 + 8);
    const Address start = body.u64();
    const std::uint64_t size = body.u64();
    body.skip(8);
    Symbol symbol{extent_of(start, size), body.c_string()};
    // A writer may leave the code out. If only a part of the code is there, the record is
    // malformed.
    if (size > body.rest().size() &&
        body.rest().find_first_not_of('\0') != std::string_view::npos) {
      return sink_.skip(Place::byte(record.offset), "the size of its code does not fit the record");
    }
    symbol.process = process;
    if (is_v8_) v8_lines_.add_function(symbol.name);
    CodeDetails details{
        take_lines(symbol.name, start), {}, machine_, std::exchange(unwinding_, {})};
    if (size <= body.rest().size()) details.bytes = sink_.keep_code(code_in(body.rest(), size));
    const bool has_details = !details.lines.empty() || !details.bytes.empty();
    CodeDetails* kept = has_details ? sink_.keep(std::move(details)) : nullptr;
    symbol.details = kept;
    if (!sink_.load(symbol, Place::byte(record.offset)) || kept == nullptr) return;
    if (is_v8_) v8_lines_.add_table(symbol.name, kept->lines);
    evidence_.add(kept->lines, symbol.extent);
    details_.emplace_back(start, kept);
  }

  void read_move(DumpRecord& record) {
    const ProcessId process = record.body.u32();
    record.body.skip(4 + 8);
    const Address from = record.body.u64();
    const Address to = record.body.u64();
    const std::uint64_t size = record.body.u64();
    sink_.move(process, from, extent_of(to, size), Place::byte(record.offset));
  }

  void note_opening(Nanoseconds first_record) {
    // V8 and CPython put the wall clock into the header. They have taken 36 ms to the first record.
    constexpr Nanoseconds kLongestStart = kSecond / 10;
    const Nanoseconds stated = *std::exchange(header_time_, std::nullopt);
    const bool is_on_the_clock =
        stated != 0 && stated <= first_record && first_record - stated < 3600 * kSecond;
    sink_.state_opening(
        is_on_the_clock
            ? Extent{stated, stated}
            : Extent{first_record - std::min(first_record, kLongestStart), first_record});
  }

  void hold_unwinding(ByteReader& body) {
    const std::uint64_t size = body.u64();
    const std::uint64_t table_size = body.u64();
    body.skip(8);
    unwinding_ = sink_.keep_code(body.bytes(size - std::min(size, table_size)));
  }

  void hold_lines(DumpRecord& record, std::endian order) {
    const Address start = record.body.u64();
    const std::uint64_t count = record.body.u64();
    pending_lines_[start] = {record.offset, order, count, std::string(record.body.rest())};
  }

  /// Rows hold addresses, not offsets, until the shift is known.
  std::vector<LineRow> take_lines(std::string_view function, Address start) {
    const auto table = pending_lines_.extract(start);
    if (!table) return {};
    if (auto rows = table.mapped().rows(function, sink_)) return std::move(*rows);
    sink_.skip(Place::byte(table.mapped().offset), "its source lines are damaged");
    return {{start, {}}};
  }

  void make_lines_relative() {
    for (const auto& [start, details] : details_) {
      const Address origin = start + (is_v8_ ? kLineShift : evidence_.shift());
      // Erlang's tables can begin before the code.
      for (LineRow& row : details->lines) row.offset = std::max(row.offset, origin) - origin;
    }
  }

  SymbolSink& sink_;
  std::uint16_t machine_ = 0;
  bool has_times_ = true;
  std::optional<Nanoseconds> header_time_;  ///< Until the first record.
  std::string_view unwinding_;
  bool is_v8_ = false;
  V8LineCheck v8_lines_;

  std::unordered_map<Address, LineTable> pending_lines_;
  ShiftEvidence evidence_;
  std::vector<std::pair<Address, CodeDetails*>> details_;  ///< With the start of their code.
};

}  // namespace

bool is_jitdump(std::string_view head) {
  return head.starts_with(kLittleMagic) || head.starts_with(kBigMagic);
}

/// Reads perf's jitdump, in the byte order that its magic number shows.
///
///     header   magic, version, size; u32 ELF machine, u32 reserved, u32 pid, u64 time, u64 flags
///     0 load   u32 pid, u32 tid, u64 vma, u64 address, u64 size, u64 index, name, code
///     1 move   u32 pid, u32 tid, u64 vma, u64 old address, u64 new address, u64 size, u64 index
///     2 lines  u64 address, u64 count; per row u64 address, u32 line, u32 column, file
///     4 unwind u64 size, u64 table size, u64 mapped size, `.eh_frame`, its table
///
/// Lines and unwind data come before the load that they describe. Other kinds name nothing.
/// Records are not aligned, `vma` may be 0, and the header's time may be on another clock.
void read_jitdump(Input& input, SymbolSink& sink) {
  if (!is_jitdump(input.window())) throw error_at_byte(input.name(), 0, "not a jitdump");
  JitdumpReader(sink).read(input);
}

}  // namespace jitfix::symbols
