#include "formats.h"

#include <algorithm>
#include <optional>

#include "cachegrind/cachegrind.h"
#include "callgrind/callgrind.h"
#include "heaptrack/heaptrack.h"
#include "oprofile/oprofile.h"
#include "perf/perf.h"
#include "pprof/pprof.h"
#include "support/limits.h"
#include "support/text.h"
#include "symbols/readers.h"
#include "text/text.h"
#include "valgrind/valgrind.h"

namespace jitfix {

std::vector<Format> all_formats() {
  return {
      oprofile::session_format(),  pprof::legacy_format(),  pprof::symbolized_format(),
      text::valgrind_log_format(), pprof::proto_format(),   oprofile::xml_format(),
      valgrind::xml_format(),      valgrind::dhat_format(), valgrind::massif_format(),
      cachegrind::format(),        callgrind::format(),     oprofile::text_format(),
      perf::script_format(),       perf::folded_format(),   perf::data_format(),
      heaptrack::format(),         text::format(),
  };
}

namespace {

void refuse_if_unfixable(std::string_view head, std::string_view file) {
  if (head.empty()) throw Error("{}: is empty; did the profiler finish?", file);
  if (head.find_first_of(std::string_view("\n\0\1\2", 4)) == std::string_view::npos &&
      contains(trim(head), "\r")) {
    throw Error(
        "{}: its lines end in CR alone, which no viewer reads; convert it with: tr '\\r' '\\n'",
        file);
  }
  if (head.starts_with("gmon")) {
    throw Error(
        "{}: gprof drops all samples outside the executable, so there is no JIT cost to name. "
        "Record with 'valgrind --tool=callgrind --dump-instr=yes --collect-jumps=yes PROGRAM' or "
        "'perf record -k mono -g PROGRAM'",
        file);
  }
  if (head.starts_with('#') && contains(head, "\n# Event count (approx.): ")) {
    throw Error("{}: is what 'perf report' printed; give jitfix the perf.data itself", file);
  }
  if (head.starts_with("DAE\n")) {
    throw Error("{}: is one OProfile sample file; give jitfix the whole oprofile_data directory",
                file);
  }
  if (symbols::reader_by_magic(head) != nullptr) {
    throw Error("{}: is not a profile; a symbol file goes after --symbols", file);
  }
}

std::optional<Format> likeliest_format(std::string_view head, bool filters_only) {
  std::optional<Format> best;
  // A few lines may look faintly like anything.
  Likeness highest = filters_only ? Likeness::kShape : Likeness::kNone;
  for (const Format& format : all_formats()) {
    if (format.recognise == nullptr || (filters_only && !format.is_filter)) continue;
    const Likeness likeness = format.recognise(head);
    if (likeness > highest) best = format;
    highest = std::max(highest, likeness);
    if (highest == Likeness::kSignature) break;
  }
  return best;
}

}  // namespace

Format format_named(std::string_view name) {
  for (const Format& format : all_formats()) {
    if (format.name == name) return format;
  }
  throw UsageError("there is no format {}", excerpt(name));
}

void check_options_apply(const Profile& profile, const Format& format, const FormatOptions& options,
                         Diagnostics& diagnostics) {
  if (!options.to.empty() && options.to != format.takes.to) {
    throw Error("{}: --to {} needs a {} profile, and this is {}", profile.name(), options.to,
                std::ranges::find(kConversions, options.to, &Conversion::name)->from, format.name);
  }
  if (options.merge_parts && !format.takes.merge_parts) {
    throw Error("{}: --merge-parts is for Callgrind profiles, and this is {}", profile.name(),
                format.name);
  }
  if (options.companion && !format.takes.companion) {
    throw Error("{}: --companion is for Cachegrind files, and this is {}", profile.name(),
                format.name);
  }
  if (options.inlines_as_functions && !format.takes.inlines_as_functions) {
    diagnostics.note("--inlines functions has no effect on the {} format", format.name);
  }
  if (options.load_addresses.has_mappings() && !format.takes.maps) {
    diagnostics.note("--maps has no effect on the {} format", format.name);
  }
  if (options.emit_elf && !format.takes.emit_elf) {
    diagnostics.warn("--emit-elf does not apply to the {} format", format.name);
  }
}

Format detect_format(Profile& profile) {
  if (profile.is_directory()) {
    for (const Format& format : all_formats()) {
      if (format.recognises_directory != nullptr && format.recognises_directory(profile.path)) {
        return format;
      }
    }
    throw Error(
        "{}: not an OProfile session directory or archive (it has no samples/current), nor a "
        "directory of 'perf record --threads'. For a raw folder, name the profile inside it",
        profile.name());
  }
  constexpr std::size_t kUsualHead = std::size_t{64} * 1024;
  Input& input = profile.input();
  while (input.window().size() < kUsualHead && input.fill()) {
    if (!input.file().is_pipe()) continue;
    if (const auto format = likeliest_format(input.window(), true)) return *format;
  }
  // Callgrind leaves an empty file beside those of a program's threads.
  if (input.window().empty() && contains(base_name(input.name()), "callgrind")) {
    return callgrind::format();
  }
  refuse_if_unfixable(input.window(), input.name());

  // A long command line, or a program's own output, can come before what gives the format away.
  for (const std::size_t size : {kUsualHead, 4 * limits::kMiB}) {
    input.fill_to(size);
    if (const auto format = likeliest_format(input.window().substr(0, size), false)) {
      return *format;
    }
  }
  std::string_view head = input.window();
  throw Error(
      "{}: not a profile of a known format (it begins {}); 'jitfix --help' lists the formats, and "
      "--format overrides detection; with '--format text', any text will do. A symbol file goes "
      "after --symbols",
      input.name(), excerpt(take_line(head)));
}

}  // namespace jitfix
