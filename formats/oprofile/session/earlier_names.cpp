#include "oprofile/session/earlier_names.h"

#include "support/text.h"

namespace jitfix::oprofile {

EarlierNames::EarlierNames(const SessionTree& tree) : tree_(tree) {
  // A process has a file for each kind of mapping, such as `anon` and `[heap]`.
  std::map<std::optional<ProcessId>, std::vector<symbols::SymbolSource>> objects;
  for (const fs::path& object : tree.jit_objects) {
    objects[parse_process_id(object.stem().native())].push_back({tree.root / object});
  }
  for (const auto& [process, paths] : objects) {
    processes_[process] = std::make_unique<Lookup>(
        std::make_shared<Resolver>(symbols::load(paths, {}).map, Recording{}, Reuse::kLast),
        rules_);
  }
}

Lookup* EarlierNames::of(const Image& image) const {
  const auto found = image.mapping ? processes_.find(image.process) : processes_.end();
  return found != processes_.end() ? found->second.get() : nullptr;
}

void EarlierNames::set_aside(TreeWriter& writer, std::set<fs::path>& replaced,
                             Diagnostics& diagnostics) const {
  for (const fs::path& object : tree_.jit_objects) {
    const fs::path kept = tree_.session / "replaced" / object.lexically_relative(tree_.current());
    writer.copy(tree_.root / object, kept);
    replaced.insert(object);
    diagnostics.note("{} would hide samples; its names are taken over, and it is kept in replaced/",
                     object.filename().string());
  }
}

}  // namespace jitfix::oprofile
