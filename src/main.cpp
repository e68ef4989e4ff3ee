#include "cli/run.h"

int main(int argc, char** argv) { return jitfix::cli::run(argc, argv); }
