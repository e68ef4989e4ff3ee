#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "pprof/pprof.h"
#include "pprof/proto_additions.h"
#include "pprof/proto_index.h"
#include "support/re2.h"
#include "support/text.h"

namespace jitfix::pprof {
namespace {

/// A proto has no magic number. It begins with one of its own fields, and soon has bytes that no
/// text has.
Likeness recognise_proto(std::string_view head) {
  constexpr std::size_t kEvidence = 4096;
  constexpr std::uint32_t kLastKnownField = 15;
  head = head.substr(0, kEvidence);
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < '\t'; };
  if (std::none_of(head.begin(), head.end(), is_control)) return Likeness::kNone;

  const auto first = static_cast<unsigned char>(head.front());
  const std::uint32_t tag = first >> 3U;
  const bool is_message = tag <= profile_field::kString || tag == profile_field::kPeriodType;
  return likeness_if(tag >= 1 && tag <= kLastKnownField && (first & 7U) == (is_message ? 2 : 0),
                     Likeness::kStructure);
}

void for_each_frame(const ProtoIndex& index, const Recording::FrameVisitor& visit) {
  ProtoIndex::Sample sample;
  index.for_each_field([&](const Fields& field) {
    if (field.tag() != profile_field::kSample) return;
    index.read_sample(field.bytes(), sample);
    for (const std::size_t location : sample.locations) {
      visit({index.locations()[location].address, sample.process, When::at(sample.time)});
    }
  });
}

Recording recording_in(const ProtoIndex& index) {
  Recording recording{.for_each_frame = std::bind_front(for_each_frame, std::cref(index))};
  if (!index.has_context_labels()) return recording;
  recording.for_each_frame([&](const Query& frame) {
    if (frame.process) recording.processes.insert(*frame.process);
    if (frame.when.is_known()) recording.sample_times.include(frame.when.times.first);
  });
  return recording;
}

class ProtoRewriter {
 public:
  ProtoRewriter(const Job& job, const ProtoIndex& index)
      : job_(job),
        index_(index),
        is_settled_(index_.locations().size()),
        last_location_id_(index_.last_ids().location) {
    for (const ProtoIndex::Location& location : index_.locations()) {
      states_.push_back(initial_state(location));
      is_below_foreign_leaf_.push_back(location.is_below_foreign_leaf);
    }
  }

  void run(const Encoding& encoding) {
    coverage_.set_unit(std::string(index_.unit()));
    coverage_.own_costs().measure_in(index_.unit(), 1, index_.period());
    Output& output = job_.destination.open(encoding);
    index_.for_each_field([&](const Fields& field) {
      if (field.tag() == profile_field::kSample) return write_sample(field, output);
      if (field.tag() != profile_field::kLocation) output.write(field.raw());
    });
    if (coverage_.named_anything()) {
      write_locations(output);
    } else {
      job_.destination.open(encoding).write(index_.bytes());
    }
  }

 private:
  /// With time or process labels, one location can be different code in different samples. The
  /// first naming keeps the location's id, and each further one gets a copy.
  struct Variant {
    Naming naming;
    std::uint64_t id = 0;
    Verdict verdict;
  };

  struct State {
    std::optional<Address> address;  ///< Absent for a location that is not to be named.
    bool is_anonymous = false;
    /// pprof joins anonymous memory to the mapping of a library that lies next to it.
    bool is_in_library = false;
    std::string_view unplaced_in;  ///< The object, for an offset that cannot be made an address.
    std::optional<std::size_t> timeless_variant;
    std::vector<Variant> variants;
  };

  State initial_state(const ProtoIndex::Location& location) {
    State state;
    if (location.has_name || location.address == 0) return state;
    const auto found = index_.mappings().find(location.mapping_id);
    const ProtoIndex::Mapping mapping =
        found != index_.mappings().end() ? found->second : ProtoIndex::Mapping{};
    if (mapping.file == kJitObject) return state;
    coverage_.add_object(mapping.file);
    state.is_anonymous = has_no_image(mapping.file) || mapping.file == "jit";
    // Some writers keep offsets, in a mapping that starts at 0 or where it really did.
    const bool is_offset = location.address < mapping.start;
    const std::uint64_t offset =
        location.address - (is_offset ? 0 : mapping.start) + mapping.file_offset;
    const LoadAddresses& known = job_.options.load_addresses;
    const auto base = mapping.start == 0 || is_offset ? known.base(mapping.file, offset)
                                                      : known.given_base(mapping.file);
    state.is_in_library =
        !base && !state.is_anonymous && !mapping.is_main && mapping.start != 0 && !is_offset;
    if (base) {
      state.address = *base + offset;
    } else if (state.is_anonymous && is_offset) {
      state.unplaced_in = mapping.file.empty() ? "???" : mapping.file;
    } else if (state.is_anonymous || state.is_in_library) {
      state.address = location.address;
    }
    return state;
  }

  /// For a new naming, the index that it is to get.
  std::size_t index_of_variant(std::size_t location, const Naming& naming) {
    const std::vector<Variant>& variants = states_[location].variants;
    if (variants.empty() || variants.front().naming == naming) return 0;
    std::vector<std::size_t>& known = later_variants_[{location, naming.function}];
    for (const std::size_t index : known) {
      if (variants[index].naming == naming) return index;
    }
    return known.emplace_back(variants.size());
  }

  const Variant& variant_for(std::size_t location, bool is_less_one) {
    State& state = states_[location];
    const bool timeless = !sample_.process && !sample_.time && !is_less_one;
    if (timeless && state.timeless_variant) return state.variants[*state.timeless_variant];

    const Answer answer = lookup_.at(
        {.address = *state.address + (is_less_one ? 1 : 0),
         .process = sample_.process,
         .when = When::at(sample_.time),
         .memory = state.is_in_library ? MemoryKind::kInLibrary : MemoryKind::kAnonymous});
    const Naming naming{answer.function, answer.frames};
    const std::size_t index = index_of_variant(location, naming);
    if (index == state.variants.size()) {
      state.variants.push_back(
          {naming, index == 0 ? index_.locations()[location].id : ++last_location_id_, answer});
    }
    state.variants[index].verdict = answer;
    if (timeless) state.timeless_variant = index;
    return state.variants[index];
  }

  void write_sample(const Fields& field, Output& output) {
    index_.read_sample(field.bytes(), sample_);
    lookup_.begin_sample(sample_.cost);
    copies_.clear();
    for (std::size_t depth = 0; depth < sample_.locations.size(); ++depth) {
      const std::size_t location = sample_.locations[depth];
      if (!is_settled_[location] || !lookup_.has_anonymous_frame()) name_frame(depth, location);
      if (index_.is_of_running_code()) lookup_.pass_running_frame();
    }
    output.write(copies_.empty() ? field.raw() : with_new_ids(field.bytes()));
  }

  void name_frame(std::size_t depth, std::size_t location) {
    const State& state = states_[location];
    const bool is_less_one = depth == 0 && sample_.locations.size() > 1 && state.address &&
                             is_below_foreign_leaf_[sample_.locations[1]];
    is_settled_[location] = !index_.has_context_labels();
    if (!state.unplaced_in.empty()) lookup_.add_unplaced_frame(state.unplaced_in);
    if (!state.address) return;
    const Variant& variant = variant_for(location, is_less_one);
    if (is_less_one || state.variants.size() > 1) is_settled_[location] = false;
    if (variant.verdict || state.is_anonymous) lookup_.add_frame(variant.verdict, *state.address);
    if (variant.id != state.variants.front().id) copies_.emplace_back(depth, variant.id);
  }

  std::string_view with_new_ids(std::string_view sample) {
    std::vector<std::uint64_t> ids;
    for (const std::size_t location : sample_.locations) {
      ids.push_back(index_.locations()[location].id);
    }
    for (const auto& [depth, id] : copies_) ids[depth] = id;
    std::string message;
    protozero::pbf_writer(message).add_packed_uint64(sample_field::kLocationId, ids.begin(),
                                                     ids.end());
    for (Fields field(sample); field.next();) {
      if (field.tag() != sample_field::kLocationId) message += field.raw();
    }
    rewritten_.clear();
    protozero::pbf_writer(rewritten_).add_message(profile_field::kSample, message);
    return rewritten_;
  }

  void write_locations(Output& output) {
    ProtoAdditions additions(index_);
    for (std::size_t index = 0; index < states_.size(); ++index) {
      const ProtoIndex::Location& location = index_.locations()[index];
      const std::vector<Variant>& variants = states_[index].variants;
      if (variants.empty()) additions.add_location(location, location.id, {});
      for (const Variant& variant : variants) {
        additions.add_location(location, variant.id, variant.naming);
      }
    }
    additions.write(output);
    warn_of_dropped_frames();
  }

  void warn_of_dropped_frames() {
    if (index_.drop_frames().empty()) return;
    const RE2 dropped(piece_of(index_.drop_frames()), RE2::Quiet);
    for (const State& state : states_) {
      for (const Variant& variant : state.variants) {
        const Function* function = variant.naming.function;
        if (function == nullptr || !matches_whole(function->name, dropped)) continue;
        return job_.diagnostics.warn(
            "pprof will hide {} and its callees, since the profile's drop_frames takes it for an "
            "allocator; --rename can give it another name",
            excerpt(function->name));
      }
    }
  }

  const Job& job_;
  const ProtoIndex& index_;
  Lookup& lookup_ = job_.lookup;
  Coverage& coverage_ = lookup_.coverage();
  std::vector<State> states_;  ///< By location.
  std::map<std::pair<std::size_t, const Function*>, std::vector<std::size_t>> later_variants_;
  /// Whether no later sample can change a location's state. It spares most frames a cache miss.
  std::vector<bool> is_settled_;
  std::vector<bool> is_below_foreign_leaf_;
  std::uint64_t last_location_id_;

  ProtoIndex::Sample sample_;
  std::vector<std::pair<std::size_t, std::uint64_t>> copies_;  ///< The depths that get another id.
  std::string rewritten_;
};

Survey survey_proto(Profile& profile, const SurveyOptions& /*options*/) {
  const auto index = std::make_shared<const ProtoIndex>(profile.input().read_all(), profile.name());
  const auto rewrite = [index](const Job& job) {
    return rewrite_proto(job, *index, job.profile.input().encoding());
  };
  return {rewrite, recording_in(*index)};
}

}  // namespace

Rewritten rewrite_proto(const Job& job, const ProtoIndex& index, const Encoding& encoding) {
  ProtoRewriter(job, index).run(encoding);
  return {"pprof -top " + job.output_word()};
}

Format proto_format() {
  Format result{"pprof", recognise_proto, survey_proto, {.to = "pprof", .maps = true}};
  result.output_signature = R"(\x32\x05\[jit\])";
  return result;
}

}  // namespace jitfix::pprof
