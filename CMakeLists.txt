cmake_minimum_required(VERSION 3.22)
project(jitfix VERSION 1.4.0 DESCRIPTION "Gives JIT code its names in a finished profile"
        LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)
option(JITFIX_WERROR "Make the compiler's warnings errors" OFF)
option(JITFIX_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(JITFIX_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(JITFIX_FUZZ "Build the libFuzzer target (needs Clang)" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(src/cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
                    "$<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast;-Wnon-virtual-dtor>"
                    $<$<BOOL:${JITFIX_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 gives this warning for ordinary uses of std::string (its bug 105651).
  add_compile_options(-Wno-restrict)
endif()
if(JITFIX_SANITIZE OR JITFIX_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)

  add_link_options(-fsanitize=address,undefined)
endif()

if(JITFIX_FUZZ)
  # The seeds have the magic numbers, and tracing comparisons would halve the number of runs.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
endif()

if(JITFIX_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

# Most of a build's time goes to the headers and templates that all files use, so each folder is
# compiled as one unit. -DCMAKE_UNITY_BUILD=OFF compiles file by file.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the files of a folder together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(src)
add_subdirectory(formats)
add_subdirectory(man)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
include(src/cmake/packages.cmake)
