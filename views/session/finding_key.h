#pragma once

#include "model/findings/finding.h"

#include <span>

namespace gapline {

/// Finds a finding again after the list has been made anew, when its rank and the figures in its title may differ.
class FindingKey {
public:
    explicit FindingKey(const Finding& finding)
        : m_rule(finding.rule), m_place(finding.place().place), m_title(finding.title)
    {
    }

    std::optional<size_t> findIn(std::span<const Finding> findings) const
    {
        std::optional<size_t> found;
        for (size_t i = 0; i < findings.size(); ++i) {
            if (findings[i].rule != m_rule || findings[i].place().place != m_place)
                continue;
            // One line can launch several kernels.
            if (!found || findings[i].title == m_title)
                found = i;
        }
        return found;
    }

private:
    std::string m_rule;
    std::string m_place;
    std::string m_title;
};

} // namespace gapline
