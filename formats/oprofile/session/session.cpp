#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "image/image_builder.h"
#include "oprofile/locator.h"
#include "oprofile/oprofile.h"
#include "oprofile/session/earlier_names.h"
#include "oprofile/session/rekeyer.h"
#include "support/re2.h"
#include "support/text.h"

namespace jitfix::oprofile {
namespace {

/// opreport passes over some names as a compiler's own, and would give their samples to a
/// neighbour.
std::string symbol_name(const Function& function) {
  const std::string& name = function.linker_name();
  const bool is_ignored = name.starts_with(".L") || name.starts_with('?') ||
                          name == "gcc2_compiled." || (name.size() == 2 && name.starts_with('$'));
  return is_ignored ? "jit:" + name : name;
}

constexpr const char* kStubNamePattern = R"(^jit-[0-9a-f]{8}\.elf$)";

std::string name_of(const image::Image& stub) {
  return fmt::format("jit-{:08x}.elf", stub.fingerprint());
}

/// Tells a rewritten copy from a session that was fixed in place, which may be the only one.
constexpr std::string_view kCopyLabel = ".jitfix-copy";

bool have_same_bytes(const fs::path& a, const fs::path& b) {
  std::ifstream one(a, std::ios::binary);
  std::ifstream other(b, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return one && other && std::equal(Bytes(one), Bytes(), Bytes(other), Bytes());
}

bool may_be_replaced(const fs::path& output, const SessionTree& input) {
  if (!fs::exists(output) || (fs::is_directory(output) && fs::is_empty(output))) return true;
  if (!SessionTree::is_one(output)) return false;
  if (fs::exists(output / kCopyLabel) || same_file(output, input.root)) return true;
  const SessionTree old(output);
  // Releases before 1.2 left no mark.
  const auto is_stub = [](const fs::path& file) {
    return matches_whole(file.filename().native(), kStubNamePattern);
  };
  const bool has_default_name =
      resolved(output).filename() ==
      std::string(kOutputPrefix) + resolved(input.root).filename().string();
  if (has_default_name && std::ranges::any_of(old.files, is_stub)) return true;
  // A rewrite in which nothing matched is a plain copy.
  return old.files == input.files && old.links == input.links &&
         std::ranges::all_of(old.files, [&](const fs::path& file) {
           return have_same_bytes(output / file, input.root / file);
         });
}

void check_paths(const Job& job, const SessionTree& tree) {
  const fs::path& output = job.destination.path();
  if (lies_in(resolved(output).parent_path(), resolved(tree.root))) {
    throw Error("{}: the output cannot lie inside the input", output.string());
  }
  if (!job.destination.is_stream() && !may_be_replaced(output, tree)) {
    throw Error(
        "{}: exists and is no output of jitfix, or was fixed in place, so it is not replaced; "
        "choose another output with -o",
        output.string());
  }
  for (const fs::path& link : tree.links) {
    if (lies_in(link, tree.current()) || lies_in(tree.current(), link)) {
      job.diagnostics.warn("{}: is a link; it is copied, and samples behind it are not rewritten",
                           (tree.root / link).string());
    }
  }
}

std::uint16_t machine_of_images(const SessionTree& tree) {
  std::string paths;
  for (const SessionTree::Samples& samples : tree.samples) paths += samples.file.native();
  return image::machine_named_in(paths);
}

std::string event_of(const Table& table) {
  const std::string& spec = table.source->path.spec;
  return spec.substr(0, spec.find('.'));
}

class SessionRewriter {
 public:
  explicit SessionRewriter(const Job& job)
      : job_(job), tree_(job.profile.path), locator_(job), earlier_names_(tree_) {}

  Rewritten run() {
    check_paths(job_, tree_);
    read_tables();
    find_names();
    TreeWriter writer(job_.destination.open_directory());
    if (job_.lookup.coverage().named_anything()) {
      earlier_names_.set_aside(writer, replaced_, job_.diagnostics);
      write_tables(writer, write_stub(writer));
      if (!same_file(job_.destination.path(), tree_.root)) {
        writer.write(kCopyLabel, "A copy with names, which jitfix may replace.\n");
        replaced_.insert(kCopyLabel);
      }
    }
    writer.finish(tree_, replaced_);
    // opreport takes a relative session directory as relative to /var/lib/oprofile.
    const std::string output = shell_word(resolved(job_.destination.path()).native());
    return {(tree_.is_archive() ? "opreport -l archive:" : "opreport -l --session-dir=") + output};
  }

 private:
  void read_tables() {
    const fs::path abi = tree_.root / tree_.session / "abi";
    if (fs::is_regular_file(fs::symlink_status(abi))) check_abi(abi);
    std::map<std::string, Cost> totals;
    for (const SessionTree::Samples& source : tree_.samples) {
      Table table(tree_, source);
      if (!table.is_call_graph()) {
        std::vector<std::uint64_t> keys;
        for (const Sample& sample : table.file.samples) keys.push_back(sample.key);
        locator_.observe(table.image, keys);
        Cost& total = totals[event_of(table)];
        for (const Sample& sample : table.file.samples) total += sample.count;
        if (main_event_.empty() || event_of(table) < main_event_) main_event_ = event_of(table);
      }
      if (locator_.is_of_interest(table.image) ||
          (table.is_call_graph() && locator_.is_of_interest(table.callee))) {
        tables_.push_back(std::move(table));
      }
    }
    locator_.count_total(totals[main_event_]);
    locator_.settle();
  }

  void find_names() {
    for (const Table& table : tables_) {
      const bool counts = !table.is_call_graph() && event_of(table) == main_event_;
      for (const Sample& sample : table.file.samples) {
        find_name(table.image, table.image_offset(sample), counts ? sample.count : 0);
        if (table.is_call_graph()) find_name(table.callee, table.callee_offset(sample), 0);
      }
    }
  }

  void find_name(const Image& image, std::uint64_t offset, Cost samples) {
    if (!locator_.is_of_interest(image)) return;
    const Locator::Found found = locator_.find(image, offset);
    if (const Answer earlier = earlier_name(image, found)) {
      return stub_.add(earlier, found.address);
    }
    locator_.count(image, found, samples);
    if (found.answer) stub_.add(found.answer, found.address);
  }

  /// Only for what the symbols have no name for.
  Answer earlier_name(const Image& image, const Locator::Found& found) const {
    Lookup* earlier = found.answer ? nullptr : earlier_names_.of(image);
    return earlier != nullptr ? earlier->at({found.address}) : Answer{};
  }

  /// Returns the stub as a sample file's path spells it.
  std::string write_stub(TreeWriter& writer) {
    const image::Image stub = stub_.build_at_true_addresses(
        image::machine_of(job_.lookup.map().symbols(), machine_of_images(tree_)));
    const fs::path path = tree_.session / name_of(stub);
    writer.write(path, stub.bytes);
    replaced_.insert(path);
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
    const Answer answer = found.answer ? found.answer : earlier_name(image, found);
    return answer ? Rekeyer::Move(stub_.file_offset(answer, found.address)) : std::nullopt;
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

  const Job& job_;
  SessionTree tree_;
  Locator locator_;
  EarlierNames earlier_names_;
  std::vector<Table> tables_;
  std::string main_event_;  ///< The one that coverage is counted in.
  image::ImageBuilder stub_{symbol_name};
  std::set<fs::path> replaced_;
};

Rewritten rewrite_session(const Job& job) { return SessionRewriter(job).run(); }

Survey survey_session(Profile& profile, const SurveyOptions& /*options*/) {
  Recording recording;
  for (const auto& [file, path] : SessionTree(profile.path).samples) {
    const Image image = path.image_of(path.image);
    if (image.process && image.name != "[vdso]") recording.processes.insert(*image.process);
  }
  return {rewrite_session, recording};
}

}  // namespace

Format session_format() {
  return {.name = "oprofile",
          .recognise = nullptr,
          .survey = survey_session,
          .takes = {.maps = true},
          .recognises_directory = SessionTree::is_one,
          .output_signature = kStubNamePattern};
}

}  // namespace jitfix::oprofile
