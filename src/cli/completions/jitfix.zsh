#compdef jitfix

if [[ ${words[2]} == diff ]]; then
  _arguments -s \
    '--max-increase[exit with 3 if the cost grew by more]:percent:' \
    '--markdown[print a table for a pull request]' \
    '--top[how many functions to list]:count:' \
    '--report[write the comparison as JSON]:report:_files' \
    '*:report:_files'
  return
fi

local -a recording
if [[ ${words[2]} == record ]]; then
  recording=(
    '--tool[the profiler]:profiler:(callgrind perf cpu heap)'
    '*--tool-option[an option for the profiler]:option:'
    '--pid[record a running process]:process:_pids'
    '--duration[for how long]:seconds:'
    '--runtime[for a runtime under another name]:runtime:'
    "--gdb-jit[take symbols from GDB's JIT interface]")
fi

_arguments -s $recording \
  '(- *)'{-h,--help}'[show the help]' \
  '(- *)--version[show the version]' \
  '*'{-s,--symbols,--external_symbols}'[a symbol file or folder]:symbols:_files' \
  '--format[the format of the profile]:format:(callgrind cachegrind pprof pprof-legacy pprof-symbolized oprofile opreport opreport-xml perf-data perf-script folded valgrind-log valgrind-xml massif dhat heaptrack text)' \
  '--symbols-format[the format of the symbols]:format:(ranges perf-map jitdump opagent v8-log gdb-objects elf)' \
  '--symbols-pattern[read a log through named groups]:pattern:' \
  '--companion[the Callgrind run that splits a Cachegrind file]:profile:_files' \
  '*--base[where an object was loaded]:OBJECT=ADDRESS:' \
  '--maps[a copy of /proc/PID/maps]:maps:_files' \
  '--reuse[what to do at reused addresses]:mode:(auto last first error)' \
  '--inlines[what to do with inlined callees]:mode:(auto functions none)' \
  '--merge-tiers[one row per source function]' \
  '--stable-names[names that stay the same from build to build]' \
  '--source-maps[names and lines of the original source]' \
  '*--path-map[where scripts and their maps are now]:FROM=TO:' \
  '*--rename[rename by your own rule]:pattern: :replacement: ' \
  '(-o --output --output-dir --in-place)'{-o,--output}'[where the profile goes]:output:_files' \
  '(-o --output --in-place)--output-dir[the directory for the outputs]:directory:_files -/' \
  '(-o --output --output-dir)--in-place[replace the input]' \
  '--to[convert to another format]:format:(cachegrind pprof)' \
  '--merge-parts[one Callgrind profile of all parts]' \
  '--emit-elf[where the stub or the machine code goes]:ELF file:_files' \
  '--report[write the summary as JSON]:report:_files' \
  '--min-coverage[exit with 3 if less gets a name]:percent:' \
  '--min-certain[exit with 3 if less is certain]:percent:' \
  '--dry-run[write no profile]' \
  '--strict[make warnings errors]' \
  '--top[how many functions to list]:count:' \
  '(-q --quiet)'{-q,--quiet}'[print only warnings and errors]' \
  '*:profile:_files'
