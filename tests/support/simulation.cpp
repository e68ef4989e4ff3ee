#include "support/simulation.h"

#include <fmt/format.h>

namespace jitfix::test {

Simulation::Simulation(unsigned seed) : random_(seed) {
  processes.push_back({kFirstProcess, {}, JitdumpBuilder({.process = kFirstProcess})});
  load(processes.front());
  for (int step = 0; step < 200; ++step) {
    now_ += 1 + random_() % 5'000'000;
    const std::size_t index = random_() % processes.size();
    const std::uint64_t action = random_() % 100;
    if (action < 10) {
      load(processes[index]);
    } else if (action < 14) {
      move(processes[index]);
    } else if (action < 16 && seed % 3 != 0) {
      fork(index);
    } else {
      run(processes[index]);
    }
  }
}

void Simulation::place(Process& process, const Code& code) {
  std::erase_if(process.live, [&](const Code& old) {
    return old.start < code.start + code.size && code.start < old.start + old.size;
  });
  process.live.push_back(code);
  process.map += fmt::format("{:x} {:x} {}\n", code.start, code.size, code.name);
  process.record_ends.push_back(process.dump.bytes.size());
}

void Simulation::load(Process& process) {
  const Code code{kCache + random_() % 24 * 16, 16 + random_() % 48,
                  fmt::format("f{}", functions_++)};
  process.dump.load(now_, code.start, code.size, code.name);
  place(process, code);
}

/// The newest code is always the process's own, and so in its dump.
void Simulation::move(Process& process) {
  Code code = process.live.back();
  process.live.pop_back();
  const std::uint64_t from = std::exchange(code.start, kCache + random_() % 24 * 16);
  process.dump.move(now_, from, code.start, code.size);
  place(process, code);
}

void Simulation::fork(std::size_t parent) {
  const auto child = static_cast<std::uint32_t>(kFirstProcess + processes.size());
  forks.push_back({processes[parent].id, child, now_});
  processes.push_back({child, processes[parent].live, JitdumpBuilder({.process = child})});
  now_ += 1000;
  load(processes.back());
}

void Simulation::run(const Process& process) {
  const Code& code = process.live[random_() % process.live.size()];
  const std::uint64_t entry =
      code.start + (random_() % 2 == 0 ? 0 : random_() % code.size / 16 * 16);
  samples[code.name].push_back({process.id, now_, entry, code.start + random_() % code.size});
}

}  // namespace jitfix::test
