#include "support/workload.h"

#include <fmt/core.h>

#include <random>
#include <set>

namespace jitfix::test {

Workload::Workload(unsigned seed) : symbols(40), stacks(300) {
  std::mt19937_64 random(seed);
  for (Symbol& symbol : symbols) {
    symbol.start = kCache + random() % kCacheSize;
    symbol.end = symbol.start + 1 + random() % 128;
    symbol.name = fmt::format("f{}", random() % 25);
  }
  // Half the addresses lie at the edge of a symbol, where a mistake by one shows.
  const auto address = [&] {
    const Symbol& near = symbols[random() % symbols.size()];
    if (random() % 2 == 0) return kCache + random() % kCacheSize;
    return std::max(kCache, (random() % 2 == 0 ? near.start : near.end) - random() % 2);
  };
  for (Stack& stack : stacks) {
    stack.count = 1 + random() % 50;
    stack.instructions.resize(1 + random() % 6);
    std::ranges::generate(stack.instructions, address);
  }
}

const Workload::Symbol* Workload::symbol_at(std::uint64_t address) const {
  const Symbol* found = nullptr;
  for (const Symbol& symbol : symbols) {
    if (symbol.start <= address && address < symbol.end) found = &symbol;
  }
  return found;
}

std::string Workload::range_file() const {
  std::string text;
  for (const auto& [start, end, name] : symbols) {
    text += fmt::format("{:#x} {:#x} {}\n", start, end, name);
  }
  return text;
}

Costs Workload::flat() const {
  Costs costs;
  for (const auto& [offset, count] : leaves()) {
    if (const Symbol* symbol = symbol_at(kCache + offset)) costs[symbol->name] += count;
  }
  return costs;
}

Costs Workload::cumulative() const {
  Costs costs;
  for (const Stack& stack : stacks) {
    std::set<std::string> names;
    for (const std::uint64_t address : stack.instructions) {
      if (const Symbol* symbol = symbol_at(address)) names.insert(symbol->name);
    }
    for (const std::string& name : names) costs[name] += stack.count;
  }
  return costs;
}

std::map<std::uint64_t, std::uint64_t> Workload::leaves() const {
  std::map<std::uint64_t, std::uint64_t> counts;
  for (const Stack& stack : stacks) counts[stack.instructions.front() - kCache] += stack.count;
  return counts;
}

std::uint64_t Workload::total() const {
  std::uint64_t sum = 0;
  for (const Stack& stack : stacks) sum += stack.count;
  return sum;
}

}  // namespace jitfix::test
