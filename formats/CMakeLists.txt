add_library(jitfix_formats STATIC)
target_include_directories(jitfix_formats PUBLIC .)
target_include_directories(jitfix_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR} ${SIMDE_INCLUDE_DIR})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # The scanner shuffles bytes. Intel's processors can since 2006, and AMD's since 2011.
  target_compile_options(jitfix_formats PRIVATE -mssse3)
endif()
target_link_libraries(jitfix_formats
  PUBLIC jitfix_io jitfix_symbolize
  PRIVATE jitfix_image Boost::headers nlohmann_json::nlohmann_json PkgConfig::Elfutils PkgConfig::RE2
          PkgConfig::Zstd)
set_target_properties(jitfix_formats PROPERTIES UNITY_BUILD_MODE GROUP)
target_sources(jitfix_formats PRIVATE format.cpp formats.cpp)

# In a larger unit, the compiler inlines less into the loops that these spend their time in.
set_source_files_properties(
  callgrind/read/lexer.cpp callgrind/read/reader.cpp callgrind/read/run_scanner.cpp
  callgrind/attribute/plan.cpp callgrind/write/writer.cpp pprof/proto_index.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

function(add_folder folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)
  target_sources(jitfix_formats PRIVATE ${files})
  set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${folder})
endfunction()

add_folder(cachegrind
  cachegrind.cpp contents.cpp messages.cpp split.cpp)
add_folder(callgrind
  callgrind.cpp flatten.cpp rewrite.cpp
  attribute/address_classifier.cpp attribute/attributor.cpp attribute/crossings.cpp
  attribute/inlined_calls.cpp attribute/known_facts.cpp attribute/namer.cpp
  attribute/native_glue.cpp attribute/plan.cpp attribute/tail_calls.cpp
  read/chunk_cutter.cpp read/cost_line.cpp read/function_name.cpp read/header.cpp read/lexer.cpp
  read/names.cpp read/reader.cpp read/run_scanner.cpp read/short_lines.cpp
  write/chunk_output.cpp write/flat_profile.cpp write/merged_profile.cpp write/name_encoder.cpp
  write/writer.cpp)
add_folder(heaptrack
  heaptrack.cpp)
add_folder(oprofile
  base_inference.cpp image.cpp locator.cpp
  report/report.cpp report/text_report.cpp report/text_table.cpp report/xml_details.cpp
  report/xml_report.cpp report/xml_tree.cpp
  session/earlier_names.cpp session/rekeyer.cpp session/sample_file.cpp session/sample_path.cpp
  session/session.cpp session/session_tree.cpp)
add_folder(perf
  folded.cpp script.cpp script_line.cpp script_recording.cpp
  data/added_mappings.cpp data/address_space.cpp data/container.cpp data/data.cpp
  data/data_writer.cpp data/mapping_plan.cpp data/record_stream.cpp data/records.cpp
  data/timed_events.cpp)
add_folder(pprof
  legacy.cpp legacy_body.cpp legacy_profile.cpp legacy_stub.cpp legacy_to_proto.cpp proto.cpp
  proto_additions.cpp proto_index.cpp symbolized.cpp)
add_folder(source_maps
  map_files.cpp mapped_scripts.cpp script_text.cpp source_map.cpp)
add_folder(symbols
  dump_records.cpp dwarf_lines.cpp elf_object.cpp gdb_objects.cpp jitdump.cpp jitdump_lines.cpp
  join_logs.cpp list_line.cpp load.cpp log_pattern.cpp opagent.cpp range_notes.cpp readers.cpp
  symbol_sink.cpp text_list.cpp v8_line_check.cpp v8_log.cpp v8_name.cpp v8_text.cpp)
add_folder(text
  frame_styles.cpp loose_addresses.cpp plain_line.cpp stack_follower.cpp text.cpp)
add_folder(valgrind
  dhat.cpp frame.cpp massif.cpp xml.cpp)
