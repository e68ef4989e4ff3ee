#include "diff/stored_costs.h"

#include <cmath>

#include "io/input.h"
#include "support/error.h"
#include "support/text.h"

namespace jitfix::diff {
namespace {

using Json = nlohmann::ordered_json;

Json with_amount(Json object, const Amount& amount) {
  object["cost"] = amount.cost;
  if (amount.variance > 0) object["error"] = std::round(std::sqrt(amount.variance) * 100) / 100;
  return object;
}

Error no_report(std::string_view file) {
  return Error(
      "{}: is no report of jitfix, or is damaged; "
      "diff compares two files that 'jitfix --report FILE' has written",
      file);
}

Amount amount_in(const Json& object, std::string_view file) {
  if (!object.at("cost").is_number_unsigned()) throw no_report(file);
  return {object.at("cost").get<Cost>(), std::pow(object.value("error", 0.0), 2)};
}

OwnCosts costs_of(const Json& profile, std::string_view file) {
  if (profile.at("status") == "failed") {
    throw Error(
        "{}: the profile {} has failed ({}), so its cost is unknown; "
        "mend that, and run jitfix again",
        file, profile.at("input").get<std::string>(), profile.at("error").get<std::string>());
  }
  if (!profile.contains("costs")) {
    throw Error(
        "{}: has no costs to compare, since a jitfix before 1.4.0 wrote it; "
        "make the report again from the raw profile",
        file);
  }
  const Json& stored = profile.at("costs");
  OwnCosts costs{printable(stored.at("unit").get<std::string>()),
                 amount_in(stored.at("total"), file), amount_in(stored.at("anonymous"), file),
                 amount_in(stored.at("unnamed"), file), amount_in(stored.at("shared"), file)};
  for (const Json& row : stored.at("functions")) {
    costs.functions[printable(row.at("name").get<std::string>())] += amount_in(row, file);
  }
  return costs;
}

OwnCosts sum_of_profiles(const Json& report, std::string_view file) {
  if (!report.contains("jitfix") || !report.contains("profiles")) throw no_report(file);
  if (report.contains("error") || report.at("profiles").empty()) {
    throw Error("{}: is the report of a run that failed; mend that, and record again", file);
  }
  if (const int status = report.value("command_status", 0); status != 0) {
    throw Error(
        "{}: the recorded command failed with status {}, so it may not have done all its work; "
        "mend that, and record again",
        file, status);
  }
  std::optional<OwnCosts> sum;
  for (const Json& profile : report.at("profiles")) {
    const OwnCosts costs = costs_of(profile, file);
    // A process that ended before its first sample has no unit worth the name.
    if (!sum || sum->total.cost == 0) sum = OwnCosts{costs.unit};
    if (costs.unit != sum->unit && costs.total.cost != 0) {
      throw Error("{}: has profiles in {} and in {}; make a report for each kind of profile", file,
                  sum->unit, costs.unit);
    }
    *sum += costs;
  }
  return *sum;
}

}  // namespace

Json to_json(const OwnCosts& costs) {
  Json functions = Json::array();
  for (const auto& [name, amount] : costs.functions) {
    functions.push_back(with_amount({{"name", printable(name)}}, amount));
  }
  return {{"unit", printable(costs.unit)},
          {"total", with_amount({}, costs.total)},
          {"anonymous", with_amount({}, costs.anonymous)},
          {"unnamed", with_amount({}, costs.unnamed)},
          {"shared", with_amount({}, costs.shared)},
          {"functions", std::move(functions)}};
}

OwnCosts costs_in_report(const fs::path& path) {
  Input input(path);
  try {
    return sum_of_profiles(Json::parse(input.read_all()), input.name());
  } catch (const Json::exception&) {
    throw no_report(input.name());
  }
}

}  // namespace jitfix::diff
