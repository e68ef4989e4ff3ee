#include "pprof/proto_index.h"

#include <algorithm>
#include <array>

#include "pprof/pprof.h"
#include "support/limits.h"
#include "support/text.h"

namespace jitfix::pprof {
namespace {

/// Something that is wrong with the field being read; for_each_field adds where that is.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void claim_id(std::uint64_t id, bool is_new, std::string_view kind, std::uint64_t& last) {
  constexpr std::uint64_t kLargestId = kLastAddress - 0xffffffff;  // Leaves room for new ones.
  if (id == 0 || id > kLargestId || !is_new) {
    throw Damage(fmt::format("the {} id {} is reserved or used twice", kind, id));
  }
  last = std::max(last, id);
}

}  // namespace

ProtoIndex::ProtoIndex(std::string_view bytes, std::string file)
    : bytes_(bytes), file_(std::move(file)) {
  read_strings();
  read_sample_types();
  for_each_field([this](const Fields& field) {
    if (field.tag() == profile_field::kFunction) read_function(field.bytes());
    if (field.tag() == profile_field::kMapping) read_mapping(field.bytes());
    if (field.tag() == profile_field::kDropFrames) drop_frames_ = string_at(field.number());
  });
  for_each_field([this](const Fields& field) {
    if (field.tag() == profile_field::kLocation) read_location(field.bytes());
  });
}

void ProtoIndex::for_each_field(const std::function<void(const Fields&)>& visit) const {
  std::size_t offset = 0;
  try {
    for (Fields field(bytes_); field.next(); offset += field.raw().size()) visit(field);
  } catch (const protozero::end_of_buffer_exception&) {
    throw error_at_byte(file_, offset,
                        "a length reaches beyond the data; it is cut off or damaged");
  } catch (const protozero::exception& damage) {
    throw error_at_byte(file_, offset, fmt::format("the profile is damaged ({})", damage.what()));
  } catch (const Damage& damage) {
    throw error_at_byte(file_, offset, damage.what());
  }
}

void ProtoIndex::read_strings() {
  for_each_field([this](const Fields& field) {
    if (field.tag() != profile_field::kString) return;
    const std::string_view text = strings_.emplace_back(field.bytes());
    LabelKind kind = LabelKind::kOther;
    if (text == "pid" || text == "process_id" || text == "process.pid") kind = LabelKind::kProcess;
    if (text == "timestamp_ns" || text == "time_ns") kind = LabelKind::kTime;
    label_kinds_.push_back(kind);
    has_context_labels_ = has_context_labels_ || kind != LabelKind::kOther;
  });
  if (strings_.empty() || !strings_.front().empty()) {
    throw error_at_byte(file_, bytes_.size(),
                        "the string table is missing; the profile is cut off or damaged");
  }
}

void ProtoIndex::read_sample_types() {
  const auto type_and_unit = [this](const Fields& field) {
    std::pair<std::string_view, std::string_view> words;
    for (Fields part(field.bytes()); part.next();) {
      if (part.tag() == value_type_field::kType) words.first = string_at(part.number());
      if (part.tag() == value_type_field::kUnit) words.second = string_at(part.number());
    }
    return words;
  };
  std::vector<std::pair<std::string_view, std::string_view>> types;
  std::string_view preferred;
  std::string_view period_unit;
  for_each_field([&](const Fields& field) {
    if (field.tag() == profile_field::kDefaultSampleType) preferred = string_at(field.number());
    if (field.tag() == profile_field::kPeriod) period_ = field.number();
    if (field.tag() == profile_field::kPeriodType) period_unit = type_and_unit(field).second;
    if (field.tag() == profile_field::kSampleType) types.push_back(type_and_unit(field));
  });
  value_count_ = types.size();
  if (types.empty()) return;
  const auto chosen = std::find_if(types.begin(), types.end() - 1,
                                   [&](const auto& one) { return one.first == preferred; });
  main_value_ = static_cast<std::size_t>(chosen - types.begin());
  unit_ = chosen->second == "count" ? chosen->first : chosen->second;
  const auto is_about = [&](const char* word) { return contains(chosen->first, word); };
  is_of_running_code_ =
      unit_ != "bytes" &&
      std::ranges::none_of(std::array{"objects", "alloc", "delay", "contentions"}, is_about);
  if (chosen->second != period_unit) period_ = unit_ == "samples" ? 1 : 0;
}

void ProtoIndex::read_function(std::string_view message) {
  std::uint64_t id = 0;
  std::string_view name;
  for (Fields field(message); field.next();) {
    if (field.tag() == function_field::kId) id = field.number();
    if (field.tag() == function_field::kFile) string_at(field.number());
    if (field.tag() == function_field::kName || field.tag() == function_field::kSystemName) {
      if (!is_placeholder(string_at(field.number()))) name = string_at(field.number());
    }
  }
  claim_id(id, function_names_.emplace(id, name).second, "function", last_ids_.function);
}

void ProtoIndex::read_mapping(std::string_view message) {
  std::uint64_t id = 0;
  Mapping mapping;
  mapping.is_main = mappings_.empty();
  for (Fields field(message); field.next();) {
    if (field.tag() == mapping_field::kId) id = field.number();
    if (field.tag() == mapping_field::kStart) mapping.start = field.number();
    if (field.tag() == mapping_field::kFileOffset) mapping.file_offset = field.number();
    if (field.tag() == mapping_field::kFile) mapping.file = string_at(field.number());
    if (field.tag() == mapping_field::kBuildId) string_at(field.number());
  }
  claim_id(id, mappings_.emplace(id, mapping).second, "mapping", last_ids_.mapping);
}

void ProtoIndex::read_location(std::string_view message) {
  Location location{message};
  for (Fields field(message); field.next();) {
    if (field.tag() == location_field::kId) location.id = field.number();
    if (field.tag() == location_field::kMappingId) location.mapping_id = field.number();
    if (field.tag() == location_field::kAddress) location.address = field.number();
    const std::string_view name =
        field.tag() == location_field::kLine ? name_in_line(field.bytes()) : "";
    if (!name.empty()) location.has_name = true;
    if (name == "runtime._ExternalCode") location.is_below_foreign_leaf = true;
  }
  if (location.mapping_id != 0 && !mappings_.contains(location.mapping_id)) {
    throw Damage(fmt::format("there is no mapping with id {}", location.mapping_id));
  }
  const std::uint64_t id = location.id;
  const bool is_new = !displaced_locations_.contains(id) && !stands_at_its_id(id);
  claim_id(id, is_new, "location", last_ids_.location);
  if (id - 1 != locations_.size()) displaced_locations_[id] = locations_.size();
  locations_.push_back(location);
}

std::string_view ProtoIndex::name_in_line(std::string_view message) const {
  for (Fields field(message); field.next();) {
    if (field.tag() != line_field::kFunctionId || field.number() == 0) continue;
    const auto function = function_names_.find(field.number());
    if (function == function_names_.end()) {
      throw Damage(fmt::format("there is no function with id {}", field.number()));
    }
    return function->second;
  }
  return {};
}

void ProtoIndex::read_sample(std::string_view message, Sample& sample) const {
  sample.locations.clear();
  sample.cost = 0;
  sample.process.reset();
  sample.time.reset();
  std::size_t values = 0;
  for (Fields field(message); field.next();) {
    if (field.tag() == sample_field::kLocationId) {
      field.for_each_number([&](std::uint64_t id) {
        if (sample.locations.size() == limits::kStackDepth) {
          throw Damage("a stack is deeper than the limit");
        }
        sample.locations.push_back(location_index(id));
      });
    } else if (field.tag() == sample_field::kValue) {
      field.for_each_number([&](std::uint64_t value) {
        // The difference of two profiles has negative values.
        if (values++ == main_value_ && static_cast<std::int64_t>(value) > 0) sample.cost = value;
      });
    } else if (field.tag() == sample_field::kLabel) {
      read_label(field.bytes(), sample);
    }
  }
  if (values != value_count_) throw Damage("a sample does not have one value per sample type");
}

void ProtoIndex::read_label(std::string_view message, Sample& sample) const {
  LabelKind kind = LabelKind::kOther;
  std::optional<std::uint64_t> value;
  for (Fields field(message); field.next();) {
    if (field.tag() == label_field::kKey) {
      string_at(field.number());
      kind = label_kinds_[field.number()];
    }
    if (field.tag() == label_field::kString && field.number() != 0) {
      value = parse_decimal(string_at(field.number()));
    }
    if (field.tag() == label_field::kNumber && field.number() != 0) value = field.number();
  }
  if (kind == LabelKind::kProcess && value) sample.process = static_cast<ProcessId>(*value);
  if (kind == LabelKind::kTime) sample.time = value;
}

std::string_view ProtoIndex::string_at(std::uint64_t index) const {
  if (index >= strings_.size()) {
    throw Damage(fmt::format("there is no string with index {}", index));
  }
  return strings_[index];
}

inline bool ProtoIndex::stands_at_its_id(std::uint64_t id) const {
  return id - 1 < locations_.size() &&
         (displaced_locations_.empty() || locations_[id - 1].id == id);
}

std::size_t ProtoIndex::location_index(std::uint64_t id) const {
  if (stands_at_its_id(id)) return id - 1;
  const auto found = displaced_locations_.find(id);
  if (found == displaced_locations_.end()) {
    throw Damage(fmt::format("there is no location with id {}", id));
  }
  return found->second;
}

}  // namespace jitfix::pprof
