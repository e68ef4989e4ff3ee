#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>

#include "support/sandbox.h"
#include "support/text.h"

namespace jitfix::test {

/// A test on a copy of a folder of testdata/cases.
class Case : public Sandbox {
 protected:
  void enter(const std::string& name) const {
    output_of("cp -r " + quote(testdata("cases") / name) + "/. .");
  }

  /// Rewrites one profile to `out`, and returns its part of the report.
  nlohmann::json fix(const std::string& arguments) const {
    EXPECT_THAT(jitfix(arguments + " -o out --top 1000 --report report"), succeeds()) << arguments;
    return nlohmann::json::parse(read("report"))["profiles"][0];
  }

  static Costs hottest(const nlohmann::json& report) {
    Costs costs;
    for (const auto& row : report["coverage"]["hottest"]) costs[row["name"]] = row["cost"];
    return costs;
  }

  /// The cost that is said not to be certain, although it has a name.
  static std::uint64_t declared(const nlohmann::json& report) {
    return report["coverage"]["shared"].get<std::uint64_t>() +
           report["coverage"]["inferred"].get<std::uint64_t>();
  }

  std::size_t count_in_output(const std::string& pattern) const {
    return std::stoul(sh("grep -aoE " + shell_word(pattern) + " out | wc -l").out);
  }
};

}  // namespace jitfix::test
