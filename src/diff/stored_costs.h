#pragma once

#include <nlohmann/json.hpp>

#include "io/file.h"
#include "symbolize/own_costs.h"

/// The key `costs` of a profile in the JSON report:
///
///     {"unit": "nanoseconds", "total": AMOUNT, "anonymous": AMOUNT, "unnamed": AMOUNT,
///      "shared": AMOUNT, "functions": [{"name": "JS:fib app.js", "cost": 9, "error": 3}]}
///
/// An amount has a `cost` and, if it was sampled, its standard `error`.
namespace jitfix::diff {

nlohmann::ordered_json to_json(const OwnCosts& costs);

/// The costs of all profiles in a report. An Error if one has failed, or their units differ.
OwnCosts costs_in_report(const fs::path& path);

}  // namespace jitfix::diff
