#pragma once

// The parts of the HTML report. Each is empty if the trace has nothing for it.

#include "model/analysis/host_functions.h"
#include "model/html/html.h"
#include "model/store/host_lines.h"
#include "model/timeline/look.h"
#include "model/timeline/timeline.h"

namespace gapline {

/// What a report is of.
struct Subject {
    const Timeline& timeline;
    const Analysis* excerpt = nullptr;
    KeptFiles files;
    std::optional<HostSummary> host;

    const Profile& profile() const { return timeline.profile(); }
    const Trace& trace() const { return timeline.trace(); }
    const Analysis& shown() const { return profile().shown(excerpt); }
};

Html verdictSection(const Subject& subject);
Html overviewSection(const Subject& subject, const Job& job);
Html findingsSection(const Subject& subject);
Html proofSection(const Subject& subject);
Html kernelSection(const Subject& subject);
Html sourceSection(const Subject& subject);
Html notesSection(const Subject& subject);
Html machineSection(const Subject& subject);

struct RoundSection {
    std::string title;
    Html body;
};
RoundSection roundSection(const Subject& subject);

/// The few lines that the trace has kept around a site.
Html codeAround(const Subject& subject, const Site& site);

/// The site's own line. Empty unless the trace has kept it.
std::string_view keptLineAt(const Subject& subject, const Site& site);

/// The attributes that give an element this colour and pattern, and these classes too.
Html paintAttributes(uint32_t rgb, Hatch pattern, std::string_view classes, const Html& moreStyle = {});

/// One, two or five times a power of ten.
int64_t tickStepOf(int64_t lengthNs, int64_t mostTicks);
/// A label on an axis from zero to this length.
Html tickAt(int64_t ns, int64_t lengthNs);

/// "At 342 ms of the run, for 46.6 µs." The two ends of a short range would read the same.
std::string describeMoment(const Trace& trace, const TimeRange& range);

/// From 0 to 100.
double percentOf(int64_t part, int64_t whole);

extern const char kStyleSheet[];

} // namespace gapline
