#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>

namespace jitfix {

/// Makes the value of each key once, however many threads ask for it. They all get its exception.
template <typename Key, typename Value>
class OnceMap {
 public:
  const Value& get(const Key& key, std::function<Value()> make) {
    std::unique_lock lock(mutex_);
    std::shared_future<Value>& entry = values_[key];
    if (!entry.valid()) entry = std::async(std::launch::deferred, std::move(make));
    const std::shared_future<Value> making = entry;
    lock.unlock();
    return making.get();
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::shared_future<Value>> values_;
};

}  // namespace jitfix
