#include "simulation/symbol_files.h"

#include <fmt/format.h>

#include "support/jitdump_builder.h"

namespace jitfix::simulation {
namespace {

using Kind = Event::Kind;
using test::JitdumpBuilder;

std::string v8_name_of(const SourceFrame& frame) {
  return fmt::format("{} {}:1:1", frame.function, frame.file);
}

/// A jitdump has no inlined calls, so each cell gets the line of the outermost frame.
std::string dump_records_of(const Event& event, std::uint32_t process, bool is_v8) {
  JitdumpBuilder dump({.process = process});
  dump.bytes.clear();
  if (event.kind == Kind::kMove) {
    return dump.move(event.time, event.moved_from, event.start, event.code->size()).bytes;
  }
  std::vector<JitdumpBuilder::Row> rows;
  for (const Frames& frames : event.code->cells) {
    rows.emplace_back(event.start + rows.size() * kCellBytes, frames[0].line, frames[0].file);
  }
  const std::string name =
      is_v8 ? "JS:*" + v8_name_of(event.code->cells[0][0]) : event.code->name();
  return dump.lines(event.start, rows)
      .load(event.time, event.start, event.code->size(), name)
      .bytes;
}

/// Each script has four empty lines, so the line of a position is that position plus one.
class V8LogWriter {
 public:
  static std::string beginning() {
    std::string text = "v8-version,11,3,244,8,-node.16,0\n";
    for (const char* file : {"/src/a.js", "/src/b.js", "/src/c.js", "/src/lib.js"}) {
      text += fmt::format("script-source,{},{},\\n\\n\\n\\n\n", script_of(file), file);
    }
    for (int callee = 0; callee < 3; ++callee) {
      text += fmt::format(
          "code-creation,JS,10,0,0x1{0}00,8,g{0} /src/lib.js:1:1,0xa{0},~\n"
          "code-source-info,0x1{0}00,{1},0,4,,,\n",
          callee, script_of("/src/lib.js"));
    }
    return text;
  }

  static std::string lines_of(const Event& event, std::uint64_t clock_start) {
    if (event.kind == Kind::kMove) {
      return fmt::format("code-move,{:#x},{:#x}\n", event.moved_from, event.start);
    }
    const SourceFrame& own = event.code->cells[0][0];
    V8LogWriter writer;
    for (const Frames& frames : event.code->cells) writer.add_cell(frames);
    return fmt::format(
        "code-creation,JS,13,{0},{1:#x},{2},{3},0xb0,*\n"
        "code-source-info,{1:#x},{4},0,4,{5},{6},S0xa0S0xa1S0xa2\n",
        (event.time - clock_start) / 1000, event.start, event.code->size(), v8_name_of(own),
        script_of(own.file), writer.positions_, writer.inlinings_);
  }

 private:
  static int script_of(const std::string& file) { return file[5]; }

  void add_cell(const Frames& frames) {
    std::string outer;
    for (std::size_t depth = 1; depth < frames.size(); ++depth) {
      inlinings_ +=
          fmt::format("F{}O{}{}", frames[depth].function.back(), frames[depth - 1].line - 1, outer);
      outer = fmt::format("I{}", inlining_count_++);
    }
    positions_ += fmt::format("C{}O{}{}", kCellBytes * cells_++,
                              static_cast<int>(frames.back().line) - 1, outer);
  }

  std::string positions_;
  std::string inlinings_;
  std::size_t cells_ = 0;
  std::size_t inlining_count_ = 0;
};

class SymbolWriter {
 public:
  SymbolWriter(const World& world, SymbolKind kind, bool exec_appends)
      : world_(world), kind_(kind), exec_appends_(exec_appends) {}

  Files run() {
    for (const Event& event : world_.events) {
      if (event.kind == Kind::kFork || event.kind == Kind::kExec) begin(event);
      const bool is_logged =
          event.kind == Kind::kLoad || event.kind == Kind::kMove || event.kind == Kind::kUnload;
      if (is_logged) log(event);
    }
    return std::move(files_);
  }

 private:
  std::string name_of(std::uint32_t process) const {
    switch (kind_) {
      case SymbolKind::kRanges: return fmt::format("jit-{}.ranges", process);
      case SymbolKind::kPerfMap: return fmt::format("perf-{}.map", process);
      case SymbolKind::kV8Log: return log_name_of(process);
      case SymbolKind::kOneDumpForAll: return fmt::format("jit-{}.dump", kFirstProcess);
      default: return fmt::format("jit-{}.dump", process);
    }
  }

  static std::string log_name_of(std::uint32_t process) {
    return fmt::format("isolate-0x1-{}-v8.log", process);
  }

  /// As `jitfix.h` does, a child begins its range file with a copy of its parent's.
  std::string beginning_of(const Event& event) {
    const Life& life = world_.lives[event.life];
    if (kind_ == SymbolKind::kV8Log) return V8LogWriter::beginning();
    if (kind_ == SymbolKind::kPerfMap) return {};
    if (kind_ != SymbolKind::kRanges) return JitdumpBuilder({.process = life.process}).bytes;
    if (life.parent && !world_.lives[*life.parent].is_silent) {
      return files_.at(name_of(world_.lives[*life.parent].process));
    }
    // The first code that HotSpot logs.
    return world_.habits.logs_late ? fmt::format("#+t {}\n0x1000 0x1010 Interpreter\n", kStart)
                                   : "";
  }

  void begin(const Event& event) {
    const Life& life = world_.lives[event.life];
    const std::string name = name_of(life.process);
    const bool appends =
        kind_ == SymbolKind::kOneDumpForAll || (event.kind == Kind::kExec && exec_appends_);
    if (life.is_silent || (appends && files_.contains(name))) return;
    files_[name] = beginning_of(event);
    clock_starts_[life.process] = event.time;
    if (kind_ == SymbolKind::kV8LogAndDump) {
      files_[log_name_of(life.process)] = V8LogWriter::beginning();
    }
  }

  void log(const Event& event) {
    const Life& life = world_.lives[event.life];
    if (life.is_silent) return;
    std::string& file = files_.at(name_of(life.process));
    if (kind_ == SymbolKind::kRanges) {
      file += range_lines_of(event);
    } else if (kind_ == SymbolKind::kPerfMap) {
      file += fmt::format("{:x} {:x} {}\n", event.start, event.code->size(), event.code->name());
    } else if (kind_ != SymbolKind::kV8Log) {
      file += dump_records_of(event, life.process, kind_ == SymbolKind::kV8LogAndDump);
    }
    if (kind_ == SymbolKind::kV8Log || kind_ == SymbolKind::kV8LogAndDump) {
      files_.at(log_name_of(life.process)) +=
          V8LogWriter::lines_of(event, clock_starts_.at(life.process));
    }
  }

  const World& world_;
  SymbolKind kind_;
  bool exec_appends_;
  Files files_;
  std::map<std::uint32_t, std::uint64_t> clock_starts_;
};

}  // namespace

Files symbol_files_of(const World& world, SymbolKind kind, bool exec_appends) {
  return SymbolWriter(world, kind, exec_appends).run();
}

std::string range_lines_of(const Event& event) {
  std::string text = fmt::format("#+t {}\n", event.logged_at);
  if (event.kind == Kind::kUnload) return text + fmt::format("#+u {:#x}\n", event.start);
  if (event.kind == Kind::kMove) text += fmt::format("#+u {:#x}\n", event.moved_from);
  text += fmt::format("{:#x} {:#x} {}\n", event.start, event.start + event.code->size(),
                      event.code->name());
  for (std::uint64_t offset = 0; const Frames& frames : event.code->cells) {
    std::string position = fmt::format("#+p {:x} {:x}", offset, offset + kCellBytes);
    offset += kCellBytes;
    if (frames.front().line == 0) continue;
    for (std::size_t depth = 0; depth < frames.size(); ++depth) {
      text += fmt::format("#+f {} {}\t{}\n", depth, frames[depth].file, frames[depth].function);
      position += fmt::format(" {}:{}", depth, frames[depth].line);
    }
    text += position + "\n";
  }
  return text;
}

}  // namespace jitfix::simulation
