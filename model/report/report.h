#pragma once

#include "model/profile/profile.h"

namespace gapline {

enum class Markup : uint8_t {
    Terminal, ///< For 80 columns.
    Markdown, ///< For a bug report.
    Html,     ///< For a part of the HTML report, where a long list is always cut.
};

/// "1.83 s, 100,056 calls, 20,002 commands, 1 thread".
std::string describeSize(const Trace& trace);
/// "saves about 48 ms (46%)", "takes 3 ms", or nothing.
std::string describeGain(const Finding& finding);
/// The same in two pieces: "saves about 30 ms", and "56% of the loop, 41% of the run". Either can be empty.
struct GainText {
    std::string amount;
    std::string share;
    std::string mainShare; ///< One figure of those: "56% of the loop".
};
GainText gainTextOf(const Finding& finding);
/// "lu.c:212, lu.c:230".
std::string describeSites(const Finding& finding);

std::string describeOverhead(const Profile& profile);

/// The run's parts, the verdict and the top findings come first. Unless `isFull`, long lists are cut to their largest
/// entries. With an excerpt, the verdict, the findings and the tables are its own.
std::string textReport(const Profile& profile, Markup markup = Markup::Terminal, bool isFull = false,
                       const Analysis* excerpt = nullptr);

/// For scripts, with nothing cut. docs/command-line.md lists the fields.
std::string jsonReport(const Profile& profile, const Analysis* excerpt = nullptr);

} // namespace gapline
