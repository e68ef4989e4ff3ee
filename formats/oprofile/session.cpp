#include <algorithm>
#include <map>
#include <memory>

#include "core/text.h"
#include "image/stub.h"
#include "oprofile/locator.h"
#include "oprofile/oprofile.h"
#include "oprofile/rekeyer.h"
#include "symbols/load.h"

namespace jitfix::oprofile {
namespace {

/// opreport passes over some names as a compiler's own, and would give their samples to a
/// neighbour.
std::string symbol_name(const Function& function) {
  const std::string& name = function.linker_name;
  const bool is_ignored = name.starts_with(".L") || name.starts_with('?') ||
                          name == "gcc2_compiled." || (name.size() == 2 && name.starts_with('$'));
  return is_ignored ? "jit:" + name : name;
}

/// The names that opjitconv had given. They outlast their `.jo` file, which has to go: opreport
/// hides the samples beside it that it does not cover.
class EarlierNames {
 public:
  explicit EarlierNames(const fs::path& object)
      : symbols_(symbols::load({object}, {})), resolver_(*symbols_.map, rules_, Reuse::kLast) {}

  Resolver& resolver() { return resolver_; }

 private:
  symbols::LoadedSymbols symbols_;
  NameRules rules_;
  Resolver resolver_;
};

void check_paths(Job& job, const SessionTree& tree) {
  const fs::path& output = job.destination.path();
  if (lies_in(resolved(output).parent_path(), resolved(tree.root))) {
    throw Error("{}: the output cannot lie inside the input", output.string());
  }
  const bool is_replaceable =
      !fs::exists(output) || job.destination.is_stream() ||
      (fs::is_directory(output) && (fs::is_empty(output) || SessionTree::is_one(output)));
  if (!is_replaceable) {
    throw Error("{}: exists and is no OProfile session, so it is not replaced", output.string());
  }
  for (const fs::path& link : tree.links) {
    const std::string current = tree.current().native() + "/";
    if (link.native().starts_with(current) || current.starts_with(link.native() + "/")) {
      job.diagnostics.warn("{}: is a link; it is copied, and samples behind it are not rewritten",
                           (tree.root / link).string());
    }
  }
}

std::string event_of(const Table& table) {
  const std::string& spec = table.source->path.spec;
  return spec.substr(0, spec.find('.'));
}

class SessionRewriter {
 public:
  explicit SessionRewriter(Job& job) : job_(job), tree_(job.profile.path), locator_(job) {}

  void run() {
    check_paths(job_, tree_);
    read_tables();
    find_names();
    TreeWriter writer(job_.destination.open_directory());
    if (!stub_.empty()) {
      adopt_jit_objects(writer);
      write_tables(writer, write_stub(writer));
    }
    writer.finish(tree_, replaced_);
    job_.viewer = tree_.is_archive() ? "opreport -l archive:{}" : "opreport -l --session-dir={}";
  }

 private:
  void read_tables() {
    const fs::path abi = tree_.root / tree_.session / "abi";
    if (fs::is_regular_file(fs::symlink_status(abi))) check_abi(abi);
    for (const SessionTree::Samples& source : tree_.samples) {
      Table table(tree_, source);
      if (!table.is_call_graph()) {
        std::vector<std::uint64_t> keys;
        for (const Sample& sample : table.file.samples) keys.push_back(sample.key);
        locator_.observe(table.image, keys);
        if (main_event_.empty() || event_of(table) < main_event_) main_event_ = event_of(table);
      }
      if (locator_.is_of_interest(table.image) ||
          (table.is_call_graph() && locator_.is_of_interest(table.callee))) {
        tables_.push_back(std::move(table));
      }
    }
    locator_.settle();
  }

  /// Calls `visit(image, found, samples)` for each end of a sample that might get a name.
  template <typename Visitor>
  void for_each_end(Visitor visit) {
    const auto visit_end = [&](const Image& image, std::uint64_t offset, Cost samples) {
      if (locator_.is_of_interest(image)) visit(image, locator_.find(image, offset), samples);
    };
    for (const Table& table : tables_) {
      const bool counts = !table.is_call_graph() && event_of(table) == main_event_;
      for (const Sample& sample : table.file.samples) {
        visit_end(table.image, table.image_offset(sample), counts ? sample.count : 0);
        if (table.is_call_graph()) visit_end(table.callee, table.callee_offset(sample), 0);
      }
    }
  }

  void find_names() {
    for_each_end([this](const Image& image, const Locator::Found& found, Cost samples) {
      locator_.count(image, found, samples);
      if (found.match) stub_.add(job_.resolver, found.match, found.address, found.address);
    });
  }

  /// Null unless the symbols have no name for what was `found`, and opjitconv may have had one.
  Resolver* earlier_names_for(const Image& image, const Locator::Found& found) {
    if (found.match || !image.mapping) return nullptr;
    const auto names = earlier_names_.find(image.process);
    return names != earlier_names_.end() ? &names->second->resolver() : nullptr;
  }

  void adopt_jit_objects(TreeWriter& writer) {
    for (const fs::path& object : tree_.jit_objects) {
      const auto process = parse_process_id(object.stem().native());
      replaced_.insert(object);
      if (earlier_names_.contains(process)) continue;
      earlier_names_[process] = std::make_unique<EarlierNames>(tree_.root / object);
      const fs::path kept = tree_.session / "replaced" / object.filename();
      writer.copy(tree_.root / object, kept);
      job_.diagnostics.note("{} would hide samples; its names are taken over, and it is kept as {}",
                            object.filename().string(), kept.string());
    }
    if (earlier_names_.empty()) return;
    for_each_end([this](const Image& image, const Locator::Found& found, Cost /*samples*/) {
      Resolver* earlier = earlier_names_for(image, found);
      if (const Match match = earlier != nullptr ? earlier->find({found.address}) : Match{}) {
        stub_.add(*earlier, match, found.address, found.address);
      }
    });
  }

  /// Returns the stub as a sample file's path spells it.
  std::string write_stub(TreeWriter& writer) {
    // A session that was rewritten before has a stub already.
    fs::path path = tree_.session / "jit.elf";
    for (int number = 2; fs::exists(fs::symlink_status(tree_.root / path)); ++number) {
      path.replace_filename(fmt::format("jit{}.elf", number));
    }
    writer.write(path, stub_.build(image::Stub::Layout::kTrueAddresses, symbol_name));
    set_mtime(writer.root() / path, kStubTime);

    // opreport looks for an archive's images below the archive.
    if (tree_.is_archive()) return "{root}/" + path.string();
    job_.diagnostics.note(
        "the names are in {}; if the directory is moved, add '-p DIRECTORY' to opreport",
        path.string());
    return "{root}" + (resolved(job_.destination.path()) / path).string();
  }

  Rekeyer::Move move_of(const Image& image, std::uint64_t offset) {
    if (!locator_.is_of_interest(image)) return std::nullopt;
    const Locator::Found found = locator_.find(image, offset);
    Resolver* earlier = earlier_names_for(image, found);
    const Match match = earlier != nullptr ? earlier->find({found.address}) : found.match;
    return match ? Rekeyer::Move(stub_.file_offset(*match.function, found.address)) : std::nullopt;
  }

  void write_tables(TreeWriter& writer, std::string stub_image) {
    Rekeyer rekeyer(tree_, std::move(stub_image), replaced_);
    for (const Table& table : tables_) {
      for (const Sample& sample : table.file.samples) {
        const Rekeyer::Move callee = table.is_call_graph()
                                         ? move_of(table.callee, table.callee_offset(sample))
                                         : std::nullopt;
        rekeyer.add(table, sample, move_of(table.image, table.image_offset(sample)), callee);
      }
    }
    rekeyer.write(writer);
  }

  Job& job_;
  SessionTree tree_;
  Locator locator_;
  std::vector<Table> tables_;
  std::string main_event_;  ///< The one that coverage is counted in.
  std::map<std::optional<ProcessId>, std::unique_ptr<EarlierNames>> earlier_names_;
  image::Stub stub_;
  std::set<fs::path> replaced_;
};

Survey survey(Profile& profile, const FormatOptions& /*options*/) {
  Recording recording;
  for (const auto& [file, path] : SessionTree(profile.path).samples) {
    const Image image = path.image_of(path.image);
    if (image.process && image.name != "[vdso]") recording.processes.insert(*image.process);
  }
  return {recording};
}

void rewrite(Job& job) { SessionRewriter(job).run(); }

}  // namespace

Format session_format() { return {"oprofile", nullptr, survey, rewrite}; }

}  // namespace jitfix::oprofile
