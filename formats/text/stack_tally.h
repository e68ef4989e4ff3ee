#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "symbolize/coverage.h"

namespace jitfix::text {

/// Books each stack to its innermost frame of run-time code, once the stack's count is known. The
/// answers may come from one Resolver after another.
class StackTally {
 public:
  StackTally() { coverage_.set_unit("stacks"); }

  void add_frame(Verdict verdict, Address address) {
    if (innermost_) return verdict ? coverage_.add_mention() : void();
    verdict.function = lasting(verdict.function);
    verdict.inlined = lasting(verdict.inlined);
    innermost_.emplace(verdict, address);
  }

  void end_stack(Cost count = 1) {
    if (innermost_) coverage_.add(innermost_->first, innermost_->second, count);
    innermost_.reset();
  }

  Coverage finish() {
    end_stack();
    return std::move(coverage_);
  }

 private:
  const Function* lasting(const Function* function) {
    if (function == nullptr) return nullptr;
    const auto [entry, is_new] = functions_.try_emplace(function->name);
    if (is_new) entry->second.index = static_cast<std::uint32_t>(functions_.size() - 1);
    if (is_new) entry->second.name = function->name;
    return &entry->second;
  }

  Coverage coverage_;
  std::optional<std::pair<Verdict, Address>> innermost_;
  std::map<std::string, Function> functions_;
};

}  // namespace jitfix::text
