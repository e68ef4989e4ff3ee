#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace jitfix::simulation {

inline constexpr std::uint64_t kCache = 0x7f0050000000;
inline constexpr std::uint64_t kCellBytes = 16;
inline constexpr std::size_t kCells = 12;
/// Above the highest id that Linux gives, so that no file of a real process can match.
inline constexpr std::uint32_t kFirstProcess = 5'000'000;
inline constexpr std::uint64_t kStart = 1000'000'000'000;

/// What the simulated JIT does besides loading new functions over old ones.
struct Habits {
  bool recompiles = false;  ///< A name comes again, with another file, lines and callees.
  bool moves = false;
  bool unloads = false;
  bool forks = false;
  bool execs = false;
  bool reuses_ids = false;
  bool has_threads = false;  ///< They may outlive the main thread.
  bool logs_late = false;
  bool has_silent_children = false;  ///< They write no symbols.
  bool runs_unlisted_code = false;   ///< Where no code has been since the exec.
  bool runs_in_vacated_cells = false;

  std::string spelled() const;
};

struct SourceFrame {
  std::string function;
  std::string file;
  unsigned line = 0;
};

/// Outermost first. Empty for unlisted code.
using Frames = std::vector<SourceFrame>;

/// One compilation. It has a stack of frames for each of its cells.
struct Compilation {
  const std::string& name() const { return cells.front().front().function; }
  std::uint64_t size() const { return cells.size() * kCellBytes; }

  std::vector<Frames> cells;
};

struct Hit {
  std::uint64_t address = 0;  ///< Of the instruction, also in a caller.
  std::uint64_t entry = 0;
  Frames truth;
};

/// One address space: what a process id stands for from a fork or an exec to the next.
struct Life {
  std::uint32_t process = 0;
  std::optional<std::size_t> parent;  ///< Nothing after an exec.
  std::uint32_t mapped_by = 0;        ///< The process that made the code cache.
  bool is_silent = false;
  bool has_ended = false;
};

struct Event {
  enum class Kind { kExec, kFork, kThread, kExit, kLoad, kMove, kUnload, kSample };

  Kind kind = Kind::kSample;
  std::uint64_t time = 0;
  std::size_t life = 0;
  std::uint32_t thread = 0;
  std::shared_ptr<const Compilation> code = nullptr;
  std::uint64_t start = 0;
  std::uint64_t moved_from = 0;
  std::uint64_t logged_at = 0;
  std::vector<Hit> stack = {};  ///< Innermost first.
};

/// A run of a JIT in a tiny code cache, with the truth about every sample.
class World {
 public:
  World(unsigned seed, const Habits& its_habits, int steps);

  std::uint32_t process_of(const Event& event) const { return lives[event.life].process; }

  Habits habits;
  std::deque<Life> lives;
  std::vector<Event> events;  ///< In the order of time.

 private:
  enum class Cell : std::uint8_t { kNeverUsed, kVacated, kUsed };

  struct Placed {
    std::size_t cell = 0;
    std::shared_ptr<const Compilation> code;
  };

  struct Memory {
    std::vector<Placed> live;
    std::array<Cell, kCells> cells = {};
    std::vector<std::uint32_t> threads = {};
  };

  std::size_t below(std::size_t limit) { return random_() % limit; }
  void step();
  Event& add(Event::Kind kind, std::size_t life);

  void begin(const Life& life, Memory memory);
  void fork(std::size_t parent);
  void exec(std::size_t life);
  void add_thread(std::size_t life);

  std::shared_ptr<const Compilation> compile();
  Event& place(Event::Kind kind, std::size_t life, const std::shared_ptr<const Compilation>& code);
  Placed vacate(std::size_t life);
  void unload(std::size_t life);
  void move(std::size_t life);

  Hit hit_in(const Placed& placed);
  void run(std::size_t life);
  void run_unlisted(std::size_t life);

  std::mt19937_64 random_;
  std::deque<Memory> memories_;  ///< By life.
  std::uint64_t now_ = kStart;
  std::uint64_t last_logged_ = 0;
  std::uint32_t next_id_ = kFirstProcess;
  unsigned functions_ = 0;
};

}  // namespace jitfix::simulation
