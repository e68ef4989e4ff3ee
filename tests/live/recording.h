#pragma once

#include "support/case.h"

namespace jitfix::test {

/// A test of `jitfix record`, in a copy of the sample programs.
class Record : public Case {
 protected:
  Record() { output_of("cp " + quote(project_file("tests/live/programs")) + "/* ."); }

  nlohmann::json record(const std::string& command, const std::string& options = "") const {
    EXPECT_THAT(jitfix("record -o out --top 1000 --report report " + options + " -- " + command),
                succeeds());
    return nlohmann::json::parse(read("report"))["profiles"][0];
  }

  static std::uint64_t cost_of(const nlohmann::json& report, const std::string& part_of_name) {
    std::uint64_t sum = 0;
    for (const auto& [name, cost] : hottest(report)) sum += contains(name, part_of_name) ? cost : 0;
    return sum;
  }
};

}  // namespace jitfix::test
