#include "callgrind/read/reader.h"

#include <algorithm>
#include <utility>

#include "callgrind/read/chunk.h"
#include "io/line_reader.h"
#include "support/limits.h"

namespace jitfix::callgrind {
namespace {

using Key = NameLine::Key;

/// Takes `(123)` off the front of `text`, which is part of a line.
std::optional<std::uint64_t> take_number(std::string_view& text) {
  std::uint64_t number = 0;
  const char* end = text.empty() ? nullptr : scan_name_number(text.data(), number);
  if (end == nullptr) return std::nullopt;
  text.remove_prefix(offset_in(text, end));
  return number;
}

/// `--compress-mangled=yes` makes a name out of the numbers of others: `(862)'2'(858)`.
bool is_mangled(std::string_view text) {
  return take_number(text) && text.starts_with('\'') &&
         text.find_first_not_of("0123456789()'") == std::string_view::npos;
}

}  // namespace

Reader::Reader(Input& input, Names& names, Diagnostics& diagnostics)
    : input_(input), names_(names), diagnostics_(diagnostics), cutter_(input) {}

void Reader::read(const Visitor& visit) {
  OrderedPipeline pipeline;
  add_stages(pipeline);
  pipeline.then_in_order([&](OrderedPipeline::Lane lane) { visit_blocks(lane, visit); });
  pipeline.run();
  finish();
}

void Reader::add_stages(OrderedPipeline& pipeline) {
  pipeline.begin_with([this](OrderedPipeline::Lane lane) { return cutter_.cut(chunks_[lane]); });
  pipeline.then([this](OrderedPipeline::Lane lane) {
    // The state is a guess. For Valgrind's profiles it holds.
    Chunk& chunk = chunks_[lane];
    lex(chunk, chunk.end.events > 0 ? chunk.end : state_after_first_chunk_);
  });
}

void Reader::visit_blocks(OrderedPipeline::Lane lane, const Visitor& visit) {
  begin_chunk(chunks_[lane]);
  const std::span outlines(chunk_->outlines);
  std::size_t cost = 0;
  for (std::size_t index = 0; index < outlines.size(); ++index) {
    auto& [block, records_end, name_lines_end, costs_end, mentions_end] = outlines[index];
    block.records = std::span(chunk_->records).subspan(record_, records_end - record_);
    block.self_costs = std::span(chunk_->costs).subspan(cost, costs_end - cost);
    cost = costs_end;
    block.ends_body = index + 1 < outlines.size()
                          ? outlines[index + 1].block.kind == Block::Kind::kHeader
                          : chunk_->is_last;
    follow_names(block, records_end, name_lines_end);
    mentions_end = chunk_->mentions.size();
    if (block.kind == Block::Kind::kHeader) read_header(block);
    add_to_totals(block);
    visit(block);
  }
  std::size_t mention = 0;
  for (Chunk::Outline& outline : outlines) {
    outline.block.mentions =
        std::span(chunk_->mentions).subspan(mention, outline.mentions_end - mention);
    mention = outline.mentions_end;
  }
  if (chunk_->fault) throw error_at(chunk_->fault->line, chunk_->fault->cause);
  lines_before_ += chunk_->lines;
}

void Reader::begin_chunk(Chunk& chunk) {
  if (!chunk.holds_for(state_)) lex(chunk, state_);
  state_ = chunk.end;
  if (bytes_ == 0) state_after_first_chunk_ = state_;
  chunk_ = &chunk;
  record_ = name_line_ = 0;
  chunk.mentions.clear();

  const std::string_view text = chunk.text.view();
  if (text.size() - (text.rfind('\n') + 1) > limits::kLineBytes) {
    throw line_too_long(input_.name(), lines_before_ + 1 + count_lines(text));
  }
  bytes_ += text.size();
  is_torn_ = chunk.is_torn;
  if (chunk.has_odd_header) {
    diagnostics_.warn("{}: the header has lines that are not 'key: value'", input_.name());
  }
}

void Reader::finish() {
  if (header_.layout.events.empty() && input_.offset() > 0) {
    throw error_at_line(input_.name(), lines_before_,
                        "the profile ends without an 'events:' line; it is cut off, or no profile");
  }
  if (is_torn_ || awaits_totals_) {
    diagnostics_.warn("{}:{}: the profile is cut off; it is rewritten as far as it goes",
                      input_.name(), lines_before_);
  }
}

/// An error that shows the line that `place` is in.
Error Reader::error_at(const char* place, std::string_view cause) const {
  const std::string_view text = chunk_->text.view();
  const std::string_view before = text.substr(0, offset_in(text, place));
  std::string_view rest = text.substr(before.rfind('\n') + 1);
  return error_at_line(input_.name(), lines_before_ + 1 + count_lines(before),
                       fmt::format("{}: {}", cause, excerpt(take_line(rest))));
}

void Reader::read_header(Block& block) {
  std::string_view rest = block.text;
  std::string_view line = take_line(rest);
  header_.read(line);
  if (take_prefix(line, "totals:")) check_totals(line);
  if (!block.text.starts_with("events:")) return;

  block.starts_part = true;
  awaits_totals_ = header_.creator.starts_with("callgrind-");
  part_costs_.assign(header_.layout.events.size(), 0);
}

void Reader::check_totals(std::string_view totals) {
  awaits_totals_ = false;
  Sums stated(part_costs_.size());
  if (scan_costs(skip_blanks(totals.data()), stated) == nullptr || stated != part_costs_) {
    diagnostics_.note(
        "{}: its 'totals:' line is not the sum of its costs; both are kept as they are",
        input_.name());
  }
}

void Reader::add_to_totals(const Block& block) {
  for (std::size_t event = 0; event < block.self_costs.size(); ++event) {
    const Wide sum = part_costs_[event] += block.self_costs[event];
    if (sum > kLastAddress && !is_negative(sum)) {
      throw error_at(block.text.data(), "costs add up to more than 64 bits in this function");
    }
  }
}

/// Goes through the block's name lines and records in the order of the text.
void Reader::follow_names(Block& block, std::size_t records_end, std::size_t name_lines_end) {
  callee_named_here_ = false;
  block.identity = current_;
  Record* const records = chunk_->records.data();
  std::size_t record = std::exchange(record_, records_end);
  const std::size_t first_line = std::exchange(name_line_, name_lines_end);
  for (const NameLine& line :
       std::span(chunk_->name_lines).first(name_lines_end).subspan(first_line)) {
    for (; record < line.records_before; ++record) complete(records[record], block);
    apply(line, block);
  }
  for (; record < records_end; ++record) complete(records[record], block);
  block.end_identity = current_;
}

[[gnu::always_inline]] inline void Reader::apply(const NameLine& line, Block& block) {
  switch (line.key) {
    case Key::kObject: current_.object = look_up(NameKind::kObject, line); break;
    case Key::kFile: current_.file = file_ = look_up(NameKind::kFile, line); break;
    case Key::kInlinedFile: file_ = look_up(NameKind::kFile, line); break;
    case Key::kCalleeObject: callee_.object = look_up(NameKind::kObject, line); break;
    case Key::kCalleeFile: callee_.file = look_up(NameKind::kFile, line); break;
    case Key::kJumpFile: jump_target_.file = look_up(NameKind::kFile, line); break;
    case Key::kJumpFunction: jump_target_.function = look_up(NameKind::kFunction, line); break;
    case Key::kCaller: caller_ = look_up(NameKind::kFunction, line); break;
    case Key::kCallee:
      callee_.function = look_up(NameKind::kFunction, line);
      callee_named_here_ = true;
      break;
    case Key::kFunction:
      current_.function = look_up(NameKind::kFunction, line);
      block.identity = current_;
      file_ = current_.file;
      callee_.object = callee_.file = kNoName;
      break;
  }
}

inline void Reader::complete(Record& record, Block& block) {
  record.file = file_;
  if (record.kind == Record::Kind::kCall) {
    block.needs_earlier_callee = block.needs_earlier_callee || !callee_named_here_;
    record.target = std::exchange(callee_, {kNoName, kNoName, callee_.function});
  } else if (record.is_jump()) {
    has_jumps_ = true;
    record.target = std::exchange(jump_target_, {});
  } else {
    if (record.kind == Record::Kind::kCaller) record.target.function = caller_;
    return;
  }
  if (record.target.object == kNoName) record.target.object = current_.object;
  if (record.target.file == kNoName) record.target.file = file_;
}

[[gnu::always_inline]] inline NameId Reader::look_up(NameKind kind, const NameLine& line) {
  return line.has_number && line.text.empty() ? use_number(kind, line.number, line)
                                              : define(kind, line);
}

[[gnu::always_inline]] inline NameId Reader::use_number(NameKind kind, std::uint64_t number,
                                                        const NameLine& line) {
  const NameId name = names_.numbered(kind, number);
  if (name == kNoName) return define_missing(kind, number, line);
  chunk_->mentions.emplace_back() = {name, false, number};
  return name;
}

/// callgrind_annotate goes on too.
NameId Reader::define_missing(NameKind kind, std::uint64_t number, const NameLine& line) {
  const bool is_caller = line.key == Key::kCaller;
  if (is_caller || !line.text.empty()) {
    throw error_at(line.text.data(),
                   fmt::format("the name's number has not been defined{}",
                               is_caller ? " (record without --mangle-names=no)" : ""));
  }
  if (!std::exchange(has_undefined_names_, true)) {
    diagnostics_.warn(
        "{}", error_at(line.text.data(),
                       "the name's number has not been defined, so what it stands for is unknown")
                  .what());
  }
  const NameId name = names_.define(kind, number, fmt::format("unknown name {}", number));
  chunk_->mentions.push_back({name, true, number});
  return name;
}

NameId Reader::define(NameKind kind, const NameLine& line) {
  if (!line.has_number) return names_.plain(kind, line.text);
  const bool mangled = kind == NameKind::kFunction && is_mangled(line.text);
  const NameId name = mangled ? names_.define(kind, line.number, spell_out(line))
                              : names_.define(kind, line.number, line.text);
  chunk_->mentions.push_back({name, true, line.number});
  return name;
}

std::string Reader::spell_out(const NameLine& line) {
  std::string text;
  for (std::string_view rest = line.text; !rest.empty();) {
    std::string_view part = take_until(rest, '\'');
    if (const auto number = take_number(part)) {
      part = names_[use_number(NameKind::kFunction, *number, line)].text;
    }
    text.append(text.empty() ? "" : "'").append(part);
    if (text.size() > limits::kNameBytes) {
      throw error_at(line.text.data(), "the name is longer than the limit of 1 MiB");
    }
  }
  spelled_out_bytes_ += text.size();
  if (spelled_out_bytes_ > limits::kFreeNameExpansionBytes + limits::kExpansionRatio * bytes_) {
    throw error_at(line.text.data(),
                   "names expand past the limit; record without --compress-mangled");
  }
  return text;
}

}  // namespace jitfix::callgrind
