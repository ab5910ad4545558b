#pragma once

// The figures of the window's first screen, for a whole run or an excerpt of it.

#include "model/query/event_set.h"

namespace gapline {

/// A verdict, for reading at a glance.
struct Headline {
    Verdict::Bound bound = Verdict::Unknown;
    std::string title;  ///< "Bound by the host".
    std::string text;   ///< The rest of the verdict.
    std::string caveat; ///< Why the verdict is not the whole answer, if it is not.
    std::string scope;  ///< What the verdict of a whole run covers.
    NextStep step;      ///< A recording that would give a better answer.
};
Headline headlineOf(const Profile& profile, const Analysis* excerpt);

struct Overview {
    Overview(const Profile& profile, const Analysis* excerpt, const Job& job);

    struct Bar {
        std::string name;
        int64_t ns = 0;
        size_t key = 0; ///< The resource, the part or the cause. For work, whether it is a kernel.
        std::string meaning;
        EventFinder events;
        bool isUntimed = false; ///< It then has no key.
    };
    struct List {
        std::vector<Bar> bars;
        int64_t wholeNs = 0;    ///< What their bars are drawn against.
        bool isUntraced = true; ///< Only then are they given as percentages, so that all of those have one base.
    };

    List gains;  ///< If each resource were free, the largest first. None if too few commands have times.
    List path;   ///< What the critical path is made of.
    List parts;  ///< Always of the whole run, in order.
    List causes; ///< Of the devices' idle time, the largest first.
    List work;   ///< Kernels and transfers, the largest first.
};

} // namespace gapline
