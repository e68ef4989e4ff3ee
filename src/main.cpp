#include "cli/run.h"

int main(int argc, char** argv) { return static_cast<int>(jitfix::cli::run(argc, argv)); }
