#include "symbols/symbol_sink.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/limits.h"
#include "support/text.h"

namespace jitfix::symbols {
namespace {

constexpr std::string_view kBadRange = "an empty or impossible range";

/// Any JVMTI agent hears of HotSpot's code after it has begun to run, once by as much as 0.4 s. The
/// files of all agents give themselves away by listing its interpreter.
constexpr std::string_view kInterpreterOfHotSpot = "Interpreter";
constexpr Nanoseconds kLogDelayOfHotSpot = kSecond / 2;

}  // namespace

SymbolSink::SymbolSink(SymbolTable& table, Diagnostics& diagnostics, std::string file,
                       Options options)
    : table_(table),
      timeline_(table),
      diagnostics_(diagnostics),
      file_(std::move(file)),
      options_(options),
      first_(table.size()),
      entry_{file_} {
  entry_.process_in_name = options.given_process.value_or(options.process_in_name.value_or(0));
  entry_.stated_process = entry_.process_in_name;
}

void SymbolSink::state_process(ProcessId process) {
  if (!options_.given_process && process != 0) entry_.stated_process = process;
}

void SymbolSink::finish() {
  if (is_cut_off_ || is_torn_) entry_.cut_off_at = timeline_.now();
  table_.files().push_back(entry_);
}

void SymbolSink::lacks_newline(std::uint64_t line) {
  is_torn_ = options_.process_in_name.has_value();
  diagnostics_.note("{}: line {} has no newline; if the VM crashed, it may be cut short", file_,
                    line);
}

bool SymbolSink::load(Symbol symbol, Place place) {
  symbol.name = keep_name(symbol.name, place);
  return load_kept(symbol, place);
}

bool SymbolSink::load_kept(Symbol symbol, Place place) {
  if (symbol.name.empty() || symbol.extent.empty()) {
    skip(place, symbol.name.empty() ? "no name" : kBadRange);
    return false;
  }
  if (symbol.name == kInterpreterOfHotSpot) entry_.log_delay = kLogDelayOfHotSpot;
  add(symbol);
  return true;
}

void SymbolSink::keep_script(std::string_view file, std::string_view text) {
  std::vector<std::string_view>& texts = table_.scripts()[file].texts;
  if (std::ranges::count(texts, text) == 0) texts.push_back(table_.keep(text));
}

void SymbolSink::add(Symbol symbol) {
  symbol.process = stated(symbol.process);
  symbol.file = static_cast<std::uint32_t>(table_.files().size());
  timeline_.load(symbol);
}

void SymbolSink::move(ProcessId process, Address start, const Extent& to, Place place) {
  const Timeline::Start code{stated(process), start};
  const Extent from = extent_of(start, to.last - to.first + 1);
  if (to.empty() || from.empty()) {
    timeline_.unload(code);
    skip(place, kBadRange);
  } else if (!timeline_.move(code, to)) {
    add({.extent = from,
         .name = {},
         .details = keep({.lines = {}, .bytes = {}, .inherited_from = from}),
         .process = process});
    timeline_.move(code, to);
  }
}

void SymbolSink::skip(Place place, std::string_view reason) {
  if (skipped_++ > 0 && place.number >= first_skipped_at_) return;
  first_skipped_at_ = place.number;
  first_skipped_ = fmt::format("{} {}: {}", place.unit, place.number, reason);
}

void SymbolSink::cut_off(std::uint64_t position) {
  if (std::exchange(is_cut_off_, true)) return;
  diagnostics_.warn("{}: byte {}: the file is cut off or damaged here; what comes before is used",
                    file_, position);
}

const InlinedCall* SymbolSink::keep(const InlinedCall& call, Place place) try {
  return table_.keep(call);
} catch (const Error& error) {
  throw Error("{}: {} {}: {}", file_, place.unit, place.number, error.what());
}

std::string_view SymbolSink::keep_name(std::string_view name, Place place) {
  name = trim(name);
  if (name.size() > limits::kNameBytes) {
    throw Error("{}: {} {}: the name is longer than the limit of {} MiB", file_, place.unit,
                place.number, limits::kNameBytes / limits::kMiB);
  }
  return table_.keep(name);
}

std::string_view SymbolSink::keep_file_name(std::string_view name) {
  // V8 writes this for code that has no file, as from eval.
  if (name == "<unknown>") return {};
  const std::string path = single_line(path_of_url(name));
  const auto found = file_names_.find(path);
  if (found != file_names_.end()) return *found;
  return *file_names_.insert(table_.keep(path)).first;
}

}  // namespace jitfix::symbols
