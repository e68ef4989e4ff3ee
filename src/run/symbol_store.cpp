#include "run/symbol_store.h"

#include <algorithm>

namespace jitfix {

SharedSymbols SymbolStore::get(const std::vector<symbols::SymbolSource>& sources, bool wants_code) {
  // A pipe can be read only once, so it is read in the way that serves every format. The files that
  // the user names are then one entry, which is never freed.
  wants_code =
      wants_code || std::ranges::any_of(sources, is_stream_path, &symbols::SymbolSource::path);
  constexpr std::size_t kMostKept = 4;
  const auto load = [this, sources, wants_code] {
    symbols::LoadOptions options = options_;
    options.keep_code = options.keep_code || wants_code;
    return std::make_shared<const symbols::LoadedSymbols>(symbols::load(sources, options));
  };
  std::unique_lock lock(mutex_);
  const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.sources == sources && entry.wants_code == wants_code;
  });
  const std::shared_future<SharedSymbols> loading =
      known != entries_.end() ? known->symbols : std::async(std::launch::deferred, load).share();
  if (known == entries_.end()) entries_.push_back({sources, wants_code, loading});
  if (entries_.size() > kMostKept) entries_.pop_front();
  lock.unlock();
  return loading.get();
}

}  // namespace jitfix
