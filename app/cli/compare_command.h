#pragma once

#include "collector/record/run/run.h"
#include "model/report/report.h"

namespace gapline {

inline constexpr int kGateFailed = 3;

struct CompareRequest {
    std::string before;
    std::string after;
    std::optional<double> failOverPercent;
    bool failsOnCounts = false;
    bool asJson = false;
    bool asMarkdown = false;
    bool isFull = false;
    bool hasCommands = false; ///< In place of traces.
    std::vector<std::string> ownCode;
    RepeatOptions repeat;

    Markup markup() const { return asMarkdown ? Markup::Markdown : Markup::Terminal; }
};

int compareCommands(const CompareRequest& request);

} // namespace gapline
