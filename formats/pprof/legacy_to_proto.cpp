#include <array>
#include <charconv>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "pprof/legacy_profile.h"
#include "pprof/proto_fields.h"
#include "support/text.h"

namespace jitfix::pprof {
namespace {

/// For an allocator that is linked into the program. pprof hides these and their callees.
constexpr std::string_view kAllocatorFunctions =
    R"((tc_|je_)?(malloc|calloc|realloc|memalign|posix_memalign|aligned_alloc|p?valloc|[mrx]allocx)|)"
    R"(tc_new(array)?(_nothrow)?|tcmalloc::.*|operator new(\[\])?)";

bool is_allocator_library(const Mapping* mapping) {
  const std::string_view name = mapping != nullptr ? base_name(mapping->object) : "";
  return name.starts_with("libjemalloc.") || name.starts_with("libtcmalloc");
}

/// Missing ones are 0.
std::array<double, 4> numbers_in(std::string_view text) {
  std::array<double, 4> numbers{};
  for (double& number : numbers) {
    text.remove_prefix(std::min(text.find_first_of("-0123456789"), text.size()));
    std::int64_t whole = 0;
    text.remove_prefix(
        offset_in(text, std::from_chars(text.data(), text.data() + text.size(), whole).ptr));
    number = static_cast<double>(whole);
  }
  return numbers;
}

class Converter {
 public:
  explicit Converter(const LegacyProfile& profile) : profile_(profile), body_(profile.body) {}

  std::string run() {
    add_string("");
    add_types();
    add_mappings();
    body_.for_each_stack([this](const LegacyBody::Stack& stack) { add_sample(stack); });
    return std::move(bytes_);
  }

 private:
  using Writer = protozero::pbf_writer;

  bool is_heap() const { return body_.unit() == "bytes"; }

  std::uint64_t add_string(std::string_view text) {
    Writer(bytes_).add_string(profile_field::kString, printable(text));
    return string_count_++;
  }

  /// A message of numbers alone.
  void add_message(std::uint32_t field,
                   std::initializer_list<std::pair<std::uint32_t, std::uint64_t>> parts) {
    std::string message;
    for (const auto& [part, value] : parts) Writer(message).add_uint64(part, value);
    Writer(bytes_).add_message(field, message);
  }

  void add_type(std::string_view type, std::string_view unit,
                std::uint32_t field = profile_field::kSampleType) {
    add_message(field, {{value_type_field::kType, add_string(type)},
                        {value_type_field::kUnit, add_string(unit)}});
  }

  /// Those that pprof gives such a profile. It shows the last.
  void add_types() {
    if (is_heap()) {
      add_type("alloc_objects", "count");
      add_type("alloc_space", "bytes");
      add_type("inuse_objects", "count");
      add_type("inuse_space", "bytes");
      const std::uint64_t hidden = add_string(kAllocatorFunctions);
      Writer(bytes_).add_uint64(profile_field::kDropFrames, hidden);
    } else if (body_.kind() == LegacyBody::Kind::kCpu) {
      add_type("samples", "count");
      add_type("cpu", "nanoseconds");
      add_type("cpu", "nanoseconds", profile_field::kPeriodType);
      period_ = 1000 * static_cast<double>(body_.period());
      Writer(bytes_).add_int64(profile_field::kPeriod, rounded(period_));
    } else {
      const auto frequency = static_cast<double>(body_.setting("cycles/second"));
      add_type("contentions", "count");
      add_type("delay", frequency > 0 ? "nanoseconds" : "cycles");
      period_ = std::max(static_cast<double>(body_.setting("sampling period")), 1.0);
      cycle_ = frequency > 0 ? kSecond / frequency : 1;
    }
  }

  /// pprof takes the first for the program.
  void add_mappings() {
    for (const bool wants_program : {true, false}) {
      for (const auto& [last, mapping] : profile_.native) {
        const bool is_program =
            !contains(mapping.object, ".so") && !mapping.object.starts_with('[');
        if (is_program == wants_program) add_mapping(&mapping);
      }
    }
    add_mapping(nullptr);
  }

  /// Null stands for all other memory.
  void add_mapping(const Mapping* native) {
    const Mapping mapping =
        native != nullptr ? *native : Mapping{{0, kLastAddress - 1}, 0, true, false, ""};
    const std::uint64_t id = mapping_ids_.size() + 1;
    mapping_ids_[native] = id;
    add_message(profile_field::kMapping, {{mapping_field::kId, id},
                                          {mapping_field::kStart, mapping.extent.first},
                                          {mapping_field::kLimit, mapping.extent.last + 1},
                                          {mapping_field::kFileOffset, mapping.file_offset},
                                          {mapping_field::kFile, add_string(mapping.object)}});
  }

  std::uint64_t location_of(Address address) {
    const auto [entry, is_new] = location_ids_.try_emplace(address, location_ids_.size() + 1);
    if (is_new) {
      add_message(profile_field::kLocation,
                  {{location_field::kId, entry->second},
                   {location_field::kMappingId, mapping_ids_.at(profile_.native_at(address))},
                   {location_field::kAddress, address}});
    }
    return entry->second;
  }

  std::vector<std::int64_t> values_of(const LegacyBody::Stack& stack) const {
    if (body_.kind() == LegacyBody::Kind::kCpu) {
      const auto samples = static_cast<double>(stack.cost);
      return {rounded(samples), rounded(samples * period_)};
    }
    const auto [first, second, objects, bytes] = numbers_in(stack.counts);
    if (!is_heap()) return {rounded(second * period_), rounded(first * period_ * cycle_)};
    const double allocated = body_.scale_of(objects, bytes);
    const double in_use = body_.scale_of(first, second);
    return {rounded(objects * allocated), rounded(bytes * allocated), rounded(first * in_use),
            rounded(second * in_use)};
  }

  /// Viewers hide the allocator's frames by name, which they cannot do without its library.
  std::size_t first_shown(const LegacyBody::Stack& stack) const {
    std::size_t depth = 0;
    while (is_heap() && depth + 1 < stack.frames.size() &&
           is_allocator_library(profile_.native_at(stack.frames[depth].address))) {
      ++depth;
    }
    return depth;
  }

  void add_sample(const LegacyBody::Stack& stack) {
    std::vector<std::uint64_t> locations;
    for (std::size_t depth = first_shown(stack); depth < stack.frames.size(); ++depth) {
      const Query frame = profile_.frame_at(stack, depth);
      // The signal handler may give the leaf twice.
      const bool is_repeated = body_.kind() == LegacyBody::Kind::kCpu && depth == 1 &&
                               frame.address == stack.frames.front().address;
      if (frame.address != 0 && !is_repeated) locations.push_back(location_of(frame.instruction()));
    }
    const std::vector<std::int64_t> values = values_of(stack);
    std::string message;
    Writer(message).add_packed_uint64(sample_field::kLocationId, locations.begin(),
                                      locations.end());
    Writer(message).add_packed_int64(sample_field::kValue, values.begin(), values.end());
    Writer(bytes_).add_message(profile_field::kSample, message);
  }

  const LegacyProfile& profile_;
  const LegacyBody& body_;
  std::string bytes_;
  std::uint64_t string_count_ = 0;
  double period_ = 1;  ///< What a sample stands for: nanoseconds, or contentions.
  double cycle_ = 1;   ///< In nanoseconds.
  std::unordered_map<const Mapping*, std::uint64_t> mapping_ids_;
  std::unordered_map<Address, std::uint64_t> location_ids_;
};

}  // namespace

std::string to_proto(const LegacyProfile& profile) { return Converter(profile).run(); }

}  // namespace jitfix::pprof
