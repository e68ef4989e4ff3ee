#!/usr/bin/env bash
# Fuzzes jitfix's parsers with libFuzzer, under ASan and UBSan. Needs clang and libclang-rt-dev.
# Usage: tests/fuzz/run.sh SECONDS [TARGET...]      (default: every target, one per core at a time)
#
# A finding is saved in build-fuzz/findings/TARGET/. Once it is fixed, move it to
# tests/fuzz/inputs/TARGET/, where the tests replay it.
set -euo pipefail
cd "$(dirname "$0")/../.."

seeds_of() {
  case $1 in
    callgrind) echo 'callgrind.out*' ;;
    cachegrind) echo 'cachegrind.out*' ;;
    pprof) echo '*.pb.gz' ;;
    pprof-legacy) echo 'cpu.prof profile.heap profile.growth' ;;
    pprof-symbolized) echo 'cpu.raw' ;;
    oprofile) echo 'CPU_CLK*' ;;
    opreport) echo 'opreport*-d*.txt' ;;
    opreport-xml) echo 'opreport*-d*.xml' ;;
    valgrind-log) echo '*.log' ;;
    valgrind-xml) echo 'memcheck.xml' ;;
    massif | dhat) echo "$1.out" ;;
    perf-data) echo 'perf.data*' ;;
    perf-script) echo 'perf.script*' ;;
    folded) echo '*.folded' ;;
    heaptrack) echo '*.heaptrack' ;;
    text) echo 'asan_*.txt bt.txt plain.txt perf-style.txt in.txt' ;;
    source-map) echo '*.js.map' ;;
    symbols-text | symbols-pattern) echo '*.ranges *.map' ;;
    symbols-jitdump) echo 'symbols.dump' ;;
    symbols-opagent) echo '[0-9]*.dump' ;;
    symbols-v8-log) echo '*-v8.log*' ;;
    symbols-elf | symbols-gdb-objects) echo '*.jo *.o' ;;
    *) echo '*' ;;
  esac
}

# Short inputs run faster, but some formats need room for their headers.
longest_input_of() {
  case $1 in
    detect | callgrind | text | perf-script | folded | symbols-[tpjv]*) echo 768 ;;
    *) echo 2048 ;;
  esac
}

# Of a long Callgrind profile, the header and the JIT's functions without their compressed names.
shrink() {
  awk -v RS= -v ORS='\n\n' 'NR < 5 || /0x0000000004[08]3/ && NR % 2 || /events:/' |
    sed -E 's/^([a-z]+=\([0-9]+\))$/\1 name/; s/^(c?ob=).*/\1???/'
}

sow() {
  local target=$1 corpus=$2 patterns pattern file count=0
  read -ra patterns <<<"$(seeds_of "$target")"
  for pattern in "${patterns[@]}"; do
    while IFS= read -r -d '' file; do
      count=$((count + 1))
      case $target in
        callgrind) zcat -f "$file" | shrink ;;
        cachegrind) zcat -f "$file" | sed -n '1,20p; /^fl=???/,$p' ;;
        symbols-v8-log) zcat -f "$file" | grep -a -A1 -E '^v8-|(app|lib)\.js' ;;
        # A header, and one record that is as long as the object.
        symbols-gdb-objects) perl -0777 -pe '$_ = pack("a4V4Q2", "JGDB", 1, 12, 1, 24 + length, 1, 1) . $_' "$file" ;;
        detect) cat "$file" ;;
        *) zcat -f "$file" ;;
      esac >"$corpus/seed-$count"
    done < <(find testdata tests/fuzz/inputs build-fuzz/unpacked -type f -name "$pattern" -print0)
  done
}

fuzz() {
  local seconds=$1 target=$2
  mkdir -p "build-fuzz/corpus/$target" "build-fuzz/findings/$target"
  sow "$target" "build-fuzz/corpus/$target"
  # Weighing inputs by entropy would take a third of the time. A frame of `zstd --long` may reserve
  # a window of 2 GiB, which is not touched; the limit on resident memory stays as it is.
  if JITFIX_FUZZ_TARGET=$target TMPDIR=/dev/shm ASAN_OPTIONS=quarantine_size_mb=4:malloc_context_size=0 \
    build-fuzz/jitfix_fuzzer -max_total_time="$seconds" -max_len="$(longest_input_of "$target")" \
    -entropic=0 -print_funcs=0 \
    -malloc_limit_mb=2100 -timeout=60 -artifact_prefix="build-fuzz/findings/$target/" "build-fuzz/corpus/$target" \
    >"build-fuzz/$target.log" 2>&1; then
    echo "$target: $(tail -n 1 "build-fuzz/$target.log")"
  else
    echo "$target: a finding; see build-fuzz/$target.log"
    return 1
  fi
}

if [[ ${1-} == --one ]]; then
  fuzz "$2" "$3"
  exit
fi
seconds=${1:?usage: tests/fuzz/run.sh SECONDS [TARGET...]}
shift
(($# > 0)) || set -- detect callgrind cachegrind pprof pprof-legacy pprof-symbolized oprofile opreport \
  opreport-xml valgrind-log valgrind-xml massif dhat perf-data perf-script folded heaptrack text \
  source-map symbols-{text,pattern,jitdump,opagent,v8-log,elf}

CC=clang CXX=clang++ cmake -S . -B build-fuzz -DJITFIX_FUZZ=ON -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS='-O2 -gline-tables-only' >/dev/null
cmake --build build-fuzz --target jitfix_fuzzer -j "$(nproc)" >/dev/null
mkdir -p build-fuzz/unpacked
for session in testdata/oprofile/*/session.tar.gz; do tar -xzf "$session" -C build-fuzz/unpacked; done
clang -g -O1 -c tests/live/programs/kernels.c -o build-fuzz/unpacked/kernels.o
objcopy --change-section-address .text=0x4846000 build-fuzz/unpacked/kernels.o
printf '%s\n' "$@" | xargs -P "${JOBS:-$(nproc)}" -n 1 tests/fuzz/run.sh --one "$seconds"
