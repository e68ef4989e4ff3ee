/* For LLVM's lli. Nearly all instructions are those of hot_loop, on the line that says so. */
__attribute__((noinline)) static unsigned cold_loop(unsigned turns) {
  unsigned sum = 1;
  for (unsigned turn = 0; turn < turns; ++turn) sum = sum * 3 + turn;
  return sum;
}

__attribute__((noinline)) unsigned hot_loop(unsigned turns, unsigned state) {
  while (turns-- > 0) {
    state = (state ^ (state << 13) ^ (state >> 7)) * 31 + (state >> 3); /* the hot line */
  }
  return state;
}

int main(int argc, char** argv) {
  (void)argv;
  return hot_loop(3000000 * (unsigned)argc, cold_loop(1000 * (unsigned)argc)) == 1;
}
