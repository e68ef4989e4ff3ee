#include <map>

#include "io/splicer.h"
#include "pprof/legacy_body.h"
#include "pprof/pprof.h"
#include "support/text.h"

namespace jitfix::pprof {
namespace {

Likeness recognise_symbolized(std::string_view head) {
  return likeness_if(head.starts_with("--- symbol"), Likeness::kSignature);
}

/// The viewers split a name at `--`, taking its parts for inlined functions.
std::string table_name(std::span<const Frame> frames) {
  std::string names;
  for (const Frame& frame : frames) {
    if (!names.empty()) names.insert(0, "--");
    names.insert(0, replace_all(replace_all(frame.function->name, "--", "- -"), "--", "- -"));
  }
  return names;
}

class SymbolizedRewriter {
 public:
  SymbolizedRewriter(const Job& job, Input& input)
      : job_(job), bytes_(input.read_all()), output_(job.destination.open(input.encoding())) {}

  void run() {
    std::string_view rest = bytes_;
    const std::size_t table_end = read_table(rest);
    // `--- profile` or `--- heap` comes next, unless that is the first line of the profile itself.
    if (rest.starts_with("--- ") && !LegacyBody::recognises(rest)) take_line(rest);
    const LegacyBody body(bytes_, offset_in(bytes_, rest), job_.profile.name());
    job_.lookup.coverage().set_unit(std::string(body.unit()));
    // google-pprof --raw does not keep the period.
    if (body.unit() == "samples") job_.lookup.coverage().own_costs().weigh_samples("samples", 1);
    body.for_each_stack([&](const LegacyBody::Stack& stack) { collect(stack, body.kind()); });
    write(table_end);
  }

 private:
  struct Entry {
    std::string_view name;  ///< Null if the table does not list the address.
    std::span<const Frame> frames;
  };

  /// Returns where the line `---` begins.
  std::size_t read_table(std::string_view& rest) {
    for (take_line(rest); !rest.empty();) {
      const std::size_t offset = offset_in(bytes_, rest);
      std::string_view line = trim(take_line(rest));
      if (line == "---") return offset;
      if (const auto address = parse_hex(take_word(line))) entries_[*address].name = trim(line);
    }
    throw error_at_byte(job_.profile.name(), bytes_.size(),
                        "the symbol table has no end; the profile is cut off");
  }

  /// google-pprof stores callers less one and lists them so. jeprof stores them as they were, and
  /// lists them less one.
  void collect(const LegacyBody::Stack& stack, LegacyBody::Kind kind) {
    const bool is_cpu = kind == LegacyBody::Kind::kCpu;
    job_.lookup.begin_sample(stack.cost);
    for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
      if (is_cpu && depth > 0) job_.lookup.pass_running_frame();
      const Address stored = stack.frames[depth].address;
      const bool listed_less_one =
          kind == LegacyBody::Kind::kJemalloc
              ? depth > 0
              : !is_cpu && !entries_.contains(stored) && entries_.contains(stored - 1);
      Entry& entry = entries_[listed_less_one ? stored - 1 : stored];
      if (!is_placeholder(entry.name)) continue;
      const Answer answer =
          job_.lookup.name_frame({.address = stored, .is_return_address = !is_cpu});
      if (answer) entry.frames = answer.frames;
    }
  }

  void write(std::size_t table_end) {
    std::map<std::size_t, const Entry*> listed;
    std::string added;
    for (const auto& [address, entry] : entries_) {
      if (entry.frames.empty()) continue;
      if (entry.name.empty()) {
        added += fmt::format("{:#018x} {}\n", address, table_name(entry.frames));
      } else {
        listed[offset_in(bytes_, entry.name)] = &entry;
      }
    }
    Splicer profile(output_, bytes_);
    for (const auto& [offset, entry] : listed) {
      profile.replace(entry->name, table_name(entry->frames));
    }
    profile.replace(bytes_.substr(table_end, 0), added);
    profile.finish();
  }

  const Job& job_;
  std::string_view bytes_;
  Output& output_;
  std::map<Address, Entry> entries_;
};

Rewritten rewrite_symbolized(const Job& job) {
  SymbolizedRewriter(job, job.profile.input()).run();
  return {"google-pprof --text " + job.output_word()};
}

}  // namespace

Format symbolized_format() {
  return {.name = "pprof-symbolized",
          .recognise = recognise_symbolized,
          .survey = nothing_to_survey<rewrite_symbolized>,
          .output_signature = R"(\n0x(?P<address>[0-9a-f]+) (?:[^0?]|0[^x]))"};
}

}  // namespace jitfix::pprof
