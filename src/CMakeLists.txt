# Dependencies point one way: cli -> record -> run -> formats -> image -> symbolize, io -> support.

add_library(jitfix_support STATIC
  support/log_line.cpp
  support/ordered_pipeline.cpp
  support/pattern.cpp
  support/short_paths.cpp
  support/text.cpp)
target_include_directories(jitfix_support PUBLIC .)
target_link_libraries(jitfix_support PUBLIC fmt::fmt Threads::Threads PRIVATE Boost::headers PkgConfig::RE2)

add_library(jitfix_symbolize STATIC
  symbolize/claimed_ranges.cpp
  symbolize/clock.cpp
  symbolize/coverage.cpp
  symbolize/deep_overlaps.cpp
  symbolize/demangle.cpp
  symbolize/function.cpp
  symbolize/lookup.cpp
  symbolize/memory_map.cpp
  symbolize/name_rules.cpp
  symbolize/occupants.cpp
  symbolize/own_costs.cpp
  symbolize/processes.cpp
  symbolize/resolver.cpp
  symbolize/stable_files.cpp
  symbolize/steady_times.cpp
  symbolize/symbol.cpp
  symbolize/symbol_map.cpp
  symbolize/timeline.cpp
  symbolize/versions.cpp)
target_link_libraries(jitfix_symbolize
  PUBLIC jitfix_support
  PRIVATE Boost::headers PkgConfig::RE2 ${IBERTY_LIBRARY})

add_library(jitfix_io STATIC
  io/buffer.cpp
  io/compression.cpp
  io/destination.cpp
  io/file.cpp
  io/file_watch.cpp
  io/input.cpp
  io/line_reader.cpp
  io/output.cpp
  io/places.cpp
  io/source.cpp
  io/staging.cpp
  io/utf16.cpp
  io/xml.cpp)
target_link_libraries(jitfix_io
  PUBLIC jitfix_support
  PRIVATE EXPAT::EXPAT Iconv::Iconv PkgConfig::Zstd PkgConfig::Isal)

add_library(jitfix_image STATIC
  image/dwarf_writer.cpp
  image/eh_frame.cpp
  image/elf_writer.cpp
  image/image_builder.cpp
  image/machine.cpp
  image/mappable_image.cpp
  image/mirror_layout.cpp)
target_link_libraries(jitfix_image PUBLIC jitfix_io jitfix_symbolize Boost::headers PRIVATE PkgConfig::Elfutils PkgConfig::Isal)

add_library(jitfix_run STATIC
  run/diagnosis.cpp
  run/discovery.cpp
  run/earlier_outputs.cpp
  run/fix.cpp
  run/job.cpp
  run/job_symbols.cpp
  run/output_signature.cpp
  run/symbol_store.cpp
  run/tasks.cpp)
target_link_libraries(jitfix_run PUBLIC jitfix_formats PRIVATE jitfix_image PkgConfig::RE2)

add_library(jitfix_record STATIC
  record/advice.cpp
  record/attach.cpp
  record/command.cpp
  record/events.cpp
  record/helpers.cpp
  record/perf_recorder.cpp
  record/plan.cpp
  record/process.cpp
  record/profilers.cpp
  record/program_symbols.cpp
  record/record.cpp
  record/requests.cpp
  record/runtimes.cpp
  record/signal_relay.cpp
  record/switches.cpp
  record/symbol_files.cpp
  record/timed_maps.cpp)
target_link_libraries(jitfix_record
  PUBLIC jitfix_run
  PRIVATE Boost::headers PkgConfig::Elfutils PkgConfig::RE2)

add_library(jitfix_diff STATIC
  diff/comparison.cpp
  diff/stored_costs.cpp
  diff/table.cpp)
target_link_libraries(jitfix_diff PUBLIC jitfix_io jitfix_symbolize nlohmann_json::nlohmann_json)

add_library(jitfix_cli STATIC
  cli/arguments.cpp
  cli/diff_command.cpp
  cli/large_pages.cpp
  cli/options.cpp
  cli/report.cpp
  cli/run.cpp
  cli/signal_guard.cpp
  cli/summary.cpp
  cli/terminal.cpp)
target_compile_definitions(jitfix_cli PRIVATE JITFIX_VERSION="${PROJECT_VERSION}")
target_link_libraries(jitfix_cli
  PUBLIC jitfix_record
  PRIVATE jitfix_diff CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(jitfix main.cpp)
target_link_libraries(jitfix PRIVATE jitfix_cli)
# The tarball has its libraries in this folder. Unlike a RUNPATH, an RPATH also serves their needs.
set_property(TARGET jitfix APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib/jitfix/bundled")
# Otherwise CMake pads the RPATH with empty entries, which stand for the working directory.
set_target_properties(jitfix PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
target_link_options(jitfix PRIVATE LINKER:--disable-new-dtags)

# A library that is loaded into other programs, which have no sanitizer's run time.
function(add_helper name)
  add_library(${name} MODULE ${ARGN})
  target_compile_options(${name} PRIVATE -fno-sanitize=all $<$<COMPILE_LANGUAGE:CXX>:-Wno-old-style-cast>)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS ${name} DESTINATION lib/jitfix)
endfunction()

find_path(VALGRIND_INCLUDE_DIR valgrind/callgrind.h)
function(add_preloaded name)
  list(TRANSFORM ARGN PREPEND emit/preload/)
  add_helper(${name} emit/preload/common.c ${ARGN})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  # It defines the functions that fortification would rename, and exports only those.
  target_compile_options(${name} PRIVATE -U_FORTIFY_SOURCE -fno-builtin -fvisibility=hidden -O2)
  if(VALGRIND_INCLUDE_DIR)
    # CMake never passes /usr/include on, which a compiler with a root of its own does not search.
    target_compile_options(${name} PRIVATE -idirafter ${VALGRIND_INCLUDE_DIR})
  endif()
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS} rt Threads::Threads)
  target_link_options(${name} PRIVATE -Wl,-z,now)
endfunction()

add_preloaded(jitfix-marks marks.c runtime_options.c watch.c wrappers.c)
add_preloaded(jitfix-gperftools gperftools.c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_preloaded(jitfix-gdb gdb_jit.c loaded_symbols.c)
endif()
foreach(file jitfix.ini jitfix.lua jitfix-node.cjs)
  configure_file(emit/${file} ${PROJECT_BINARY_DIR} COPYONLY)
endforeach()

find_program(JAVAC javac)
if(JAVAC)
  file(REAL_PATH ${JAVAC} javac)
  cmake_path(GET javac PARENT_PATH jdk_programs)
endif()
find_path(JVMTI_INCLUDE_DIR jvmticmlr.h HINTS $ENV{JAVA_HOME}/include ${jdk_programs}/../include
          /usr/lib/jvm/default-java/include)
if(JVMTI_INCLUDE_DIR)
  add_helper(jitfix-java emit/java_agent.cpp)
  target_include_directories(jitfix-java SYSTEM PRIVATE ${JVMTI_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}/linux)
  # The JVM may have loaded an older C++ library, or none.
  target_link_options(jitfix-java PRIVATE -static-libstdc++ -static-libgcc
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/emit/java_agent.exports)
endif()

install(TARGETS jitfix)
install(FILES emit/jitfix.h TYPE INCLUDE)
install(FILES emit/jitfix.ini emit/jitfix-node.cjs DESTINATION lib/jitfix)
install(FILES emit/jitfix.lua DESTINATION ${CMAKE_INSTALL_DATADIR}/lua/5.1)
install(FILES emit/jitfix.gdb DESTINATION ${CMAKE_INSTALL_DATADIR}/jitfix)
install(FILES cli/completions/jitfix.bash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME jitfix)
# Debian's zsh looks in the first below /usr, and in the second below /usr/local.
foreach(directory vendor-completions site-functions)
  install(FILES cli/completions/jitfix.zsh
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${directory} RENAME _jitfix)
endforeach()
