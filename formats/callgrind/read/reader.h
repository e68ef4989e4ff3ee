#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "callgrind/read/block.h"
#include "callgrind/read/chunk_cutter.h"
#include "callgrind/read/header.h"
#include "io/input.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/ordered_pipeline.h"

namespace jitfix::callgrind {

/// Reads a Callgrind profile block by block. The lexer checks the syntax; this follows the names.
///
///     events: Ir Dr          header lines are `key: value`
///     ob=(1) libc.so.6       object, file and function hold until they are set again;
///     fl=(2) io.c            `(2) io.c` defines a number and `(2)` uses it
///     fn=(3) write
///     0x10 26 5 1            a cost line
///     fi=(4) inline.h        the file of the lines that follow; `fe=` is the same
///     cob= cfi= cfn=         the target of the next call; object and file default to the caller's
///     calls=2 0x80 7         count and target; the next line has the site and the inclusive cost
///     jump=2 +9 *            likewise, after optional jfi= and jfn=; the next line has no cost
///     jcnd=2/5 +9 *          taken/executed
///
/// A target may be relative but does not move the position. Cachegrind's format is a subset.
class Reader {
 public:
  using Visitor = std::function<void(const Block&)>;

  Reader(Input& input, Names& names, Diagnostics& diagnostics);

  /// Visits all blocks, one at a time and in order, but not all on this thread.
  void read(const Visitor& visit);

  /// The steps of `read`, for a pipeline that has more stages. The blocks of a lane's chunk are to
  /// be visited in order, and last until the lane takes its next.
  void add_stages(OrderedPipeline& pipeline);
  void visit_blocks(OrderedPipeline::Lane lane, const Visitor& visit);
  void finish();

  const Header& header() const { return header_; }
  /// Whether the profile was recorded with jumps, as far as it has been read.
  bool has_jumps() const { return has_jumps_; }

 private:
  void begin_chunk(Chunk& chunk);
  Error error_at(const char* place, std::string_view cause) const;

  void read_header(Block& block);
  void check_totals(std::string_view totals);
  void add_to_totals(const Block& block);

  void follow_names(Block& block, std::size_t records_end, std::size_t name_lines_end);
  void apply(const NameLine& line, Block& block);
  void complete(Record& record, Block& block);
  NameId look_up(NameKind kind, const NameLine& line);
  NameId use_number(NameKind kind, std::uint64_t number, const NameLine& line);
  NameId define_missing(NameKind kind, std::uint64_t number, const NameLine& line);
  NameId define(NameKind kind, const NameLine& line);
  std::string spell_out(const NameLine& line);

  Input& input_;
  Names& names_;
  Diagnostics& diagnostics_;
  Header header_;

  ChunkCutter cutter_;
  OrderedPipeline::ByLane<Chunk> chunks_;
  Chunk::State state_;
  Chunk::State state_after_first_chunk_;  ///< Needs no lock: that chunk is read alone.
  Chunk* chunk_ = nullptr;
  std::uint64_t lines_before_ = 0;
  std::uint64_t bytes_ = 0;  ///< Up to the end of the chunk.
  std::uint64_t spelled_out_bytes_ = 0;
  /// How far the chunk's vectors have been read.
  std::size_t record_ = 0;
  std::size_t name_line_ = 0;

  Identity current_;
  NameId file_ = kNoName;
  Identity callee_;
  bool callee_named_here_ = false;
  Identity jump_target_;
  NameId caller_ = kNoName;

  Sums part_costs_;
  bool has_jumps_ = false;
  bool awaits_totals_ = false;
  bool has_undefined_names_ = false;
  bool is_torn_ = false;
};

}  // namespace jitfix::callgrind
