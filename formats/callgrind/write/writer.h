#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "callgrind/attribute/plan.h"
#include "callgrind/attribute/tail_calls.h"
#include "callgrind/read/header.h"
#include "callgrind/write/chunk_output.h"
#include "callgrind/write/line_text.h"
#include "callgrind/write/name_encoder.h"

namespace jitfix::callgrind {

/// All that the writer needs to know of one chunk, so that the next can be planned meanwhile.
struct ChunkPlan {
  /// One block. Its parts of `lists` follow those of the steps before.
  struct Step {
    const Block* block = nullptr;
    bool is_planned = false;
    std::vector<TailCall> added_calls = {};
  };

  void clear() {
    steps.clear();
    lists.clear();
    new_names.clear();
  }

  std::vector<Step> steps;
  PlanLists lists;
  std::vector<const Name*> new_names;
};

/// Writes a profile out of copied and rewritten blocks. It tracks what a viewer knows at each point
/// (names, object, file, function, position), so that both kinds mean what they should.
class Writer {
 public:
  /// Empties `output`, and writes a chunk there.
  void write_chunk(const ChunkPlan& plan, ChunkOutput& output);

 private:
  /// The parts of a plan that are still to be written.
  struct Remaining {
    explicit Remaining(const PlanLists& lists)
        : stretches(lists.stretches), transfers(lists.transfers), callers(lists.callers) {}

    std::span<const Stretch> stretches;
    std::span<const Transfer> transfers;
    std::span<const NameId> callers;
  };

  /// False if the block's own text would mean something else here. It must be rewritten then.
  bool prepare_copy(const Block& block);
  void copy(const Block& block);
  void keep(const Block& block);
  /// Writes a block anew, with `tail_calls` added.
  void write(const Block& block, Remaining& plan, std::span<const TailCall> tail_calls);
  void write_record(const Record& record, Remaining& plan);
  void write_costs(const Stretch& stretch);
  void write_call(const OutputPosition& site, const OutputPosition& target, const Record& call);
  void write_tail_call(const TailCall& call);
  void write_jump(const OutputPosition& site, const OutputPosition& target, const Record& jump);
  void write_name(std::string_view key, NameId id);
  void write_name_in_full(std::string_view key, NameId id);
  void set_object_and_file(const Identity& identity);
  void move_to(const Identity& owner, NameId file);
  void write_move(const Identity& owner, NameId file);
  bool goes_on_with(const Stretch& stretch) const;
  void write_transfer(std::string_view key, const OutputPosition& target, const Record& transfer);
  void write_site(const Position& position, std::string_view costs);

  /// These write at `at`, where there is room, and return the end.
  char* put_position(char* at, const Position& position);
  char* put_column(char* at, const Position& position, std::size_t column);
  char* put_line_number(char* at, std::uint64_t line);
  char* put_cost_lines(char* at, std::string_view lines, bool repeats_line) const;
  char* put_line_end(char* at) const;

  Header header_;
  const Layout& layout_ = header_.layout;
  NameEncoder encoder_;
  bool crlf_ = false;

  ChunkOutput* output_ = nullptr;
  Buffer* text_ = nullptr;

  /// Whether the last body block was copied, so that a viewer is in the state that the input left.
  bool in_step_ = true;
  std::optional<Identity> current_ = Identity{};
  NameId file_ = kNoName;
  Position position_{};
  bool may_be_relative_ = false;
  /// Most positions of a function have one line, so its digits are kept.
  struct {
    std::uint64_t number = 0;
    std::array<char, kLongestNumber> text = {'0'};
    std::size_t size = 1;
  } latest_line_;
};

}  // namespace jitfix::callgrind
