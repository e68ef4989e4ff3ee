#include "pprof/legacy_stub.h"

#include <algorithm>
#include <unordered_set>

#include "image/image_builder.h"

namespace jitfix::pprof {
namespace {

constexpr std::uint64_t kPage = 4096;
constexpr Address kMargin = 0x100000;

/// The lowest address from `lowest` on that has `size` bytes free and a margin on both sides.
Wide first_free_address(std::vector<Extent> used, std::uint64_t size, Address lowest) {
  std::ranges::sort(used, {}, &Extent::first);
  Wide start = lowest;
  for (const Extent& extent : used) {
    if (start + size + kMargin <= extent.first) break;
    start = std::max(start, (Wide{extent.last} / kMargin + 2) * kMargin);
  }
  return start;
}

/// google-pprof and jeprof merge profiles by address, so different stubs go to different places.
/// All stay clear of 0x400000, where viewers expect the executable.
Address place_stub(const std::vector<Extent>& used, std::uint64_t size, std::uint32_t fingerprint,
                   Address last_address) {
  constexpr Address kLowest = 0x10000000;
  const std::uint64_t places = std::min(last_address / kMargin / 2, std::uint64_t{1} << 20);
  for (const Address lowest : {kLowest + fingerprint % places * kMargin, kLowest}) {
    const Wide start = first_free_address(used, size, lowest);
    if (start + size <= last_address) return static_cast<Address>(start);
  }
  throw Error(
      "the profile leaves no addresses free for an ELF file with the names; use --to pprof");
}

class StubBuilder {
 public:
  explicit StubBuilder(const Job& job) : lookup_(job.lookup) {}

  void add(const LegacyProfile& profile) {
    used_.insert(used_.end(), profile.mapped.begin(), profile.mapped.end());
    last_address_ = std::min(last_address_, profile.body.last_address());
    machine_ = image::machine_named_in(profile.body.map_text(), last_address_ != kLastAddress);
    profile.body.for_each_stack([&](const LegacyBody::Stack& stack) {
      for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
        if (const auto query = profile.query_of(stack, depth)) add(*query);
      }
    });
  }

  LegacyStub build(fs::path named_after) {
    image::Image image =
        builder_.build_packed(image::machine_of(lookup_.map().symbols(), machine_));
    const std::uint32_t fingerprint = image.fingerprint();
    for (const Address page : unnamed_pages_) used_.push_back(extent_of(page * kPage, kPage));
    const std::uint64_t size = align_up(image.code_size + 1, kPage);
    const Address base = place_stub(used_, size, fingerprint, last_address_);
    LegacyStub stub{
        std::move(image.bytes), fingerprint, extent_of(base, size), std::move(named_after), {}};
    for (const auto& [key, answer] : answers_) {
      stub.addresses[key] = base + builder_.file_offset(answer, key.first);
    }
    return stub;
  }

 private:
  void add(const Query& query) {
    const auto key = std::pair(query.address, query.is_return_address);
    if (answers_.contains(key)) return;
    if (const Answer answer = lookup_.at(query)) {
      builder_.add(answers_[key] = answer, query.address);
    } else {
      unnamed_pages_.insert(query.address / kPage);
    }
  }

  Lookup& lookup_;
  image::ImageBuilder builder_;
  std::map<std::pair<Address, bool>, Answer> answers_;
  std::vector<Extent> used_;
  std::unordered_set<Address> unnamed_pages_;
  Address last_address_ = kLastAddress;
  std::uint16_t machine_ = image::host_machine();
};

/// Calls `visit` if the task's input is a legacy profile. If it is damaged, its own job will say
/// so.
template <typename Visitor>
void peek_into(const Task& task, const Job& job, Visitor visit) try {
  constexpr std::size_t kHead = 4096;
  if (is_stream_path(task.input) || fs::is_directory(task.input)) return;
  Input input(task.input);
  input.fill_to(kHead);
  if (LegacyBody::recognises(input.window())) {
    visit(LegacyProfile(input, job.options.load_addresses));
  }
} catch (const Error&) {
  return;
}

std::map<std::string, std::vector<const Task*>> tasks_by_process(const Job& job) {
  std::map<std::string, std::vector<const Task*>> tasks;
  if (job.batch.tasks().size() == 1) return tasks;
  for (const Task& task : job.batch.tasks()) {
    peek_into(task, job,
              [&](const LegacyProfile& profile) { tasks[profile.process_key()].push_back(&task); });
  }
  return tasks;
}

}  // namespace

const LegacyStub& stub_for(const Job& job, const LegacyProfile& profile) {
  const auto& processes = job.batch.once("legacy processes", [&] { return tasks_by_process(job); });
  const auto process = processes.find(profile.process_key());
  if (process == processes.end() || is_stream_path(job.profile.path)) {
    return job.batch.once("legacy stub of " + job.profile.path.string(), [&] {
      StubBuilder builder(job);
      builder.add(profile);
      return builder.build(job.destination.path());
    });
  }
  std::string key = "legacy stub " + process->first;
  for (const SymbolFile& file : job.lookup.map().symbols().files()) key += "\n" + file.name;
  return job.batch.once(key, [&] {
    StubBuilder builder(job);
    for (const Task* task : process->second) {
      peek_into(*task, job, [&](const LegacyProfile& one) { builder.add(one); });
    }
    return builder.build(process->second.front()->output);
  });
}

}  // namespace jitfix::pprof
