# The compiler and the libraries. The oldest versions are those of Ubuntu 22.04.

function(require_version name found oldest)
  if(found VERSION_LESS oldest)
    message(FATAL_ERROR "jitfix needs ${name} ${oldest} or newer, but found ${found}.")
  endif()
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  require_version(GCC "${CMAKE_CXX_COMPILER_VERSION}" 11)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  require_version(Clang "${CMAKE_CXX_COMPILER_VERSION}" 14)
endif()

# Only Boost's headers are needed, and packages of those alone come without CMake files.
find_path(Boost_INCLUDE_DIR boost/version.hpp REQUIRED)
file(STRINGS ${Boost_INCLUDE_DIR}/boost/version.hpp boost_line REGEX "^#define BOOST_LIB_VERSION")
string(REGEX REPLACE ".*\"([0-9]+)_([0-9]+).*" "\\1.\\2" boost_version "${boost_line}")
require_version(Boost "${boost_version}" 1.74)
add_library(Boost::headers INTERFACE IMPORTED)
target_include_directories(Boost::headers INTERFACE ${Boost_INCLUDE_DIR})

find_package(CLI11 REQUIRED)
require_version(CLI11 "${CLI11_VERSION}" 2.1)
find_package(fmt REQUIRED)
require_version(fmt "${fmt_VERSION}" 8.1)
find_package(nlohmann_json REQUIRED)
require_version(nlohmann-json "${nlohmann_json_VERSION}" 3.10)
find_package(EXPAT REQUIRED)
find_package(Iconv REQUIRED)
find_package(Threads REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(Isal REQUIRED IMPORTED_TARGET libisal)
require_version(ISA-L "${Isal_VERSION}" 2.30)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)
require_version(zstd "${Zstd_VERSION}" 1.4)
pkg_check_modules(Elfutils REQUIRED IMPORTED_TARGET libelf libdw)
require_version(elfutils "${Elfutils_libdw_VERSION}" 0.186)

find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(SIMDE_INCLUDE_DIR simde/x86/ssse3.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
