#pragma once

#include <memory>
#include <optional>

#include "io/input.h"
#include "perf/data/records.h"

struct ZSTD_DCtx_s;

namespace jitfix::perf {

/// The records in a stretch of one file. Those of `perf record -z` come unpacked: the compressed
/// records together are one zstd stream, and the inner ones may straddle them.
class RecordStream {
 public:
  /// Up to the offset `end`, or without one as far as the input goes.
  RecordStream(Input& input, std::optional<std::uint64_t> end);

  /// Valid until the next call. Null at the end.
  const Record* next();
  /// Where the last whole record ends, if the input ends in the middle of one or too early.
  std::optional<std::uint64_t> cut_off_at() const { return cut_off_at_; }

 private:
  bool next_in_file();
  bool next_unpacked();
  bool unpack_more();
  std::uint64_t size_with_payload(std::size_t size);
  /// Sets `record_` to the header that `bytes` begin with, and returns its size.
  std::size_t read_header(std::string_view bytes);

  Input& input_;
  std::optional<std::uint64_t> end_;
  std::optional<std::uint64_t> cut_off_at_;
  Record record_;
  std::size_t to_consume_ = 0;

  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::string_view packed_;
  bool may_have_more_ = false;
  Buffer unpacked_;
  std::size_t unpacked_at_ = 0;
  std::uint64_t unpacked_total_ = 0;
};

}  // namespace jitfix::perf
