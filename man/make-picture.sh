#!/usr/bin/env bash
# Makes the README's picture: one perf recording as flame graphs, before and after jitfix.
# Needs jitfix, perf, Node and flamegraph.pl (Debian's libdevel-nytprof-perl has it).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH=$PATH:/usr/share/perl5/Devel/NYTProf
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Prints folded stacks, without the frames in which Node starts.
fold() {
  perf script -i "$1" -F ip,sym | awk -v RS= -F '\n' '{
    stack = ""
    for (i = 1; i <= NF && $i !~ /JSEntryTrampoline/; i++) {
      sub(/^[ \t]*[0-9a-f]+ /, "", $i)
      stack = ";" $i stack
    }
    if (i <= NF) print "node" stack, 1
  }'
}

# Draws a graph without its scripts and tooltips, which a README cannot use.
draw() {
  fold "$1" | flamegraph.pl --title "$2" --width "$3" --fontsize 11 --minwidth 12 --hash --inverted |
    perl -0pe 's/^.*?(?=<svg)|<script.*?<\/script>|<title>.*?<\/title>|<!--.*?-->| on\w+="[^"]*"|>\KSearch//gs'
}

cp -r "$here/../testdata/cases/source-maps" app
jitfix record -q --tool perf --stable-names --source-maps -- \
  node --no-turbo-inlining app/tsc/main.js 40000 >/dev/null
before=$(draw raw.recorded.perf.data/perf.data 'Before' 300)
after=$(draw recorded.perf.data 'After jitfix' 580)
height=$(grep -om1 'height="[0-9]*"' <<<"$after")
cat >"$here/before-after.svg" <<END
<svg xmlns="http://www.w3.org/2000/svg" width="890" $height>
$before
<g transform="translate(310)">$after</g>
</svg>
END
