#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/file.h"
#include "io/source.h"

namespace jitfix {

enum class Compression { kNone, kGzip, kZstd };

/// Goes by the magic number at the front of `source`. One that cannot be read is an Error about
/// `name`.
Compression detect_compression(Source& source, std::string_view name);

/// The content of a compressed source, which may have several members. `name` is for messages.
std::unique_ptr<Source> decompress(Source& source, Compression compression, std::string name);

class Compressor {
 public:
  static std::unique_ptr<Compressor> create(Compression compression);

  virtual ~Compressor() = default;

  /// Sends `bytes` on their way to `file`. `last` ends the stream.
  virtual void write(std::string_view bytes, bool last, File& file) = 0;
};

}  // namespace jitfix
