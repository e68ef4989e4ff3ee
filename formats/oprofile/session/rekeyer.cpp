#include "oprofile/session/rekeyer.h"

#include <algorithm>

#include "support/error.h"

namespace jitfix::oprofile {

void Rekeyer::add(const Table& table, const Sample& sample, Move image, Move callee) {
  SampleFile*& target = targets_[{&table, image.has_value(), callee.has_value()}];
  if (target == nullptr) target = &file_for(table, image.has_value(), callee.has_value());
  const std::uint64_t key = table.is_call_graph() ? image.value_or(sample.caller_half()) << 32 |
                                                        callee.value_or(sample.callee_half())
                                                  : image.value_or(sample.key);
  target->samples.push_back({key, sample.count});
  total_ += sample.count;
}

SampleFile& Rekeyer::file_for(const Table& table, bool image_moves, bool callee_moves) {
  SamplePath path = table.source->path;
  SampleFile file = table.file.without_samples();
  if (image_moves) path.image = stub_image_;
  if (image_moves) file.set_image_is_stub(kStubTime);
  if (callee_moves) path.callee = stub_image_;
  if (callee_moves || (image_moves && !path.is_call_graph())) file.set_callee_is_stub();
  if (image_moves || callee_moves) replaced_.insert(table.source->file);
  return files_.try_emplace(tree_.current() / path.spelled(), std::move(file)).first->second;
}

void Rekeyer::write(TreeWriter& writer) const {
  Wide found = 0;
  for (const auto& [path, file] : files_) {
    const bool changed = replaced_.contains(path) || !std::ranges::binary_search(tree_.files, path);
    if (changed) writer.write(path, file.serialize());
    const fs::path& root = changed ? writer.root() : tree_.root;
    for (const Sample& sample : SampleFile::read(root / path).samples) found += sample.count;
  }
  if (found != total_) throw Error("{}", kTotalChanged);
}

}  // namespace jitfix::oprofile
