#include "callgrind/auditor.h"

#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "io/input.h"

namespace jitfix::callgrind {

void Auditor::add(std::string_view text, std::span<const Wide> self_costs, const Layout& layout) {
  // A torn last line has no newline. It counted for nothing in the input either.
  filling_.text += text.substr(0, text.rfind('\n') + 1);
  filling_.columns = layout.columns;
  filling_.expected.resize(layout.events.size());
  for (std::size_t event = 0; event < self_costs.size(); ++event) {
    filling_.expected[event] += self_costs[event];
  }
  if (filling_.text.size() > limits::kMiB) hand_over();
}

void Auditor::finish() {
  if (!filling_.expected.empty()) hand_over();
  if (checked_.valid()) checked_.get();
}

void Auditor::hand_over() {
  if (checked_.valid()) checked_.get();
  std::swap(filling_, checking_);
  filling_.text.clear();
  filling_.expected.clear();
  checked_ = std::async([this] { check(); });
}

void Auditor::check() {
  const std::size_t size = checking_.text.size();
  checking_.text.append(Input::kPadding, '\n');
  Sums found(checking_.expected.size());
  Position position{};
  for (std::string_view rest(checking_.text.data(), size); !rest.empty();) {
    if (starts_cost_line(rest.front())) {
      const char* end = scanner_.scan(rest, checking_.columns, position, found).end;
      rest.remove_prefix(offset_in(rest, end));
    }
    if (take_line(rest).starts_with("calls=")) take_line(rest);
  }
  if (found != checking_.expected) {
    throw Error("{}", kTotalChanged);
  }
}

}  // namespace jitfix::callgrind
