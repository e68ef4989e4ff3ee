# Adjusts lowdown's output. Needs `sed -Ez`, so that a pattern can span lines.

# A terminal has no font for code, so code is shown in bold.
s/\\f(C|\(C[RB]|\[C[RB]?\])/\\fB/g
# A heading begins a paragraph already.
s/(\n\.S[HS][ \n][^\n]*\n)\.[LP]P\n/\1/g
# Options and examples must paste as they are: no hyphenation, and no typographic dashes or quotes.
s/\n\.TH [^\n]*\n/&.nr HY 0\n.nh\n.ad l\n.char - \\-\n.char ' \\(aq\n/
# Lowdown closes up a list by moving back a line, which fails at the end of a page.
s/\.if n \\\n\.sp -1\n\.if t \\\n\.sp -0\.25v\n//g
# An option or an exit status is a tag, with its text below.
s/\.IP "\\\(bu" 2\n(\\fB[-0-9][^:\n]*\\f[RP]): /.TP\n\1\n/g
s/\n\.EX\n/\n.RS 2\n.EX\n/g
s/\n\.EE\n/\n.EE\n.RE\n/g
s/\n\.TE\n(\.[LP]P\n)/\n.TE\n.sp\n\1/g
