#include "callgrind/rewrite.h"

#include <fmt/format.h>

#include "callgrind/placer.h"
#include "callgrind/reader.h"
#include "callgrind/tail_calls.h"
#include "callgrind/writer.h"

namespace jitfix::callgrind {
namespace {

/// Books cost to the coverage a function at a time, not a line at a time.
class Tally {
 public:
  explicit Tally(Coverage& coverage) : coverage_(coverage) {}

  void add(const Function* function, Address address, Cost cost) {
    if (!open_ || function != function_) {
      flush();
      open_ = true;
      function_ = function;
      address_ = address;
    }
    add_checked(cost_, cost);
  }

  void flush() {
    if (std::exchange(open_, false)) coverage_.add(function_, address_, std::exchange(cost_, 0));
  }

 private:
  Coverage& coverage_;
  bool open_ = false;
  const Function* function_ = nullptr;
  Address address_ = 0;
  Cost cost_ = 0;
};

Cost first_event(const Sums& sums) {
  return sums.empty() || is_negative(sums.front()) ? 0 : static_cast<Cost>(sums.front());
}

/// One pass over the profile.
class Rewriter {
 public:
  Rewriter(Job& job, Input& input, Output& output, Names& names, Hindsight& hindsight)
      : job_(job),
        input_(input),
        reader_(input, names, job.diagnostics),
        layout_(reader_.header().layout),
        placer_(names, reader_.header(), job.resolver, hindsight, job.options.load_addresses),
        writer_(output, names, layout_),
        tally_(job.coverage) {}

  std::unordered_set<SymbolId> run(const std::string& object) {
    placer_.set_object(object);
    while (const Block* block = reader_.next()) {
      if (block->starts_part) job_.coverage.set_unit(layout_.events.front());
      if (block->kind == Block::Kind::kHeader) {
        writer_.copy(*block);
      } else {
        handle_body(*block);
      }
    }
    if (lacked_addresses_) {
      job_.diagnostics.warn(
          "{}: has no instruction addresses, so code that was reached by a jump counts towards the "
          "function that was called; record with --dump-instr=yes --collect-jumps=yes for exact "
          "results",
          input_.name());
    }
    return placer_.used_symbols();
  }

 private:
  void handle_body(const Block& block) {
    const bool changes = placer_.enter(block);
    if (placer_.is_anonymous() && !layout_.has_address) lacked_addresses_ = true;
    if (changes) job_.coverage.add_mention();
    if (changes || !writer_.can_copy(block)) return rewrite(block);

    writer_.copy(block);
    if (placer_.is_anonymous()) {
      job_.coverage.add(nullptr, placer_.entry_address(), first_event(block.self_costs));
    }
  }

  void rewrite(const Block& block) {
    writer_.begin_rewrite(block);
    entry_function_ = placer_.entry().owner.function;
    is_split_ = false;

    // Added calls go before the blank line, or the torn line, that ends the block.
    auto tail = block.records.end();
    while (tail != block.records.begin() && std::prev(tail)->addresses.empty()) --tail;
    for (auto record = block.records.begin(); record != tail; ++record) write(block, *record);
    if (is_split_) write_tail_calls(block);
    for (auto record = tail; record != block.records.end(); ++record) write(block, *record);

    tally_.flush();
    writer_.end_rewrite(block);
  }

  Spot place(const Position& position, NameId file) {
    const Spot spot = placer_.place(position, file);
    is_split_ = is_split_ || spot.owner.function != entry_function_;
    return spot;
  }

  void write(const Block& block, const Record& record) {
    switch (record.kind) {
      case Record::Kind::kCosts: return write_costs(block[record.text], record);
      case Record::Kind::kCall:
        return writer_.write_call(place(record.position, record.file), placer_.target_of(record),
                                  block[record.count], block[record.trailing], block[record.text]);
      case Record::Kind::kJump: return write_jump(record, "jump=", block[record.count]);
      case Record::Kind::kConditionalJump: return write_jump(record, "jcnd=", block[record.count]);
      case Record::Kind::kCaller:
        return writer_.write_caller(placer_.caller_named(record.target.function));
      case Record::Kind::kOther: return writer_.write_other(block[record.text]);
    }
  }

  void write_costs(std::string_view lines, const Record& record) {
    std::string_view following;
    if (placer_.moves_as_one(record.addresses)) {
      following = lines;
      lines = lines.substr(0, take_until(following, '\n').size());
    }
    Spot spot;
    Position last{};
    for_each_cost_line(lines, layout_.columns, record.position,
                       [&](const Position& position, std::string_view costs) {
                         spot = place(position, record.file);
                         last = position;
                         writer_.write_costs(spot, costs);
                         count(spot, position, first_cost(costs));
                       });
    if (following.empty()) return;

    sums_.assign(layout_.events.size(), 0);
    scan_run(following.data(), following.data() + following.size(), layout_.columns, last, sums_);
    writer_.write_following_lines(following, last);
    count(spot, last, first_event(sums_));
  }

  void count(const Spot& spot, const Position& position, Cost cost) {
    if (spot.function != nullptr || placer_.is_anonymous()) {
      tally_.add(spot.function, placer_.address_of(position), cost);
    }
  }

  void write_jump(const Record& jump, std::string_view key, std::string_view count) {
    const Spot site = place(jump.position, jump.file);
    const Spot target = placer_.target_of(jump);
    if (leaves_function(jump, site, target)) {
      is_split_ = true;
    } else {
      writer_.write_jump(site, target, key, count);
    }
  }

  void write_tail_calls(const Block& block) {
    for (const TailCall& call : infer_tail_calls(block, layout_, placer_, reader_.has_jumps())) {
      writer_.write_call(call.site, call.target, std::to_string(call.count), "",
                         fmt::to_string(fmt::join(call.inclusive, " ")));
    }
  }

  Job& job_;
  Input& input_;
  Reader reader_;
  const Layout& layout_;
  Placer placer_;
  Writer writer_;
  Tally tally_;
  Sums sums_;
  bool lacked_addresses_ = false;

  NameId entry_function_ = kNoName;
  bool is_split_ = false;
};

}  // namespace

std::unordered_set<SymbolId> rewrite_profile(Job& job, Input& input, const std::string& object,
                                             const std::function<Output&()>& open_output) {
  Names names;
  Hindsight hindsight(job.resolver.map());
  auto used = Rewriter(job, input, open_output(), names, hindsight).run(object);
  if (hindsight.answers_were_right()) return used;

  input.rewind();
  job.coverage = {};
  return Rewriter(job, input, open_output(), names, hindsight).run(object);
}

}  // namespace jitfix::callgrind
