#!/usr/bin/env bash
# Builds jitfix, after installing whatever is missing for the command.
set -euo pipefail
cd "$(dirname "$0")"

usage='Usage: ./build.sh [COMMAND]
  build     build build/jitfix (the default)
  demo      profile a small JIT, and show the profile before and after jitfix
  test      run the tests
  sanitize  run the tests under AddressSanitizer and UBSan
  threads   run the tests of threaded code under ThreadSanitizer
  style     run clang-format and shellcheck
  lint      run those, and clang-tidy
  package   make a .deb and a tarball in build/
  bench     time jitfix beside its peers'

# Debian's names. NAME:COMMAND counts as installed if COMMAND is on the PATH. NAME: is left out on a
# system that has no such package.
build_packages=(g++ cmake:cmake ninja-build:ninja pkg-config:pkg-config libboost-dev libcli11-dev
  libdw-dev libelf-dev libexpat1-dev libfmt-dev libiberty-dev libisal-dev libprotozero-dev
  libre2-dev libsimde-dev libzstd-dev lowdown:lowdown nlohmann-json3-dev valgrind:valgrind)
demo_packages=(perl:perl)
test_packages=("${demo_packages[@]}" libgmock-dev libgtest-dev librapidcheck-dev binutils:objdump
  bsdutils:script clang:clang file:file default-jdk-headless:javac gdb:gdb golang-go:go
  google-perftools:google-pprof erlang-base:escript heaptrack:heaptrack hotspot: libclang-rt-dev
  libjemalloc-dev:jeprof libxml2-utils:xmllint
  linux-perf:perf llvm-runtime:lli luajit:luajit mandoc:mandoc mono-mcs:mcs mono-runtime:mono
  nodejs:node php-cli:php pypy3:pypy3 zsh:zsh zstd:zstd)
lint_packages=(clang-format:clang-format clang-tidy:clang-tidy git:git shellcheck:shellcheck)
bench_packages=("${test_packages[@]}" mawk:mawk node-typescript python3:python3 time)

has() { command -v "$1" >/dev/null; }

is_installed() {
  case $1 in
    *:) is_installed "${1%:}" || ! apt-cache show "${1%:}" >/dev/null 2>&1 ;;
    *:*) has "${1#*:}" ;;
    *) [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]] ;;
  esac
}

missing_of() {
  local package
  for package in "${build_packages[@]}" "$@"; do
    is_installed "$package" || echo "${package%%:*}"
  done
}

install_missing() {
  local missing as_root=()
  mapfile -t missing < <(missing_of "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then as_root=(sudo); fi
  if ! has apt-get || ! has "${as_root[0]-true}"; then
    echo "Without apt and sudo, these have to be installed by hand (Debian's names):" >&2
    echo "  ${missing[*]}" >&2
    return
  fi
  "${as_root[@]}" apt-get update -qq
  mapfile -t missing < <(missing_of "$@")
  echo "Installing ${missing[*]}"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

configure() {
  local directory=$1 generator=()
  shift
  [[ -e $directory/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B "$directory" "${generator[@]}" --log-level=WARNING "$@" >/dev/null
}

build_program() {
  configure build -DBUILD_TESTING=OFF "$@"
  cmake --build build -j "$(nproc)"
}

run_tests() {
  local directory=$1 option=$2 pattern=$3
  shift 3
  configure "$directory" -DBUILD_TESTING=ON -DJITFIX_WERROR="${CI:-OFF}" "$@"
  cmake --build "$directory" -j "$(nproc)"
  ctest --test-dir "$directory" -j "$(nproc)" --output-on-failure --no-tests=error "$option" "$pattern"
}

record_demo() {
  [[ $(uname -m) == x86_64 ]] &&
    cc -O1 -I ../../src/emit -o tiny_jit ../../tests/live/programs/tiny_jit.c &&
    printf '$ jitfix record -- ./tiny_jit 1000\n' &&
    ../jitfix record -- ./tiny_jit 1000 2>&1
}

show() {
  printf '\n$ callgrind_annotate %s\n' "$1"
  if has callgrind_annotate; then
    callgrind_annotate --auto=no "$1" | grep -A 7 'file:function' | cut -c 1-100
  else
    echo "(callgrind_annotate is not installed)"
  fi
}

rewrite_stored_demo() {
  local stored=../../testdata/callgrind/tiny-instr
  echo "The sample JIT cannot run under Valgrind here, so this is a stored recording."
  mkdir -p raw.recorded.callgrind.out
  rm -f raw.recorded.callgrind.out/*
  gzip -dc "$stored/callgrind.out.gz" >raw.recorded.callgrind.out/callgrind.out.stored
  ../jitfix raw.recorded.callgrind.out/callgrind.out.stored --symbols "$stored/symbols.ranges" \
    -o recorded.callgrind.out 2>&1
}

demo() {
  rm -rf build/demo
  mkdir build/demo
  cd build/demo
  record_demo || rewrite_stored_demo
  show raw.recorded.callgrind.out/callgrind.out.*
  show recorded.callgrind.out
  printf '\nThe files are in build/demo.\n'
}

check_style() {
  git ls-files -z '*.c' '*.cpp' '*.h' ':!testdata' | xargs -0 clang-format --dry-run --Werror
  git ls-files -z '*.sh' '*.bash' .ci | xargs -0 shellcheck --shell=bash
}

# Runs clang-tidy on the files that standard input lists.
tidy() {
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet --extra-arg=-w "$@" 2>&1 |
    sed '/^[0-9]* warnings\? generated/d'
}

lint() {
  # Most of the time goes to the headers, so most checks see each folder as one unit.
  configure build-lint -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build-lint/compile_commands.json | tidy -p build-lint
  # These checks look only at the main file, so they see each file that they apply to alone.
  configure build-lint/files -DCMAKE_UNITY_BUILD=OFF
  git grep -lE '^ *(using \w+(::\w+)+;|namespace \w+ =)' -- 'src/*.cpp' 'formats/*.cpp' |
    tidy -p build-lint/files --checks='-*,misc-unused-alias-decls,misc-unused-using-decls'
}

case ${1:-build} in
  build)
    install_missing
    build_program
    ;;
  demo)
    install_missing "${demo_packages[@]}"
    # With the flag that the tests have, they need not compile the program again.
    build_program -DJITFIX_WERROR="${CI:-OFF}"
    demo
    ;;
  test)
    install_missing "${test_packages[@]}"
    run_tests build -R .
    ;;
  sanitize)
    install_missing "${test_packages[@]}"
    # These spend their time in real runtimes. Each profiler still has a live test with a small JIT.
    runtimes='^(Runtime|TwoBuilds|LiveDiff|LiveInlining|Launched|Readme|Debian/.*)\.|EachOfNodes|Alone/(callgrind|heap)'
    # These take the same paths as the recordings and seeds that stay.
    repeats='MatchesItsTable/(mono_|llvm_mcjit|llvm_orc_objects|node_js$|java|erlang)|SimulatedJit.*/[1-9]'
    # This one needs minutes to fill its buffer under ASan.
    run_tests build-sanitize -E "$runtimes|$repeats|AVeryLongRound" \
      -DJITFIX_SANITIZE=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-g1
    ;;
  threads)
    install_missing "${test_packages[@]}"
    run_tests build-threads -R '^(OrderedPipeline|Batches|Cli|Cachegrind|CallgrindSyntax)|/(node_js|tiny_.*)$' \
      -DJITFIX_SANITIZE_THREADS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-g1
    ;;
  style)
    install_missing "${lint_packages[@]}"
    check_style
    ;;
  lint)
    install_missing "${test_packages[@]}" "${lint_packages[@]}"
    check_style
    lint
    ;;
  package)
    install_missing default-jdk-headless:javac dpkg-dev file:file
    build_program
    cpack --config build/CPackConfig.cmake -B build
    ;;
  bench)
    install_missing "${bench_packages[@]}"
    build_program
    tests/bench/run.py build/jitfix "${@:2}"
    ;;
  *)
    echo "$usage" >&2
    exit 2
    ;;
esac
