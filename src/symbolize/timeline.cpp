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

bool Timeline::unload(Address start) { return take_live(start) != nullptr; }

bool Timeline::move(Address start, const Extent& to) {
  const Symbol* original = take_live(start);
  if (original == nullptr) return false;
  Symbol moved = *original;
  moved.extent = to;
  load(moved);
  return true;
}

void Timeline::move_before_next_time(Address start, Address to) {
  Symbol* original = take_live(start, false);
  if (original == nullptr) return;
  Symbol moved = *original;
  leaving_.push_back(original);
  moved.extent = extent_of(to, original->extent.last - start + 1);
  if (!moved.extent.empty()) load(moved);
}

Symbol* Timeline::take_live(Address start, bool ends_life) {
  for (; indexed_ < table_.size(); ++indexed_) live_[table_[indexed_].extent.first] = indexed_;
  const auto live = live_.extract(start);
  if (!live) return nullptr;
  Symbol& symbol = table_[live.mapped()];
  if (ends_life && now_ != 0) symbol.unloaded = now_;
  return &symbol;
}

}  // namespace jitfix
