#include <map>

#include "symbols/dump_records.h"
#include "symbols/readers.h"

namespace jitfix::symbols {

bool is_gdb_objects(std::string_view head) { return head.starts_with("JGDB"); }

/// Reads what `jitfix record --gdb-jit` has collected. Its little-endian records are framed like a
/// jitdump's, and `entry` is the address by which the program knew an object.
///
///     header         "JGDB", u32 version, u32 size
///     1 register     u64 entry, an ELF object
///     2 unregister   u64 entry
void read_gdb_objects(Input& input, SymbolSink& sink) {
  enum RecordKind : std::uint32_t { kRegister = 1, kUnregister = 2 };
  if (!is_gdb_objects(input.window())) {
    throw error_at_byte(input.name(), 0, "not a file of objects");
  }
  read_dump_header(input, std::endian::little, sink);
  std::map<Address, std::vector<Address>> functions;
  read_dump_records(input, std::endian::little, sink, [&](DumpRecord& record) {
    sink.set_time(record.time);
    std::vector<Address>& starts = functions[record.body.u64()];
    if (record.kind == kUnregister) {
      for (const Address start : std::exchange(starts, {})) sink.unload(start);
    }
    if (record.kind != kRegister) return;
    try {
      starts = load_elf_object(record.body.rest(), sink);
    } catch (const Error&) {
      sink.skip(Place::byte(record.offset), "not an ELF object, or a damaged one");
    }
  });
}

}  // namespace jitfix::symbols
