#pragma once

#include <string_view>

#include "format.h"

/// What opreport's text and XML have in common.
namespace jitfix::oprofile {

/// The error for a report that has no addresses. `options` are those that would give it some.
Error report_lacks_addresses(std::string_view file, std::string_view options);

/// Says that opreport leaves out samples booked to this loader, if it is one with a hole.
void mention_root_option(std::string_view loader, Diagnostics& diagnostics);

/// Finds the processes in the labels of anonymous mappings.
Recording recording_in_report(Input& input);

template <Rewritten (*rewrite)(const Job&)>
Survey survey_report(Profile& profile, const SurveyOptions& /*options*/) {
  return {rewrite, recording_in_report(profile.input())};
}

}  // namespace jitfix::oprofile
