#include <algorithm>
#include <map>
#include <memory>

#include "core/text.h"
#include "image/stub.h"
#include "oprofile/locator.h"
#include "oprofile/oprofile.h"
#include "oprofile/sample_file.h"
#include "oprofile/session_tree.h"
#include "symbols/load.h"

namespace jitfix::oprofile {
namespace {

/// opreport compares an image's time with the samples'. A fixed one keeps the output repeatable.
constexpr std::uint64_t kStubTime = 1'000'000'000;
constexpr std::uint64_t kLow32 = 0xffffffff;

/// opreport passes over some names as a compiler's own, and would give their samples to a
/// neighbour.
std::string symbol_name(const Function& function) {
  const std::string& name = function.linker_name;
  const bool is_ignored = name.starts_with(".L") || name.starts_with('?') ||
                          name == "gcc2_compiled." || (name.size() == 2 && name.starts_with('$'));
  return is_ignored ? "jit:" + name : name;
}

/// A call graph has only 32 bits for a key, also for one that has wrapped around below 0.
std::uint64_t widened(std::uint64_t half, const Image& image) {
  const bool wrapped =
      image.mapping && half > image.mapping->last - image.mapping->first && half > kLow32 / 2;
  return wrapped ? half | ~kLow32 : half;
}

/// A sample file whose images may hold JIT code.
struct Table {
  const SessionTree::Samples* source = nullptr;
  Image image;
  Image callee;
  SampleFile file;
};

/// Where one end of a sample goes.
struct Move {
  const Function* function = nullptr;  ///< Null if it stays.
  Address address = 0;
};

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

class SessionRewriter {
 public:
  explicit SessionRewriter(Job& job) : job_(job), tree_(job.profile.path), locator_(job) {}

  void run() {
    check_paths();
    read_tables();
    for_each_move([](const auto&...) {}, Pass::kFindNames);
    TreeWriter writer(job_.destination.open_directory());
    if (!stub_.empty()) {
      adopt_jit_objects(writer);
      write_stub(writer);
      write_tables(writer);
    }
    writer.finish(tree_, replaced_);
    job_.viewer = tree_.is_archive() ? "opreport -l archive:{}" : "opreport -l --session-dir={}";
  }

 private:
  enum class Pass { kFindNames, kFindEarlierNames, kWrite };

  void check_paths() const {
    const fs::path& output = job_.destination.path();
    const fs::path inside = resolved(output).lexically_relative(resolved(tree_.root));
    if (*inside.begin() != ".." && inside != ".") {
      throw Error("{}: the output cannot lie inside the input", output.string());
    }
    const bool is_replaceable =
        !fs::exists(output) || job_.destination.is_stream() ||
        (fs::is_directory(output) && (fs::is_empty(output) || SessionTree::is_one(output)));
    if (!is_replaceable) {
      throw Error("{}: exists and is no OProfile session, so it is not replaced", output.string());
    }
    for (const fs::path& link : tree_.links) {
      const std::string current = tree_.current().native() + "/";
      if (link.native().starts_with(current) || current.starts_with(link.native() + "/")) {
        job_.diagnostics.warn(
            "{}: is a link; it is copied, and samples behind it are not rewritten",
            (tree_.root / link).string());
      }
    }
  }

  void read_tables() {
    const fs::path abi = tree_.root / tree_.session / "abi";
    if (fs::is_regular_file(fs::symlink_status(abi))) check_abi(abi);
    for (const SessionTree::Samples& source : tree_.samples) {
      const SamplePath& path = source.path;
      Table table{&source, path.image_of(path.image), path.image_of(path.callee),
                  SampleFile::read(tree_.root / source.file)};
      if (!path.is_call_graph()) {
        std::vector<std::uint64_t> keys;
        for (const Sample& sample : table.file.samples) keys.push_back(sample.key);
        locator_.observe(table.image, keys);
        if (main_event_.empty() || event_of(path) < main_event_) main_event_ = event_of(path);
      }
      if (locator_.is_of_interest(table.image) ||
          (path.is_call_graph() && locator_.is_of_interest(table.callee))) {
        tables_.push_back(std::move(table));
      }
    }
    locator_.settle();
  }

  static std::string event_of(const SamplePath& path) {
    return path.spec.substr(0, path.spec.find('.'));
  }

  template <typename Visitor>
  void for_each_move(Visitor visit, Pass pass) {
    for (const Table& table : tables_) {
      const SamplePath& path = table.source->path;
      const bool counts = pass == Pass::kFindNames && event_of(path) == main_event_;
      for (const Sample& sample : table.file.samples) {
        if (!path.is_call_graph()) {
          visit(table, sample, move_of(table.image, sample.key, pass, counts ? sample.count : 0),
                Move{});
          continue;
        }
        // The caller's half is a return address.
        const std::uint64_t caller = widened(sample.key >> 32, table.image) - 1;
        visit(table, sample, move_of(table.image, caller, pass, 0),
              move_of(table.callee, widened(sample.key & kLow32, table.callee), pass, 0));
      }
    }
  }

  Move move_of(const Image& image, std::uint64_t key, Pass pass, Cost samples) {
    if (!locator_.is_of_interest(image)) return {};
    const Locator::Found found = locator_.find(image, key);
    if (pass == Pass::kFindNames) locator_.count(image, found, samples);

    Resolver* resolver = &job_.resolver;
    Match match = found.match;
    if (!match && image.mapping && earlier_names_.contains(image.process)) {
      resolver = &earlier_names_[image.process]->resolver();
      match = resolver->find({found.address});
    }
    if (match && pass != Pass::kWrite) stub_.add(*resolver, match, found.address, found.address);
    return {match.function, found.address};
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
    for_each_move([](const auto&...) {}, Pass::kFindEarlierNames);
  }

  void write_stub(TreeWriter& writer) {
    // A session that was rewritten before has a stub already.
    fs::path path = tree_.session / "jit.elf";
    for (int number = 2; fs::exists(fs::symlink_status(tree_.root / path)); ++number) {
      path.replace_filename(fmt::format("jit{}.elf", number));
    }
    writer.write(path, stub_.build(image::Stub::Layout::kTrueAddresses, symbol_name));
    set_mtime(writer.root() / path, kStubTime);

    // opreport looks for an archive's images below the archive.
    const fs::path home = tree_.is_archive() ? "/" : resolved(job_.destination.path());
    stub_image_ = "{root}" + (home / path).string();
    if (!tree_.is_archive()) {
      job_.diagnostics.note(
          "the names are in {}; if the directory is moved, add '-p DIRECTORY' to opreport",
          path.string());
    }
  }

  void write_tables(TreeWriter& writer) {
    // By source and by which ends have moved, so that no path is spelled more than once.
    std::map<std::tuple<const Table*, bool, bool>, SampleFile*> targets;
    std::map<fs::path, SampleFile> outputs;
    Wide unwritten = 0;
    for_each_move(
        [&](const Table& table, const Sample& sample, const Move& image, const Move& callee) {
          const bool image_moves = image.function != nullptr;
          const bool callee_moves = callee.function != nullptr;
          SampleFile*& target = targets[{&table, image_moves, callee_moves}];
          if (target == nullptr) target = &output_for(table, image_moves, callee_moves, outputs);
          target->samples.push_back({new_key(table, sample.key, image, callee), sample.count});
          unwritten += sample.count;
        },
        Pass::kWrite);

    for (const auto& [path, file] : outputs) {
      if (!replaced_.contains(path) && is_source(path)) continue;
      writer.write(path, file.serialize());
    }
    for (const auto& [path, file] : outputs) {
      const fs::path written =
          fs::exists(writer.root() / path) ? writer.root() / path : tree_.root / path;
      for (const Sample& sample : SampleFile::read(written).samples) unwritten -= sample.count;
    }
    if (unwritten != 0) throw Error("{}", kTotalChanged);
  }

  bool is_source(const fs::path& path) const {
    return std::binary_search(tree_.files.begin(), tree_.files.end(), path);
  }

  SampleFile& output_for(const Table& table, bool image_moves, bool callee_moves,
                         std::map<fs::path, SampleFile>& outputs) {
    SamplePath path = table.source->path;
    SampleFile file = table.file.without_samples();
    if (image_moves) path.image = stub_image_;
    if (image_moves) file.set_image_is_stub(kStubTime);
    if (callee_moves) path.callee = stub_image_;
    if (callee_moves || (image_moves && !path.is_call_graph())) file.set_callee_is_stub();
    if (image_moves || callee_moves) replaced_.insert(table.source->file);
    return outputs.try_emplace(tree_.current() / path.spelled(), std::move(file)).first->second;
  }

  std::uint64_t new_key(const Table& table, std::uint64_t key, const Move& image,
                        const Move& callee) const {
    const auto moved = [&](const Move& move, std::uint64_t old) {
      return move.function != nullptr ? stub_.file_offset(*move.function, move.address) : old;
    };
    if (!table.source->path.is_call_graph()) return moved(image, key);
    return moved(image, key >> 32) << 32 | moved(callee, key & kLow32);
  }

  Job& job_;
  SessionTree tree_;
  Locator locator_;
  std::vector<Table> tables_;
  std::string main_event_;  ///< The one that coverage is counted in.
  std::map<std::optional<ProcessId>, std::unique_ptr<EarlierNames>> earlier_names_;
  image::Stub stub_;
  std::string stub_image_;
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
