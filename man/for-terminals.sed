# A terminal has no font for code, so code is shown in bold.
s/\\f(C|\(C[RB]|\[C[RB]?\])/\\fB/g
# A heading begins a paragraph already.
s/(\n\.S[HS][ \n][^\n]*\n)\.[LP]P\n/\1/g
