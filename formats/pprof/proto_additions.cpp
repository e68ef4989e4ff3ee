#include "pprof/proto_additions.h"

#include <protozero/pbf_writer.hpp>

#include "support/text.h"
#include "symbolize/memory_map.h"

namespace jitfix::pprof {

using protozero::pbf_writer;

ProtoAdditions::ProtoAdditions(const ProtoIndex& index)
    : index_(index),
      catch_all_id_(index.mappings().empty() ? 1 : 0),
      jit_mapping_id_(index.last_ids().mapping + catch_all_id_ + 1) {}

void ProtoAdditions::add_location(const ProtoIndex::Location& location, std::uint64_t id,
                                  const Naming& naming) {
  const bool named = naming.function != nullptr;
  if (!named && id == location.id && catch_all_id_ == 0) {
    return pbf_writer(locations_)
        .add_message(profile_field::kLocation, location.message.data(), location.message.size());
  }
  std::string message;
  pbf_writer writer(message);
  writer.add_uint64(location_field::kId, id);
  writer.add_uint64(location_field::kMappingId,
                    named ? jit_mapping_id_ : std::max(location.mapping_id, catch_all_id_));
  for (Fields field(location.message); field.next();) {
    const bool replaced = field.tag() == location_field::kId ||
                          field.tag() == location_field::kMappingId ||
                          (named && field.tag() == location_field::kLine);
    if (!replaced) message += field.raw();
  }
  if (named) jit_addresses_.include(location.address);
  for (const Frame& frame : naming.frames) {
    pbf_writer line(writer, location_field::kLine);
    line.add_uint64(line_field::kFunctionId, function_id(frame));
    if (frame.source.line != 0) line.add_uint64(line_field::kLine, frame.source.line);
  }
  pbf_writer(locations_).add_message(profile_field::kLocation, message);
}

/// Protobuf's own parsers refuse a whole file if one string is not UTF-8.
std::uint64_t ProtoAdditions::string_index(std::string_view text) {
  if (text.empty()) return 0;
  const auto [entry, is_new] =
      string_indices_.try_emplace(text, index_.string_count() + string_indices_.size());
  if (is_new) pbf_writer(strings_).add_string(profile_field::kString, printable(text));
  return entry->second;
}

/// A line has no file of its own, so a function is listed once per file that it has lines in. Ids
/// stay dense, because pprof numbers the functions that it adds by their count.
std::uint64_t ProtoAdditions::function_id(const Frame& frame) {
  const Function& function = *frame.function;
  const std::string_view file = frame.source.file;
  const std::uint32_t start_line = file == frame.declared.file ? frame.declared.line : 0;
  const auto [entry, is_new] = function_ids_.try_emplace(
      {function.index, {file, start_line}}, index_.last_ids().function + function_ids_.size() + 1);
  if (!is_new) return entry->second;

  pbf_writer profile(functions_);
  pbf_writer writer(profile, profile_field::kFunction);
  writer.add_uint64(function_field::kId, entry->second);
  writer.add_uint64(function_field::kName, string_index(function.linker_name()));
  // pprof demangles and shortens a name only if it is the system name too.
  if (function.linker_name() != function.name) {
    writer.add_uint64(function_field::kSystemName, string_index(function.linker_name()));
  }
  if (!file.empty()) writer.add_uint64(function_field::kFile, string_index(file));
  if (start_line != 0) writer.add_uint64(function_field::kStartLine, start_line);
  return entry->second;
}

void ProtoAdditions::add_mapping(std::uint64_t id, const Extent& extent, bool is_jit) {
  pbf_writer profile(mappings_);
  pbf_writer writer(profile, profile_field::kMapping);
  writer.add_uint64(mapping_field::kId, id);
  writer.add_uint64(mapping_field::kStart, extent.first);
  writer.add_uint64(mapping_field::kLimit, std::max(extent.last, extent.last + 1));
  if (!is_jit) return;
  // These keep pprof's symbolizer away from the names.
  writer.add_uint64(mapping_field::kFile, string_index(kJitObject));
  writer.add_bool(mapping_field::kHasFunctions, true);
  writer.add_bool(mapping_field::kHasFiles, true);
  writer.add_bool(mapping_field::kHasLines, true);
}

void ProtoAdditions::write(Output& output) {
  // `[jit]` comes last: a binary named on pprof's command line replaces the first mapping's file.
  if (catch_all_id_ != 0) add_mapping(catch_all_id_, Extent::everything(), false);
  add_mapping(jit_mapping_id_, jit_addresses_, true);
  for (const std::string* part : {&mappings_, &locations_, &functions_, &strings_}) {
    output.write(*part);
  }
}

}  // namespace jitfix::pprof
