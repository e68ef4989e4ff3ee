#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbolize/query.h"

namespace jitfix::text {

struct LooseAddress {
  Address value = 0;
  std::string_view word;  ///< A view into the line.
};

/// The words of `line` that may be addresses: `0x` and digits, or enough bare digits.
std::vector<LooseAddress> loose_addresses_in(std::string_view line);

/// Whether `line` gives the address one of the answer's names already.
bool has_name_beside(const LooseAddress& address, const Answer& answer, std::string_view line);

/// ` <name+0x4 at file:line>`
std::string remark_on(Address address, const Answer& answer);

}  // namespace jitfix::text
