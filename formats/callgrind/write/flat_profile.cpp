#include "callgrind/write/flat_profile.h"

#include <optional>

#include "callgrind/read/function_name.h"
#include "callgrind/read/reader.h"
#include "callgrind/rewrite.h"

namespace jitfix::callgrind {
namespace {

/// A JIT function's name may hold apostrophes itself, so the known names say where it ends.
std::string_view jit_name_without_suffix(std::string_view name, const Resolver& resolver) {
  for (std::string_view head = name;; head = head.substr(0, head.rfind('\''))) {
    if (resolver.function_named(head) != nullptr) return head;
    if (!contains(head, "'")) break;
  }
  const std::size_t level = name.rfind('\'');
  return level != std::string_view::npos && parse_decimal(name.substr(level + 1))
             ? name.substr(0, level)
             : name;
}

class Flattener {
 public:
  Flattener(Input& input, const Resolver& resolver)
      : input_(input), resolver_(resolver), reader_(input, names_, repeated_diagnostics_) {}

  FlatProfile run() {
    reader_.read([this](const Block& block) {
      if (block.starts_part) begin_part();
      for (const Record& record : block.records) {
        if (record.kind == Record::Kind::kCosts) add(block, record);
      }
      for (std::size_t event = 0; event < block.self_costs.size(); ++event) {
        result_.totals[event] += block.self_costs[event];
      }
    });
    return std::move(result_);
  }

 private:
  void begin_part() {
    const Header& header = reader_.header();
    if (result_.totals.empty()) {
      result_.header = header;
      result_.totals.resize(header.layout.events.size());
    } else if (header.layout.events != result_.header.layout.events) {
      throw Error("{}: its parts have different events, so they cannot be added up", input_.name());
    }
  }

  FlatProfile::Key key_of(const Identity& identity, NameId file) const {
    const std::string& text = names_[identity.function].text;
    if (names_[identity.object].text == kJitObject) {
      return {names_[file].text, std::string(jit_name_without_suffix(text, resolver_)), true};
    }
    const FunctionName name(text);
    if (name.is_unnamed()) return {"???", "???"};
    return {names_[file].text, std::string(name.head)};
  }

  void add(const Block& block, const Record& record) {
    const Layout& layout = reader_.header().layout;
    const FlatProfile::Key key = key_of(block.identity, record.file);
    const bool has_lines = layout.line_column && key.function != "???";
    FlatProfile::Lines& lines = result_.functions[key];
    for_each_cost_line(record.text, layout.columns, record.from,
                       [&](const Position& position, std::string_view costs) {
                         Sums& sums = lines[has_lines ? position[*layout.line_column] : 0];
                         sums.resize(layout.events.size());
                         if (!costs.empty()) scan_costs(costs.data(), sums);
                       });
  }

  Input& input_;
  const Resolver& resolver_;
  Names names_;
  Diagnostics repeated_diagnostics_;
  Reader reader_;
  FlatProfile result_;
};

std::string format_sums(const Sums& sums) {
  std::string text;
  for (const Wide sum : sums) {
    text += is_negative(sum) ? fmt::format(" -{}", -sum) : fmt::format(" {}", sum);
  }
  return text;
}

}  // namespace

FlatProfile name_and_flatten(const Job& job, Input& input) {
  std::optional<Output> named;
  Named result = rewrite_profile(job, input, std::string(kJitObject), [&]() -> Output& {
    return named.emplace(File::scratch(), Encoding{});
  });
  File file = named->finish().duplicate(input.name());
  file.seek(0);
  Input named_input(std::move(file));
  FlatProfile flat = Flattener(named_input, job.resolver).run();
  flat.coverage = std::move(result.coverage);
  return flat;
}

void write_cachegrind_lines(Output& output, const FlatProfile::Key& key,
                            const FlatProfile::Lines& lines) {
  output.write(fmt::format("fl={}\nfn={}\n", key.file, key.function));
  for (const auto& [line, sums] : lines) {
    output.write(fmt::format("{}{}\n", line, format_sums(sums)));
  }
}

void write_cachegrind(Output& output, const FlatProfile& profile) {
  const Header& header = profile.header;
  // cg_merge of Valgrind 3.19 wants at least one description.
  output.write("desc: jitfix: converted from a Callgrind profile\n");
  for (const std::string& description : header.descriptions) {
    if (contains(description, " cache: ")) output.write(fmt::format("desc: {}\n", description));
  }
  output.write(fmt::format("cmd: {}\nevents:", header.command.empty() ? "???" : header.command));
  for (const std::string& event : header.layout.events) output.write(" " + event);
  output.write("\n");
  for (const auto& [key, lines] : profile.functions) write_cachegrind_lines(output, key, lines);
  output.write(fmt::format("summary:{}\n", format_sums(profile.totals)));
}

}  // namespace jitfix::callgrind
