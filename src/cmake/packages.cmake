# The .deb and the tarball that `./build.sh package` makes.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The jitfix maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Rewrites Callgrind, Cachegrind, OProfile, pprof and perf profiles, and Valgrind's
reports, so that the usual viewers show code that a JIT compiler made by name.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "valgrind, kcachegrind")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/complete_package.cmake)
# Code from these headers is compiled into the program or a helper, so their licences apply.
find_path(CLI11_HEADERS CLI/CLI.hpp)
find_path(JSON_HEADERS nlohmann/json.hpp)
set(CPACK_JITFIX_HEADERS
    ${Boost_INCLUDE_DIR}/boost/version.hpp
    ${CLI11_HEADERS}/CLI/CLI.hpp
    ${JSON_HEADERS}/nlohmann/json.hpp
    ${JVMTI_INCLUDE_DIR}/jvmticmlr.h
    ${PROTOZERO_INCLUDE_DIR}/protozero/pbf_reader.hpp
    ${SIMDE_INCLUDE_DIR}/simde/x86/ssse3.h
    ${VALGRIND_INCLUDE_DIR}/valgrind/callgrind.h)
set(CPACK_JITFIX_DOCDIR ${CMAKE_INSTALL_DOCDIR})
set(CPACK_JITFIX_OBJDUMP ${CMAKE_OBJDUMP})
include(CPack)
