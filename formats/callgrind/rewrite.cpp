#include "callgrind/rewrite.h"

#include <fmt/format.h>

#include <span>

#include "callgrind/placer.h"
#include "callgrind/reader.h"
#include "callgrind/tail_calls.h"
#include "callgrind/writer.h"

namespace jitfix::callgrind {
namespace {

/// One pass over the profile.
class Rewriter {
 public:
  Rewriter(Job& job, Input& input, Output& output, Names& names, Hindsight& hindsight)
      : job_(job),
        input_(input),
        reader_(input, names, job.diagnostics),
        layout_(reader_.header().layout),
        placer_(names, reader_.header(), job.resolver, hindsight, job.options.load_addresses),
        writer_(output, names, layout_) {}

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
    writer_.finish();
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
    if (placer_.is_anonymous() && !block.self_costs.empty()) {
      job_.coverage.add(nullptr, placer_.entry_address(), as_cost(block.self_costs.front()));
    }
  }

  void rewrite(const Block& block) {
    writer_.begin_rewrite(block);
    entry_function_ = placer_.entry().owner.function;
    is_split_ = false;
    stretches_.clear();

    // Added calls go before the blank line, or the torn line, that ends the block.
    auto tail = block.records.end();
    while (tail != block.records.begin() && std::prev(tail)->addresses.empty()) --tail;
    for (auto record = block.records.begin(); record != tail; ++record) write(*record);
    if (is_split_) write_tail_calls(block);
    for (auto record = tail; record != block.records.end(); ++record) write(*record);

    writer_.end_rewrite(block);
  }

  Spot place(const Position& position, NameId file) {
    const Spot spot = placer_.place(position, file);
    is_split_ = is_split_ || spot.owner.function != entry_function_;
    return spot;
  }

  void write(const Record& record) {
    switch (record.kind) {
      case Record::Kind::kCosts: return write_costs(record);
      case Record::Kind::kCall:
        return writer_.write_call(place(record.from, record.file), placer_.target_of(record),
                                  record.count, record.trailing, record.text);
      case Record::Kind::kJump: return write_jump(record, "jump=", record.count);
      case Record::Kind::kConditionalJump: return write_jump(record, "jcnd=", record.count);
      case Record::Kind::kCaller:
        return writer_.write_caller(placer_.caller_named(record.target.function));
      case Record::Kind::kOther: return writer_.write_other(record.text);
    }
  }

  void write_costs(const Record& record) {
    const std::size_t known = stretches_.size();
    placer_.split(record, stretches_);
    for (const Stretch& stretch : std::span(stretches_).subspan(known)) {
      const Spot& spot = stretch.first;
      is_split_ = is_split_ || spot.owner.function != entry_function_;
      writer_.write_costs(stretch);
      if (spot.function != nullptr || placer_.is_anonymous()) {
        job_.coverage.add(spot.function, placer_.address_of({stretch.addresses.first}),
                          stretch.main_cost);
      }
    }
  }

  void write_jump(const Record& jump, std::string_view key, std::string_view count) {
    const Spot site = place(jump.from, jump.file);
    const Spot target = placer_.target_of(jump);
    if (leaves_function(jump, site, target)) {
      is_split_ = true;
    } else {
      writer_.write_jump(site, target, key, count);
    }
  }

  void write_tail_calls(const Block& block) {
    for (const TailCall& call :
         infer_tail_calls(block, stretches_, layout_, placer_, reader_.has_jumps())) {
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
  bool lacked_addresses_ = false;

  NameId entry_function_ = kNoName;
  bool is_split_ = false;
  std::vector<Stretch> stretches_;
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
