#include "heaptrack/heaptrack.h"

#include <unordered_map>

#include "support/text.h"

namespace jitfix::heaptrack {
namespace {

Likeness recognise(std::string_view head) {
  head.remove_prefix(std::min(head.find_first_not_of("\r\n"), head.size()));
  const std::vector<std::string> words = split_words(take_line(head).substr(0, 40));
  return likeness_if(
      words.size() == 3 && words[0] == "v" && parse_hex(words[1]) && parse_hex(words[2]),
      Likeness::kSignature);
}

/// heaptrack's viewers go by the file's name.
Encoding encoding_for(const Job& job) {
  if (job.destination.is_stream()) return {job.profile.input().encoding().compression};
  const fs::path extension = job.destination.path().extension();
  if (extension == ".gz") return {Compression::kGzip};
  return {extension == ".zst" ? Compression::kZstd : Compression::kNone};
}

class Rewriter {
 public:
  explicit Rewriter(const Job& job)
      : job_(job), lines_(job.profile.input()), output_(job.destination.open(encoding_for(job))) {}

  void run() {
    coverage_.set_unit("bytes");
    while (lines_.next()) {
      rest_ = lines_.text();
      if (lines_.ending().empty()) {
        job_.diagnostics.warn("{}:{}: the last line is cut off, and stays as it is",
                              job_.profile.name(), lines_.number());
        rest_ = {};
      }
      const std::string_view letter = take_word(rest_);
      if (letter.size() == 1) read(letter.front());
      if (letter != "i") output_.write(lines_.raw());
    }
    for (const auto& [verdict, address, bytes] : anonymous_) {
      if (bytes) coverage_.add(verdict, address, *bytes);
    }
  }

 private:
  /// An instruction of run-time code.
  struct Anonymous {
    Verdict verdict;
    Address address = 0;
    std::optional<Cost> bytes = std::nullopt;
  };
  /// Its number, from 1.
  using AnonymousId = std::size_t;

  void read(char letter) {
    if (letter == 'v') read_version();
    if (letter == 's') read_string();
    if (letter == 'i') rewrite_instruction();
    if (letter == 't') {
      const AnonymousId own = entry_of(instructions_);
      const AnonymousId callers = entry_of(traces_);
      traces_.push_back(own != 0 ? own : callers);
    }
    if (letter == 'a') {
      const Cost size = number();
      allocations_.emplace_back(size, entry_of(traces_));
    }
    if (letter == '+') book(entry_of(allocations_));
    if (letter == 'm' || letter == 'x') {
      throw lines_.error(
          "this is a raw recording; give jitfix what 'heaptrack --interpret' makes of it");
    }
  }

  std::uint64_t number() {
    const auto value = parse_hex(take_word(rest_));
    if (!value) throw lines_.error("a number is missing or malformed");
    return *value;
  }

  template <typename Entry>
  Entry entry_of(const std::vector<Entry>& table) {
    const std::uint64_t index = number();
    if (index >= table.size()) {
      throw lines_.error("it refers to something that no earlier line defines");
    }
    return table[index];
  }

  void read_version() {
    constexpr std::uint64_t kNewest = 3;
    number();
    const std::uint64_t version = number();
    if (version == 0 || version > kNewest) {
      throw lines_.error("jitfix knows only the file versions 1 to 3");
    }
    has_lengths_ = version == kNewest;
    has_return_addresses_ = version < kNewest;
  }

  void read_string() {
    new_strings_.push_back(++string_count_);
    if (has_lengths_) take_word(rest_);
    if (trim(rest_) == kJitObject) named_module_ = string_count_;
  }

  void book(const std::pair<Cost, AnonymousId>& allocation) {
    coverage_.own_costs().add_total(allocation.first);
    if (allocation.second == 0) return;
    std::optional<Cost>& bytes = anonymous_[allocation.second - 1].bytes;
    add_checked(bytes ? *bytes : bytes.emplace(0), allocation.first);
  }

  void rewrite_instruction() {
    const Address address = number();
    const std::uint64_t module = entry_of(new_strings_);
    const bool is_anonymous = module == 0 && trim(rest_).empty();
    const Query query{.address = address,
                      .is_return_address = has_return_addresses_,
                      .memory = is_anonymous ? MemoryKind::kAnonymous : MemoryKind::kInLibrary};
    const Answer answer = is_anonymous || may_be_in_data(module) ? job_.lookup.at(query) : Answer{};
    if (is_anonymous || answer) anonymous_.push_back({answer, address});
    instructions_.push_back(is_anonymous || answer ? anonymous_.size() : 0);
    if (!answer && own_strings_.empty()) return output_.write(lines_.raw());
    const std::string names =
        answer ? names_of(answer) : fmt::format(" {:x}{}", module, renumbered_frames());
    output_.write(fmt::format("i {:x}{}{}", address, names, lines_.ending()));
  }

  /// Code in a static array has the array's name, but no source file.
  bool may_be_in_data(std::uint64_t module) const {
    std::string_view frame = rest_;
    take_word(frame);
    return module != named_module_ && parse_hex(take_word(frame)).value_or(0) == 0;
  }

  std::string renumbered_frames() {
    std::string frames;
    for (std::size_t column = 0; !trim(rest_).empty(); ++column) {
      frames += fmt::format(" {:x}", column % 3 == 2 ? number() : entry_of(new_strings_));
    }
    return frames;
  }

  std::string names_of(const Answer& answer) {
    coverage_.add_mention();
    std::string names = fmt::format(" {:x}", string_for(std::string(kJitObject)));
    for (const auto& [function, source, declared] : answer.frames) {
      const std::uint64_t name = string_for(function->printable_name());
      names +=
          fmt::format(" {:x} {:x} {:x}", name, string_for(printable(source.file)), source.line);
    }
    return names;
  }

  std::uint64_t string_for(const std::string& text) {
    if (text.empty()) return 0;
    const auto [entry, is_new] = own_strings_.try_emplace(text, string_count_ + 1);
    if (!is_new) return entry->second;
    output_.write(fmt::format("s {}{}{}", has_lengths_ ? fmt::format("{:x} ", text.size()) : "",
                              text, lines_.ending()));
    return ++string_count_;
  }

  const Job& job_;
  LineReader lines_;
  Output& output_;
  std::string_view rest_;  ///< Of the line.
  bool has_lengths_ = false;
  bool has_return_addresses_ = false;  ///< Newer versions have subtracted 1 from them.
  std::uint64_t named_module_ = 0;     ///< That of an earlier rewrite's frames.
  Coverage& coverage_ = job_.lookup.coverage();

  std::uint64_t string_count_ = 0;                ///< In the output.
  std::vector<std::uint64_t> new_strings_ = {0};  ///< By the number in the input.
  std::unordered_map<std::string, std::uint64_t> own_strings_;

  std::vector<Anonymous> anonymous_;
  /// Each has its innermost anonymous instruction, or 0.
  std::vector<AnonymousId> instructions_ = {0};
  std::vector<AnonymousId> traces_ = {0};
  std::vector<std::pair<Cost, AnonymousId>> allocations_;
};

Rewritten rewrite(const Job& job) {
  Rewriter(job).run();
  return {"heaptrack_print " + job.output_word()};
}

}  // namespace

Format format() {
  Format result{"heaptrack", recognise, nothing_to_survey<rewrite>};
  result.output_signature = R"(\ns (5 )?\[jit\]\r?\n)";
  return result;
}

}  // namespace jitfix::heaptrack
