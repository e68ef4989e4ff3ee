# Bash completion for jitfix. Options and formats are taken from its help.
_jitfix() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --format) choices=$("$1" --help | sed -n '/^Formats:/,/^$/p' | sed 's/^Formats://') ;;
    --symbols-format) choices='ranges perf-map jitdump opagent v8-log gdb-objects elf' ;;
    --reuse) choices='auto last first error' ;;
    --inlines) choices='auto functions none' ;;
    --to) choices='cachegrind pprof' ;;
    *)
      [[ $word == -* ]] || return 0
      local command=()
      [[ ${COMP_WORDS[1]} =~ ^(diff|record)$ ]] && command=("${COMP_WORDS[1]}")
      choices=$("$1" "${command[@]}" --help | grep '^  -' | cut -d ' ' -f 3 | tr ',' ' ')
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _jitfix jitfix
