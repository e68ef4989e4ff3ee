#include "simulation/world.h"

#include <fmt/format.h>

#include <algorithm>

namespace jitfix::simulation {
namespace {

using Kind = Event::Kind;

constexpr std::uint64_t kMillisecond = 1'000'000;

}  // namespace

std::string Habits::spelled() const {
  std::string text;
  for (const auto& [has, name] : {std::pair{recompiles, " recompiles"},
                                  {moves, " moves"},
                                  {unloads, " unloads"},
                                  {forks, " forks"},
                                  {execs, " execs"},
                                  {reuses_ids, " reuses-ids"},
                                  {has_threads, " threads"},
                                  {logs_late, " logs-late"},
                                  {has_silent_children, " silent-children"},
                                  {runs_unlisted_code, " unlisted"},
                                  {runs_in_vacated_cells, " vacated"}}) {
    if (has) text += name;
  }
  return text;
}

World::World(unsigned seed, const Habits& its_habits, int steps)
    : habits(its_habits), random_(seed) {
  const std::uint32_t first = next_id_++;
  begin({first, std::nullopt, first}, {});
  while (steps-- > 0) step();
}

void World::step() {
  std::size_t life = 0;
  do {
    life = below(lives.size());
  } while (lives[life].has_ended);
  const std::size_t action = below(100);
  const bool has_spare_code = memories_[life].live.size() > 1;
  if (action < 18) {
    place(Kind::kLoad, life, compile());
  } else if (action < 26 && habits.moves) {
    move(life);
  } else if (action >= 26 && action < 32 && habits.unloads && has_spare_code) {
    unload(life);
  } else if (action >= 32 && action < 40 && habits.forks) {
    fork(life);
  } else if (action >= 40 && action < 44 && habits.execs) {
    exec(life);
  } else if (action >= 44 && action < 48 && habits.has_threads) {
    add_thread(life);
  } else if (action >= 48 && action < 62) {
    run_unlisted(life);
  } else {
    run(life);
  }
}

/// Events are over a millisecond apart, so only a JIT that logs late has samples that an unlogged
/// load could explain.
Event& World::add(Kind kind, std::size_t life) {
  now_ += 2 * kMillisecond + below((habits.logs_late ? 300 : 20) * kMillisecond);
  const std::vector<std::uint32_t>& threads = memories_[life].threads;
  Event& event = events.emplace_back(Event{kind, now_, life, threads[below(threads.size())]});
  const std::uint64_t delay = habits.logs_late ? below(400 * kMillisecond) : 0;
  event.logged_at = last_logged_ = std::max(last_logged_ + 1, now_ + delay);
  return event;
}

void World::begin(const Life& life, Memory memory) {
  memory.threads = {life.process};
  lives.push_back(life);
  memories_.push_back(std::move(memory));
  const std::size_t index = lives.size() - 1;
  add(life.parent ? Kind::kFork : Kind::kExec, index);
  if (life.parent && below(2) == 0) run(index);
  place(Kind::kLoad, index, compile());
  add(Kind::kSample, index).stack = {hit_in(memories_[index].live.back())};
}

void World::fork(std::size_t parent) {
  std::uint32_t child = next_id_++;
  const std::size_t victim = below(lives.size());
  if (habits.reuses_ids && victim != parent && !lives[victim].has_ended) {
    for (const std::uint32_t thread : memories_[victim].threads) {
      add(Kind::kExit, victim).thread = thread;
    }
    lives[victim].has_ended = true;
    child = lives[victim].process;
  }
  begin({child, parent, lives[parent].mapped_by, habits.has_silent_children && below(3) == 0},
        memories_[parent]);
}

void World::exec(std::size_t life) {
  lives[life].has_ended = true;
  const std::uint32_t process = lives[life].process;
  begin({process, std::nullopt, process, habits.has_silent_children && below(3) == 0}, {});
}

void World::add_thread(std::size_t life) {
  std::vector<std::uint32_t>& threads = memories_[life].threads;
  threads.push_back(next_id_++);
  add(Kind::kThread, life).thread = threads.back();
  if (below(2) != 0) return;
  add(Kind::kExit, life).thread = threads.front();
  threads.erase(threads.begin());
}

std::shared_ptr<const Compilation> World::compile() {
  const std::size_t number = habits.recompiles ? below(3) : functions_++;
  const SourceFrame own{fmt::format("f{}", number), fmt::format("/src/{}.js", "abc"[below(3)])};
  Compilation code;
  code.cells.resize(1 + below(3));
  for (Frames& frames : code.cells) {
    frames = {own};
    if (below(5) == 0) continue;
    frames.back().line = static_cast<unsigned>(1 + below(4));
    while (below(3) == 0) {
      frames.push_back(
          {fmt::format("g{}", below(3)), "/src/lib.js", static_cast<unsigned>(1 + below(4))});
    }
  }
  return std::make_shared<const Compilation>(std::move(code));
}

Event& World::place(Kind kind, std::size_t life, const std::shared_ptr<const Compilation>& code) {
  Memory& memory = memories_[life];
  const std::size_t size = code->cells.size();
  const std::size_t cell = below(kCells - size + 1);
  std::erase_if(memory.live, [&](const Placed& old) {
    return old.cell < cell + size && cell < old.cell + old.code->cells.size();
  });
  memory.live.push_back({cell, code});
  std::fill_n(memory.cells.begin() + cell, size, Cell::kUsed);
  Event& event = add(kind, life);
  event.code = code;
  event.start = kCache + cell * kCellBytes;
  return event;
}

World::Placed World::vacate(std::size_t life) {
  Memory& memory = memories_[life];
  std::swap(memory.live[below(memory.live.size())], memory.live.back());
  Placed placed = std::move(memory.live.back());
  memory.live.pop_back();
  std::fill_n(memory.cells.begin() + placed.cell, placed.code->cells.size(), Cell::kVacated);
  return placed;
}

void World::unload(std::size_t life) {
  const Placed placed = vacate(life);
  add(Kind::kUnload, life).start = kCache + placed.cell * kCellBytes;
}

void World::move(std::size_t life) {
  const Placed placed = vacate(life);
  place(Kind::kMove, life, placed.code).moved_from = kCache + placed.cell * kCellBytes;
}

Hit World::hit_in(const Placed& placed) {
  const std::uint64_t start = kCache + placed.cell * kCellBytes;
  const std::uint64_t offset = below(placed.code->size());
  return {start + offset, start + (below(2) == 0 ? 0 : offset / kCellBytes * kCellBytes),
          placed.code->cells[offset / kCellBytes]};
}

void World::run(std::size_t life) {
  const std::vector<Placed>& live = memories_[life].live;
  std::vector<Hit> stack(1 + below(3));
  for (Hit& hit : stack) hit = hit_in(live[below(live.size())]);
  add(Kind::kSample, life).stack = std::move(stack);
}

/// Never in what is left of overwritten code, where no symbol file could give it away.
void World::run_unlisted(std::size_t life) {
  const std::size_t cell = below(kCells);
  const Cell state = memories_[life].cells.at(cell);
  const bool may_run = state == Cell::kNeverUsed
                           ? habits.runs_unlisted_code
                           : state == Cell::kVacated && habits.runs_in_vacated_cells;
  if (!may_run) return run(life);
  const std::uint64_t start = kCache + cell * kCellBytes;
  add(Kind::kSample, life).stack = {{start + below(kCellBytes), start, {}}};
}

}  // namespace jitfix::simulation
