#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "support/jitdump_builder.h"

namespace jitfix::test {

/// A JIT that loads, moves and evicts code in a small cache, forks, and is entered anywhere.
class Simulation {
 public:
  static constexpr std::uint64_t kCache = 0x50000000;
  static constexpr std::uint32_t kFirstProcess = 100;

  struct Sample {
    std::uint32_t process = 0;
    std::uint64_t time = 0;
    std::uint64_t entry = 0;
    std::uint64_t address = 0;
  };
  struct Fork {
    std::uint32_t parent = 0;
    std::uint32_t child = 0;
    std::uint64_t time = 0;
  };
  struct Code {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::string name;
  };
  struct Process {
    std::uint32_t id = 0;
    std::vector<Code> live;
    JitdumpBuilder dump;
    std::string map = {};
    std::vector<std::size_t> record_ends = {};
  };

  explicit Simulation(unsigned seed);

  std::vector<Process> processes;
  std::vector<Fork> forks;
  std::map<std::string, std::vector<Sample>> samples;  ///< By the function that ran.

 private:
  void place(Process& process, const Code& code);
  void load(Process& process);
  void move(Process& process);
  void fork(std::size_t parent);
  void run(const Process& process);

  std::mt19937_64 random_;
  std::uint64_t now_ = 1000'000'000'000;
  int functions_ = 0;
};

}  // namespace jitfix::test
