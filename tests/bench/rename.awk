# The peer to beat: mawk -f rename.awk PERF_MAP CALLGRIND_FILE
# It gives a function the name that the map has for exactly its entry address, and splits nothing.
NR == FNR { start = $1; $1 = $2 = ""; names[start] = substr($0, 3); next }
/^c?fn=.* 0x/ {
  entry = $2
  sub(/^0x0*/, "", entry)
  if (entry in names) { print $1, names[entry]; next }
}
{ print }
