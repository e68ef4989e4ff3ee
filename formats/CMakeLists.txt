add_library(jitfix_symbols STATIC
  symbols/dump_records.cpp
  symbols/dwarf_lines.cpp
  symbols/elf_object.cpp
  symbols/intake.cpp
  symbols/jitdump.cpp
  symbols/jitdump_lines.cpp
  symbols/load.cpp
  symbols/log_pattern.cpp
  symbols/opagent.cpp
  symbols/text_list.cpp)
target_include_directories(jitfix_symbols PUBLIC .)
target_link_libraries(jitfix_symbols PUBLIC jitfix_io PRIVATE PkgConfig::Elfutils PkgConfig::RE2)

add_library(jitfix_formats STATIC
  format.cpp
  formats.cpp
  cachegrind/cachegrind.cpp
  cachegrind/contents.cpp
  cachegrind/messages.cpp
  cachegrind/split.cpp
  callgrind/callgrind.cpp
  callgrind/chunk_cutter.cpp
  callgrind/cost_line.cpp
  callgrind/crossings.cpp
  callgrind/draft.cpp
  callgrind/flat_profile.cpp
  callgrind/function_name.cpp
  callgrind/header.cpp
  callgrind/hindsight.cpp
  callgrind/lexer.cpp
  callgrind/namer.cpp
  callgrind/names.cpp
  callgrind/placer.cpp
  callgrind/reader.cpp
  callgrind/rewrite.cpp
  callgrind/run_scanner.cpp
  callgrind/spellings.cpp
  callgrind/tail_calls.cpp
  callgrind/writer.cpp
  oprofile/base_inference.cpp
  oprofile/earlier_names.cpp
  oprofile/image.cpp
  oprofile/locator.cpp
  oprofile/rekeyer.cpp
  oprofile/report.cpp
  oprofile/sample_file.cpp
  oprofile/sample_path.cpp
  oprofile/session.cpp
  oprofile/session_tree.cpp
  oprofile/text_report.cpp
  oprofile/text_table.cpp
  oprofile/xml_details.cpp
  oprofile/xml_report.cpp
  oprofile/xml_tree.cpp
  perf/folded.cpp
  perf/script.cpp
  perf/script_line.cpp
  pprof/legacy.cpp
  pprof/legacy_body.cpp
  pprof/proto.cpp
  pprof/proto_additions.cpp
  pprof/proto_index.cpp
  pprof/symbolized.cpp
  valgrind/dhat.cpp
  valgrind/frame.cpp
  valgrind/log.cpp
  valgrind/massif.cpp
  valgrind/xml.cpp)
target_include_directories(jitfix_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(jitfix_formats
  PUBLIC jitfix_symbols
  PRIVATE jitfix_image nlohmann_json::nlohmann_json PkgConfig::RE2)
