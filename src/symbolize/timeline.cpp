#include "symbolize/timeline.h"

namespace jitfix {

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

Symbol* Timeline::take_live(Address start) {
  for (; indexed_ < table_.size(); ++indexed_) live_[table_[indexed_].extent.first] = indexed_;
  const auto live = live_.extract(start);
  if (!live) return nullptr;
  Symbol& symbol = table_[live.mapped()];
  if (now_ != 0) symbol.unloaded = now_;
  return &symbol;
}

}  // namespace jitfix
