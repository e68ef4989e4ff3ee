#include "symbolize/timeline.h"

namespace jitfix {

void Timeline::set_time(Nanoseconds time) {
  now_ = time;
  if (time == 0) return;
  for (Symbol* symbol : leaving_) symbol->unloaded = time;
  leaving_.clear();
}

void Timeline::load(Symbol symbol) {
  symbol.loaded = now_;
  symbol.unloaded = kForever;
  table_.add(symbol);
}

Symbol* Timeline::unload(const Start& start) {
  for (; indexed_ < table_.size(); ++indexed_) {
    live_[{table_[indexed_].process, table_[indexed_].extent.first}] = &table_[indexed_];
  }
  const auto live = live_.extract(start);
  if (live && now_ != 0) live.mapped()->unloaded = now_;
  return live ? live.mapped() : nullptr;
}

bool Timeline::move(const Start& start, const Extent& to) {
  const Symbol* original = unload(start);
  if (original == nullptr) return false;
  Symbol moved = *original;
  moved.extent = to;
  load(moved);
  return true;
}

void Timeline::move_before_next_time(const Start& start, Address to) {
  Symbol* original = unload(start);
  if (original == nullptr) return;
  Symbol moved = *original;
  moved.extent = extent_of(to, original->extent.last - start.address + 1);
  if (moved.extent.empty()) return;
  original->unloaded = kForever;
  load(moved);
  leaving_.push_back(original);
}

}  // namespace jitfix
