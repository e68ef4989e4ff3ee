#include "io/splicer.h"
#include "pprof/legacy_profile.h"
#include "pprof/legacy_stub.h"
#include "pprof/pprof.h"
#include "pprof/proto_index.h"
#include "support/text.h"

namespace jitfix::pprof {
namespace {

void warn_if_cut_off(const Job& job, const LegacyBody& body) {
  if (body.has_map()) return;
  job.diagnostics.warn("{}: ends without its memory map; it may be cut off", job.profile.name());
}

class LegacyRewriter {
 public:
  LegacyRewriter(const Job& job, Input& input)
      : job_(job),
        profile_(input, job.options.load_addresses),
        body_(profile_.body),
        output_(job.destination.open(input.encoding())) {}

  Rewritten run() {
    coverage_.set_unit(std::string(body_.unit()));
    if (body_.kind() == LegacyBody::Kind::kCpu) {
      coverage_.own_costs().weigh_samples("nanoseconds", 1000 * body_.period());
    }
    warn_if_cut_off(job_, body_);
    body_.for_each_stack([this](const LegacyBody::Stack& stack) { book(stack); });
    for (const std::string& object : profile_.objects) coverage_.add_object(object);
    coverage_.named_anything() ? write(stub_for(job_, profile_)) : output_.write(profile_.bytes);
    return {viewer() + job_.output_word()};
  }

 private:
  /// jeprof needs the program, which is the first file in the memory map.
  std::string viewer() const {
    if (body_.kind() != LegacyBody::Kind::kJemalloc) return "pprof -top ";
    const auto program = profile_.native.begin();
    return fmt::format("jeprof --text {} ", program == profile_.native.end()
                                                ? "PROGRAM"
                                                : shell_word(program->second.object));
  }

  void book(const LegacyBody::Stack& stack) {
    job_.lookup.begin_sample(stack.cost);
    for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
      if (const auto query = profile_.query_of(stack, depth)) job_.lookup.name_frame(*query);
      if (body_.kind() == LegacyBody::Kind::kCpu) job_.lookup.pass_running_frame();
    }
  }

  fs::path stub_path(const LegacyStub& stub) const {
    if (job_.options.emit_elf) {
      fs::path path = fs::absolute(*job_.options.emit_elf).lexically_normal();
      if (is_in_map(path)) {
        throw Error("{}: the profile refers to this file already; give --emit-elf another path",
                    path.string());
      }
      return path;
    }
    if (job_.destination.is_stream()) {
      throw Error(
          "{}: this format keeps its names in a separate ELF file, which cannot go to standard "
          "output too; say where with --emit-elf PATH.so",
          job_.profile.name());
    }
    const fs::path output = fs::absolute(stub.named_after).lexically_normal();
    const std::string name = replace_all(single_line(output.filename().native()), " ", "_");
    return output.parent_path() / fmt::format("{}.{:08x}.jit.so", name, stub.fingerprint);
  }

  bool is_in_map(const fs::path& path) const {
    return contains(body_.map_text(), " " + path.string() + "\n") ||
           contains(body_.map_text(), " " + path.filename().string() + "\n");
  }

  std::string spelled_for_viewers(const fs::path& path) const {
    const auto has_space = [](const fs::path& part) {
      return part.native().find_first_of(" \t\r\n") != std::string::npos;
    };
    if (has_space(path.filename())) {
      throw Error(
          "{}: viewers cannot read an ELF file with a space in its name; give --emit-elf another "
          "name",
          path.string());
    }
    if (path.extension() != ".so") {
      job_.diagnostics.warn("{}: google-pprof and jeprof need a name that ends in .so",
                            path.string());
    }
    if (has_space(path)) {
      job_.diagnostics.warn(
          "viewers cannot read a path with a space, so the profile names its ELF file without the "
          "folder; run the viewer in {}, or set PPROF_BINARY_PATH to that folder",
          shell_word(path.parent_path().native()));
      return path.filename();
    }
    job_.diagnostics.note(
        "the names are in the ELF file listed above, so keep it; if it is moved, set "
        "PPROF_BINARY_PATH to its directory (Go's pprof). --to pprof makes one file that can be "
        "handed on");
    return path;
  }

  void write(const LegacyStub& stub) {
    const fs::path path = stub_path(stub);
    job_.add_elf_file(path, stub.bytes);
    const std::string spelled = spelled_for_viewers(path);
    Splicer text(output_, profile_.bytes);
    body_.for_each_stack([&](const LegacyBody::Stack& stack) {
      for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
        const auto query = profile_.query_of(stack, depth);
        const auto moved = query ? stub.addresses.find({query->address, query->is_return_address})
                                 : stub.addresses.end();
        if (moved != stub.addresses.end()) {
          text.replace(stack.frames[depth].spelling, body_.spell(moved->second));
        }
      }
    });
    text.finish();
    output_.write(body_.map_opening());
    output_.write(fmt::format("{:08x}-{:08x} r-xp 00000000 00:00 0 {}\n", stub.mapping.first,
                              stub.mapping.last + 1, spelled));
  }

  const Job& job_;
  LegacyProfile profile_;
  const LegacyBody& body_;
  Output& output_;
  Coverage& coverage_ = job_.lookup.coverage();
};

Rewritten convert_to_proto(const Job& job) {
  const LegacyProfile profile(job.profile.input(), job.options.load_addresses);
  if (profile.body.is_java()) {
    throw Error("{}: has its names inside already, and pprof reads it as it is",
                job.profile.name());
  }
  warn_if_cut_off(job, profile.body);
  const std::string proto = to_proto(profile);
  return rewrite_proto(job, {proto, job.profile.name()}, {Compression::kGzip});
}

Rewritten rewrite_legacy(const Job& job) {
  return job.options.to.empty() ? LegacyRewriter(job, job.profile.input()).run()
                                : convert_to_proto(job);
}

Likeness recognise_legacy(std::string_view head) {
  return likeness_if(LegacyBody::recognises(head), Likeness::kSignature);
}

}  // namespace

Format legacy_format() {
  Format result{"pprof-legacy",
                recognise_legacy,
                nothing_to_survey<rewrite_legacy>,
                {.emit_elf = true, .to = "pprof"}};
  result.output_signature = R"( r-xp 00000000 00:00 0 [^\s\[]\S*\n)";
  return result;
}

}  // namespace jitfix::pprof
