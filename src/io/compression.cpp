#include "io/compression.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "support/limits.h"
#include "support/text.h"

namespace jitfix {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{128} * 1024;

/// Feeds a codec, and guards against input that expands without bound.
class Decompressor : public Source {
 public:
  Decompressor(Source& source, std::string name) : source_(source), name_(std::move(name)) {}

  bool cut_short() const override { return cut_short_; }

 protected:
  struct Step {
    std::size_t consumed = 0;
    std::size_t produced = 0;
    bool member_ended = false;
  };

  virtual Step step(std::string_view compressed, char* data, std::size_t size) = 0;

  Error damaged(std::string_view reason) const {
    return error_at_byte(name_, consumed_, fmt::format("damaged compressed data ({})", reason));
  }

 private:
  std::size_t produce(char* data, std::size_t size) override {
    while (true) {
      if (!pending_.empty() || in_member_) {
        const Step done = step(pending_, data, std::min(size, limits::kMiB));
        account_for(done);
        if (done.produced > 0) return done.produced;
      }
      if (!pending_.empty()) continue;
      pending_ = {buffer_.data(), source_.read(buffer_.data(), buffer_.size())};
      if (pending_.empty()) {
        cut_short_ = in_member_;
        return 0;
      }
    }
  }

  void account_for(const Step& done) {
    pending_.remove_prefix(done.consumed);
    consumed_ += done.consumed;
    produced_ += done.produced;
    in_member_ = !done.member_ended;
    if (produced_ > limits::kFreeExpansionBytes &&
        produced_ / limits::kExpansionRatio > consumed_) {
      throw Error("{}: expands past the limit of {} times its size; decompress it first", name_,
                  limits::kExpansionRatio);
    }
  }

  Source& source_;
  std::string name_;
  std::string buffer_ = std::string(kChunkBytes, '\0');
  std::string_view pending_;
  std::uint64_t consumed_ = 0;
  std::uint64_t produced_ = 0;
  bool in_member_ = false;
  bool cut_short_ = false;
};

/// ISA-L does not write to its input, but does not say so.
template <typename Stream>
void point(Stream& stream, std::string_view in, char* out, std::size_t size) {
  stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));
  stream.avail_in = static_cast<std::uint32_t>(in.size());
  stream.next_out = reinterpret_cast<std::uint8_t*>(out);
  stream.avail_out = static_cast<std::uint32_t>(size);
}

class GzipDecompressor final : public Decompressor {
 public:
  using Decompressor::Decompressor;

 private:
  enum class Part { kBetweenMembers, kHeader, kData };

  Step step(std::string_view compressed, char* data, std::size_t size) override {
    if (part_ == Part::kBetweenMembers) {
      // Tape and block devices pad a file with zeros.
      if (compressed.starts_with('\0')) {
        return {std::min(compressed.find_first_not_of('\0'), compressed.size()), 0, true};
      }
      if (!compressed.starts_with('\x1f')) throw damaged("no gzip header");
      begin_member();
    }
    point(state_, compressed, data, size);
    const int status =
        part_ == Part::kHeader ? isal_read_gzip_header(&state_, &header_) : isal_inflate(&state_);
    if (status < 0) throw damaged(status == ISAL_INCORRECT_CHECKSUM ? "a wrong checksum" : "gzip");
    if (part_ == Part::kHeader && status == ISAL_DECOMP_OK) part_ = Part::kData;
    if (state_.block_state == ISAL_BLOCK_FINISH) part_ = Part::kBetweenMembers;
    return {compressed.size() - state_.avail_in, size - state_.avail_out,
            part_ == Part::kBetweenMembers};
  }

  void begin_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    header_ = {};
    part_ = Part::kHeader;
  }

  Part part_ = Part::kBetweenMembers;
  isal_gzip_header header_{};
  inflate_state state_{};
};

class ZstdDecompressor final : public Decompressor {
 public:
  ZstdDecompressor(Source& source, std::string name) : Decompressor(source, std::move(name)) {
    if (!context_) throw std::bad_alloc();
    // What `zstd --long` may ask for. Only as much as the content needs is ever touched.
    constexpr int kLargestWindowLog = 31;
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kLargestWindowLog);
  }

 private:
  Step step(std::string_view compressed, char* data, std::size_t size) override {
    ZSTD_inBuffer in{compressed.data(), compressed.size(), 0};
    ZSTD_outBuffer out{data, size, 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) throw damaged(ZSTD_getErrorName(status));
    return {in.pos, out.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
};

class NoCompressor final : public Compressor {
 public:
  void write(std::string_view bytes, bool /*last*/, File& file) override { file.write(bytes); }
};

class GzipCompressor final : public Compressor {
 public:
  GzipCompressor() {
    isal_deflate_init(&stream_);
    stream_.gzip_flag = IGZIP_GZIP;
    stream_.level = 1;
    stream_.level_buf = workspace_.data();
    stream_.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  }

  void write(std::string_view bytes, bool last, File& file) override {
    stream_.end_of_stream = last ? 1 : 0;
    do {
      point(stream_, bytes, buffer_.data(), buffer_.size());
      if (isal_deflate(&stream_) != COMP_OK) throw Error("{}: cannot compress", file.name());
      bytes.remove_prefix(bytes.size() - stream_.avail_in);
      file.write({buffer_.data(), buffer_.size() - stream_.avail_out});
    } while (!bytes.empty() || (last && stream_.internal_state.state != ZSTATE_END));
  }

 private:
  isal_zstream stream_{};
  std::vector<std::uint8_t> workspace_ = std::vector<std::uint8_t>(ISAL_DEF_LVL1_DEFAULT);
  std::string buffer_ = std::string(kChunkBytes, '\0');
};

class ZstdCompressor final : public Compressor {
 public:
  ZstdCompressor() {
    if (!context_) throw std::bad_alloc();
  }

  void write(std::string_view bytes, bool last, File& file) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    std::size_t unflushed = 0;
    do {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
      unflushed =
          ZSTD_compressStream2(context_.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(unflushed) != 0) {
        throw Error("{}: cannot compress: {}", file.name(), ZSTD_getErrorName(unflushed));
      }
      file.write({buffer_.data(), out.pos});
    } while (in.pos < in.size || (last && unflushed != 0));
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  std::string buffer_ = std::string(kChunkBytes, '\0');
};

}  // namespace

Compression detect_compression(Source& source, std::string_view name) {
  const std::string_view magic = source.peek(4);
  if (magic.starts_with("\x1f\x8b")) return Compression::kGzip;
  // pzstd begins with a frame that is to be skipped.
  const bool is_skippable = magic.ends_with("\x2a\x4d\x18") && (magic.front() & 0xf0) == 0x50;
  if (magic == "\x28\xb5\x2f\xfd" || is_skippable) return Compression::kZstd;
  const bool is_bzip2 = magic.size() == 4 && magic.starts_with("BZh") && is_digit(magic.back());
  const bool is_xz = magic == "\xfd\x37\x7a\x58";
  if (is_bzip2 || is_xz || magic == "\x04\x22\x4d\x18") {
    const char* tool = is_bzip2 ? "bzip2" : (is_xz ? "xz" : "lz4");
    throw Error(
        "{0}: is compressed with {1}, and jitfix reads only gzip and zstd; unpack it with '{1} "
        "-dk'",
        name, tool);
  }
  return Compression::kNone;
}

std::unique_ptr<Source> decompress(Source& source, Compression compression, std::string name) {
  if (compression == Compression::kGzip) {
    return std::make_unique<GzipDecompressor>(source, std::move(name));
  }
  return std::make_unique<ZstdDecompressor>(source, std::move(name));
}

std::unique_ptr<Compressor> Compressor::create(Compression compression) {
  if (compression == Compression::kGzip) return std::make_unique<GzipCompressor>();
  if (compression == Compression::kZstd) return std::make_unique<ZstdCompressor>();
  return std::make_unique<NoCompressor>();
}

}  // namespace jitfix
