#include "support/workload.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <set>

namespace jitfix::test {

Workload::Workload(unsigned seed, bool all) : lists_all(all), symbols(40), stacks(300) {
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

std::optional<Workload::Symbol> Workload::symbol_at(std::uint64_t address) const {
  std::optional<Symbol> newest;
  std::vector<std::string> names;
  std::uint64_t last_edge = 0;
  for (auto symbol = symbols.rbegin(); symbol != symbols.rend(); ++symbol) {
    if (symbol->start <= address) {
      last_edge = std::max(last_edge, symbol->end <= address ? symbol->end : symbol->start);
    }
    if (address < symbol->start || symbol->end <= address) continue;
    if (!newest) newest = *symbol;
    if (std::ranges::count(names, symbol->name) == 0) names.push_back(symbol->name);
  }
  if (!lists_all || names.size() < 2) return newest;
  const std::string more = names.size() > 3 ? fmt::format(" | +{} more", names.size() - 3) : "";
  names.resize(std::min<std::size_t>(names.size(), 3));
  return Symbol{last_edge, 0, fmt::format("{}{}", fmt::join(names, " | "), more)};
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
    if (const auto symbol = symbol_at(kCache + offset)) costs[symbol->name] += count;
  }
  return costs;
}

Costs Workload::cumulative() const {
  Costs costs;
  for (const Stack& stack : stacks) {
    std::set<std::string> names;
    for (const std::uint64_t address : stack.instructions) {
      if (const auto symbol = symbol_at(address)) names.insert(symbol->name);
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
