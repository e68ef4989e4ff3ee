#include <algorithm>
#include <map>
#include <unordered_set>

#include "image/image_builder.h"
#include "io/splicer.h"
#include "pprof/legacy_body.h"
#include "pprof/pprof.h"
#include "support/text.h"
#include "symbolize/stack_walk.h"

namespace jitfix::pprof {
namespace {

constexpr std::uint64_t kPage = 4096;
constexpr Address kMargin = 0x100000;

/// The profile's memory map. JIT memory is often gone from it, so it only says what is native.
class ProfileMap {
 public:
  ProfileMap(std::string_view text, const LoadAddresses& load_addresses) {
    while (!text.empty()) {
      const auto mapping = parse_mapping(take_line(text));
      if (!mapping) continue;
      mapped_.push_back(mapping->extent);
      objects_.insert(mapping->object);
      // `--base` says that the file holds code which the symbols are to name.
      if (load_addresses.given_base(mapping->object)) continue;
      if (mapping->is_native_code() || mapping->object == "[vdso]") {
        native_[mapping->extent.last] = mapping->extent.first;
      }
    }
  }

  bool is_native(Address address) const {
    const auto found = native_.lower_bound(address);
    return found != native_.end() && found->second <= address;
  }
  const std::vector<Extent>& mapped() const { return mapped_; }
  const ObjectSet& objects() const { return objects_; }

 private:
  std::vector<Extent> mapped_;
  ObjectSet objects_;
  std::map<Address, Address> native_;  ///< From last to first.
};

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
  throw Error("the profile leaves no addresses free for a stub");
}

class LegacyRewriter {
 public:
  LegacyRewriter(const Job& job, Input& input)
      : job_(job),
        bytes_(input.read_all()),
        body_(bytes_, 0, input.name()),
        map_(body_.map_text(), job.options.load_addresses),
        output_(job.destination.open(input.encoding())) {}

  Coverage run() {
    coverage_.set_unit(std::string(body_.unit()));
    if (!body_.has_map()) {
      job_.diagnostics.warn("{}: ends without its memory map; it may be cut off",
                            job_.profile.name());
    }
    body_.for_each_stack([this](const LegacyBody::Stack& stack) { collect(stack); });
    for (const std::string& object : map_.objects()) coverage_.add_object(object);
    stub_.empty() ? output_.write(bytes_) : write_with_stub();
    return std::move(coverage_);
  }

  std::string viewer() const {
    return (body_.kind() == LegacyBody::Kind::kJemalloc ? "jeprof --text PROGRAM "
                                                        : "pprof -top PROGRAM ") +
           job_.output_word();
  }

 private:
  void write_with_stub() {
    const image::Image stub = stub_.build_packed();
    const fs::path path = stub_path(stub.fingerprint());
    job_.add_elf_file(path, stub.bytes);
    write(spelled_for_viewers(path), stub);
  }

  /// Nothing for a native frame.
  std::optional<Query> query_of(const LegacyBody::Stack& stack, std::size_t depth) const {
    const Query query{.address = stack.frames[depth].address,
                      .is_return_address = depth > 0 || body_.kind() != LegacyBody::Kind::kCpu};
    if (query.address == 0 || map_.is_native(query.instruction())) return std::nullopt;
    return query;
  }

  void collect(const LegacyBody::Stack& stack) {
    StackWalk walk(job_.resolver, coverage_, stack.cost);
    for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
      const auto query = query_of(stack, depth);
      if (!query) continue;
      if (const Answer answer = walk.name(*query)) {
        stub_.add(answer, query->address);
      } else {
        unnamed_pages_.insert(query->address / kPage);
      }
    }
  }

  fs::path stub_path(std::uint32_t fingerprint) const {
    if (job_.options.emit_elf) {
      fs::path path = fs::absolute(*job_.options.emit_elf).lexically_normal();
      if (is_in_map(path)) throw Error("{}: the profile needs this file already", path.string());
      return path;
    }
    if (job_.destination.is_stream()) {
      throw Error(
          "{}: this format keeps its names in a stub ELF file, which cannot go to standard output "
          "too; say where with --emit-elf PATH.so",
          job_.profile.name());
    }
    const fs::path output = fs::absolute(job_.destination.path()).lexically_normal();
    const std::string name = replace_all(single_line(output.filename().native()), " ", "_");
    return output.parent_path() / fmt::format("{}.{:08x}.jit.so", name, fingerprint);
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
      throw Error("{}: viewers cannot read a stub with a space in its name", path.string());
    }
    if (path.extension() != ".so") {
      job_.diagnostics.warn("{}: google-pprof and jeprof need a name that ends in .so",
                            path.string());
    }
    if (has_space(path)) {
      job_.diagnostics.warn(
          "viewers cannot read a path with a space, so the profile names its stub by file name "
          "alone; run the viewer in {}, or set PPROF_BINARY_PATH to that",
          shell_word(path.parent_path().native()));
      return path.filename();
    }
    job_.diagnostics.note(
        "the names are in the stub; if it is moved, set PPROF_BINARY_PATH to its directory (Go's "
        "pprof), or run jitfix again on the original");
    return path;
  }

  void write(std::string_view stub_path, const image::Image& stub) {
    std::vector<Extent> used = map_.mapped();
    for (const Address page : unnamed_pages_) used.push_back(extent_of(page * kPage, kPage));
    const std::uint64_t size = align_up(stub.code_size + 1, kPage);
    const Address base = place_stub(used, size, stub.fingerprint(), body_.last_address());

    Splicer profile(output_, bytes_);
    body_.for_each_stack([&](const LegacyBody::Stack& stack) {
      for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
        const auto query = query_of(stack, depth);
        const Answer answer = query ? job_.resolver.symbolize(*query) : Answer{};
        if (!answer) continue;
        const auto& [stored, spelling] = stack.frames[depth];
        profile.replace(spelling, body_.spell(base + stub_.file_offset(answer, stored)));
      }
    });
    profile.finish();
    output_.write(body_.map_opening());
    output_.write(
        fmt::format("{:08x}-{:08x} r-xp 00000000 00:00 0 {}\n", base, base + size, stub_path));
  }

  const Job& job_;
  std::string_view bytes_;
  LegacyBody body_;
  ProfileMap map_;
  Output& output_;
  Coverage coverage_;
  image::ImageBuilder stub_;
  std::unordered_set<Address> unnamed_pages_;
};

Rewritten rewrite_legacy(const Job& job) {
  LegacyRewriter rewriter(job, job.profile.input());
  return {rewriter.run(), rewriter.viewer()};
}

Likeness recognise_legacy(std::string_view head) {
  return likeness_if(LegacyBody::recognises(head), Likeness::kSignature);
}

}  // namespace

Format legacy_format() {
  return {"pprof-legacy", recognise_legacy, nothing_to_inspect<rewrite_legacy>, {.emit_elf = true}};
}

}  // namespace jitfix::pprof
