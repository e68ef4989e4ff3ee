#pragma once

#include <cstdint>

#include "oprofile/session/sample_file.h"
#include "oprofile/session/session_tree.h"
#include "symbolize/query.h"

namespace jitfix::oprofile {

/// A sample file, with the images that its keys are offsets into.
struct Table {
  Table(const SessionTree& tree, const SessionTree::Samples& its_source)
      : source(&its_source),
        image(source->path.image_of(source->path.image)),
        callee(source->path.image_of(source->path.callee)),
        file(SampleFile::read(tree.root / source->file)) {}

  bool is_call_graph() const { return source->path.is_call_graph(); }

  /// The instruction in `image`. A call graph holds the return address.
  std::uint64_t image_offset(const Sample& sample) const {
    return is_call_graph() ? call_before(widened(sample.caller_half(), image)) : sample.key;
  }
  std::uint64_t callee_offset(const Sample& sample) const {
    return widened(sample.callee_half(), callee);
  }

  const SessionTree::Samples* source;
  Image image;
  Image callee;  ///< Only of a call graph.
  SampleFile file;

 private:
  /// A call graph has only 32 bits for an offset, also for one that has wrapped around below 0.
  static std::uint64_t widened(std::uint32_t half, const Image& in) {
    const bool is_outside = in.mapping && half > in.mapping->last - in.mapping->first;
    return is_outside ? static_cast<std::uint64_t>(static_cast<std::int32_t>(half)) : half;
  }
};

}  // namespace jitfix::oprofile
