
#include <ctime>

#include "perf/data/data_writer.h"
#include "perf/perf.h"
#include "symbols/load.h"

namespace jitfix::perf {
namespace {

Likeness recognise_data(std::string_view head) {
  return likeness_if(head.starts_with(Container::kMagic) || head.starts_with("2ELIFREP"),
                     Likeness::kSignature);
}

constexpr std::string_view kKernelCopy = "kcore_dir";

bool is_data_directory(const fs::path& path) {
  return fs::is_regular_file(path / "data") &&
         (fs::is_regular_file(path / "data.0") || fs::is_directory(path / kKernelCopy));
}

void note_record(const Record& record, const EventTable& events, Recording& recording) {
  if (record.type == Record::kSample) {
    const Stamp stamp = events.read_sample(record).stamp;
    if (when_of(stamp.time).is_known()) recording.sample_times.include(*stamp.time);
    if (stamp.process != 0 && stamp.process != ~ProcessId{0}) {
      recording.processes.insert(stamp.process);
    }
  } else if (const auto task = read_task(record)) {
    const Nanoseconds time = events.time_of(record);
    if (record.type == Record::kComm) recording.add_exec(task->process, time);
    if (record.type != Record::kFork || task->process == task->parent) return;
    recording.starts[task->process].push_back(
        {Recording::Start::Kind::kFork, time != 0 ? Extent{time, time} : Extent::everything(),
         task->parent});
  } else if (record.type == Record::kFork) {
    ByteReader body = record.body();
    const ProcessId process = body.u32();
    if (const ProcessId parent = body.u32(); parent != process) {
      recording.earlier_parents[process] = parent;
    }
  } else if (record.type == Record::kMmap || record.type == Record::kMmap2) {
    const MmapRecord mmap = read_mmap(record);
    const std::string_view name = base_name(mmap.object);
    if (name.starts_with("jit-") &&
        (name.ends_with(".dump") || symbols::reader_named("jitdump")->parse_file_name(name))) {
      recording.dumps[mmap.process] = {std::string(mmap.object), events.time_of(record)};
    }
  }
}

/// perf reads /tmp/perf-PID.map for whatever is still anonymous.
void warn_of_perf_maps(const MappingPlan& plan, Diagnostics& diagnostics) {
  for (const auto& [process, addresses] : plan.unnamed) {
    const fs::path path = fmt::format("/tmp/perf-{}.map", process);
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) continue;
    try {
      const symbols::LoadedSymbols loaded = symbols::load({{path}}, {});
      if (std::ranges::none_of(addresses,
                               [&](Address address) { return loaded.map->covers(address); })) {
        continue;
      }
      diagnostics.warn(
          "{}: perf will use this map for the code that jitfix has left without a name; if the map "
          "is stale, remove it",
          path.string());
    } catch (const Error& error) {
      diagnostics.note("perf will read a map that jitfix cannot: {}", error.what());
    }
  }
}

/// An existing directory is replaced only if it holds just `data` and `kcore_dir`.
fs::path open_output_directory(const Job& job) {
  const fs::path& output = job.destination.path();
  const auto is_ours = [&](const fs::directory_entry& entry) {
    return is_data_directory(output) &&
           (entry.path() == output / "data" || entry.path() == output / kKernelCopy);
  };
  if (fs::is_directory(output) && !same_file(output, job.profile.path) &&
      !std::ranges::all_of(fs::directory_iterator(output), is_ours)) {
    throw Error(
        "{}: is a directory with files in it, so it is not replaced; remove it, or choose another "
        "output with -o",
        output.string());
  }
  return job.destination.open_directory();
}

void copy_unchanged(const Job& job) {
  if (job.profile.is_directory()) {
    return fs::copy(job.profile.path, open_output_directory(job), fs::copy_options::recursive);
  }
  Input& input = job.profile.input();
  input.rewind();
  job.destination.open(input.encoding()).copy_rest_of(input);
}

/// `perf diff` pairs rows by the stub's base name, so only its folder tells runs apart.
fs::path publish_stub(const Job& job, const image::ElfFile& stub) {
  if (const auto& path = job.options.emit_elf) {
    job.add_elf_file(*path, stub.bytes, stub.holes);
    return fs::absolute(*path).lexically_normal();
  }
  const fs::path output = job.destination.is_stream() ? "perf.data" : job.destination.path();
  const std::uint32_t id = ByteReader(stub.build_id, std::endian::big, "").u32();
  fs::path path = fmt::format("{}.{:08x}.jit/jit.so", resolved(output).string(), id);
  job.destination.add_side_folder(path, stub.bytes, stub.holes);
  return path;
}

void write_recording(const Job& job, const Encoding& encoding,
                     const std::function<void(Output&)>& write) {
  const fs::path kernel = job.profile.path / kKernelCopy;
  const bool has_kernel = job.profile.is_directory() && fs::is_directory(kernel);
  if (!has_kernel || job.destination.is_stream()) {
    if (has_kernel) {
      job.diagnostics.warn("{} is left out, since the output is a stream", kernel.string());
    }
    return write(job.destination.open(encoding));
  }
  const fs::path folder = open_output_directory(job);
  fs::copy(kernel, folder / kKernelCopy, fs::copy_options::recursive);
  Output output(File::create(folder / "data", job.destination.path()), encoding);
  write(output);
  output.finish();
}

image::MappableImage build_stub(const Job& job, const Container& planned, const MappingPlan& plan) {
  const auto named = planned.features().find(Container::kArchitecture);
  const std::uint16_t machine =
      image::machine_named_in(named != planned.features().end() ? named->second : "");
  return image::make_mappable(
      plan.stub.whole_pieces(job.lookup),
      {image::machine_of(job.lookup.map().symbols(), machine), plan.files, plan.is_unwound,
       job.options.inlines_as_functions || job.lookup.functions().changes_names()});
}

void explain_stub(const Job& job, const MappingPlan& plan, const image::MappableImage& stub,
                  const fs::path& path) {
  job.diagnostics.note(
      "the output needs the ELF file {0} for its names; after a move, run 'perf "
      "buildid-cache -a {0}' on its new path",
      shell_word(path.filename().native()));
  if (stub.code_left_out > 0) {
    job.diagnostics.note(
        "the ELF file lacks the machine code of {}, whose addresses were reused too often for "
        "'perf "
        "annotate' to label calls rightly",
        counted(stub.code_left_out, "symbol"));
  }
  if (stub.code_merged > 0) {
    job.diagnostics.note(
        "functions that were joined from several pieces have lines but no machine code; for 'perf "
        "annotate', rewrite without the options that join them");
  }
  if (job.options.inlines_as_functions && !job.lookup.coverage().hottest_inlined(1).empty()) {
    job.diagnostics.note(
        "perf shows one function for each frame, so an inlined callee takes its caller's place in "
        "a stack. For both, run: perf script --header --ns -i {} | jitfix -",
        shell_word(shown_path(job.profile.path)));
  }
  if (plan.is_unwound && stub.header_bytes == 0) {
    job.diagnostics.note(
        "stacks go on through JIT frames only by their frame pointers, and only in a perf that "
        "unwinds with libunwind: the symbols have no unwind data, or the code lay in several "
        "regions or at reused addresses. For whole stacks, record with -g");
  }
}

void write_named(const Job& job, const Container& planned, const MappingPlan& plan) {
  const image::MappableImage stub = build_stub(job, planned, plan);
  const fs::path path = publish_stub(job, stub.file);
  write_recording(job, planned.encoding(), [&](Output& output) {
    write_with_mappings(job, planned, plan, stub, path, output);
  });
  explain_stub(job, plan, stub, path);
}

Rewritten rewrite_data(bool has_rounds, const Job& job) {
  Container recording(job.profile);
  const MappingPlan plan = plan_mappings(job, recording, has_rounds);
  if (!recording.cut().empty()) job.diagnostics.warn("{}", recording.cut());
  if (plan.was_injected) {
    job.diagnostics.note(
        "code that 'perf inject --jit' has named stays as it is; options about names need the "
        "original recording");
  }
  plan.stub.empty() ? copy_unchanged(job) : write_named(job, recording, plan);
  warn_of_perf_maps(plan, job.diagnostics);
  return {"perf report -i " + job.output_word()};
}

void for_each_sampled_frame(const Profile& profile, const Recording::FrameVisitor& visit) {
  Container container(profile);
  container.read([&](const Record& record) {
    if (record.type != Record::kSample) return;
    const Sample sample = container.events().read_sample(record);
    const std::vector<Address> frames = sample.user_frames();
    for (const Address& frame : frames) {
      visit({frame, sample.stamp.process, when_of(sample.stamp.time), std::nullopt,
             &frame != frames.data()});
    }
  });
}

Survey survey_data(Profile& profile, const SurveyOptions& /*options*/) {
  Container container(profile);
  Recording recording{
      .shows_forks = true,
      .for_each_frame = std::bind_front(for_each_sampled_frame, std::cref(profile))};
  bool has_rounds = false;
  container.read([&](const Record& record) {
    has_rounds = has_rounds || record.type == Record::kFinishedRound;
    note_record(record, container.events(), recording);
  });
  if (const auto clock = container.events().clock()) {
    recording.clock =
        clock == CLOCK_MONOTONIC ? Recording::Clock::kMonotonic : Recording::Clock::kOther;
  }
  return {std::bind_front(rewrite_data, has_rounds), std::move(recording)};
}

}  // namespace

Format data_format() {
  Format format{
      "perf-data", recognise_data, survey_data, {.emit_elf = true, .inlines_as_functions = true}};
  format.advice.one_clock = "record with 'perf record -k mono'";
  format.advice.reuse = script_format().advice.reuse;
  format.wants_machine_code = true;
  format.recognises_directory = is_data_directory;
  // The mapping of a file that has neither a device nor an inode, or of a stub with its build id.
  format.output_signature = R"(\x00{24}\x05\x00{3}\x02\x00{3}/[^/]|\.jit/jit\.so\x00)";
  return format;
}

}  // namespace jitfix::perf
