add_library(jitfix_fuzz_targets STATIC fuzz/targets.cpp)
target_include_directories(jitfix_fuzz_targets PUBLIC .)
target_compile_definitions(jitfix_fuzz_targets PUBLIC JITFIX_TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
target_link_libraries(jitfix_fuzz_targets PUBLIC jitfix_formats jitfix_image)

if(JITFIX_FUZZ)
  add_executable(jitfix_fuzzer fuzz/fuzzer.cpp)
  target_link_libraries(jitfix_fuzzer PRIVATE jitfix_fuzz_targets)
  target_link_options(jitfix_fuzzer PRIVATE -fsanitize=fuzzer)
  return()
endif()

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(test_files
  cachegrind/cachegrind_test.cpp
  callgrind/recordings_test.cpp
  callgrind/syntax_test.cpp
  cases/coverage_test.cpp
  cases/real_files_test.cpp
  cases/safety_test.cpp
  cases/certainty_test.cpp
  cases/variants_test.cpp
  cases/wrong_names_test.cpp
  cli/batch_test.cpp
  cli/diff_test.cpp
  cli/cli_test.cpp
  cli/install_test.cpp
  cli/readme_test.cpp
  symbolize/name_rules_test.cpp
  symbolize/resolver_test.cpp
  support/ordered_pipeline_test.cpp
  symbolize/symbol_map_test.cpp
  fuzz/robustness_test.cpp
  inlining/inlining_test.cpp
  inlining/live_test.cpp
  live/compare_test.cpp
  live/diff_test.cpp
  live/disturbance_test.cpp
  live/faults_test.cpp
  live/launchers_test.cpp
  live/record_test.cpp
  live/runtimes_test.cpp
  live/tiny_jit_test.cpp
  oprofile/oprofile_test.cpp
  perf/data_test.cpp
  perf/perf_test.cpp
  pprof/pprof_test.cpp
  simulation/other_formats_test.cpp
  simulation/profiles.cpp
  simulation/scenario.cpp
  simulation/simulation_test.cpp
  simulation/symbol_files.cpp
  simulation/world.cpp
  source_maps/source_maps_test.cpp
  support/callgrind_model.cpp
  support/perf_data_builder.cpp
  support/sandbox.cpp
  support/totals_test.cpp
  support/workload.cpp
  symbols/symbols_test.cpp
  symbols/v8_log_forms_test.cpp
  text/crash_traces_test.cpp
  text/text_test.cpp
  valgrind/valgrind_test.cpp)
if(JITFIX_SANITIZE_THREADS)
  # These cover the pipeline and the batches, and compiling the rest would only cost time.
  list(FILTER test_files INCLUDE REGEX "^(cachegrind|callgrind|cli|support)/")
endif()
add_executable(jitfix_tests ${test_files})
add_dependencies(jitfix_tests jitfix)
target_compile_definitions(jitfix_tests PRIVATE
  JITFIX_PROGRAM="$<TARGET_FILE:jitfix>"
  JITFIX_SANITIZED=$<OR:$<BOOL:${JITFIX_SANITIZE}>,$<BOOL:${JITFIX_SANITIZE_THREADS}>>
  JITFIX_VERSION="${PROJECT_VERSION}")
# The tests spend their time in other programs, so optimising them would only slow the build.
target_compile_options(jitfix_tests PRIVATE -O0)
set_source_files_properties(support/callgrind_model.cpp PROPERTIES
                            COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(jitfix_tests PROPERTIES UNITY_BUILD OFF)
target_precompile_headers(jitfix_tests PRIVATE <filesystem> <fmt/format.h> <gmock/gmock.h>
                          <nlohmann/json.hpp>)
target_link_libraries(jitfix_tests PRIVATE
  jitfix_cli jitfix_fuzz_targets GTest::gmock_main nlohmann_json::nlohmann_json PkgConfig::RE2 rapidcheck)
gtest_discover_tests(jitfix_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)

# The tests compile these themselves. This target has the warnings and clang-tidy cover them too.
add_library(jitfix_sample_programs OBJECT
  fuzz/fuzzer.cpp
  live/programs/awkward.c
  live/programs/busy_logger.c
  live/programs/dump_jit.c
  live/programs/faulty_jit.c
  live/programs/gdb_jit.c
  live/programs/interrupt.c
  live/programs/kernels.c
  live/programs/position_logger.c
  live/programs/reuse_jit.c
  live/programs/tiny_jit.c
  live/programs/truth_jit.c)
set_target_properties(jitfix_sample_programs PROPERTIES UNITY_BUILD OFF)
target_include_directories(jitfix_sample_programs PRIVATE ../src/emit)
target_link_libraries(jitfix_sample_programs PRIVATE jitfix_fuzz_targets)
