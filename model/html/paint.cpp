#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/html/sections.h"

namespace gapline {

Html paintAttributes(uint32_t rgb, Hatch pattern, std::string_view classes, const Html& moreStyle)
{
    constexpr std::array kClasses{"solid",        "tint",       "tint rising", "tint falling",
                                  "tint upright", "tint level", "tint crossed"};
    const double brightness = 0.3 * (rgb >> 16) + 0.59 * (rgb >> 8 & 0xFF) + 0.11 * (rgb & 0xFF);
    const bool needsWhiteText = pattern == Hatch::Solid && brightness < 128;
    return Html().add(R"(class="{} {}{}" style="--c:#{:06x};{}")", classes, kClasses[static_cast<size_t>(pattern)],
                      needsWhiteText ? " deep" : "", rgb, moreStyle);
}

int64_t tickStepOf(int64_t lengthNs, int64_t mostTicks)
{
    for (int64_t power = 1;; power *= 10) {
        for (const int64_t factor : {1, 2, 5}) {
            if (power * factor >= lengthNs / mostTicks)
                return power * factor;
        }
    }
}

Html tickAt(int64_t ns, int64_t lengthNs)
{
    return Html().add(R"(<span style="left:{:.4f}%">{}</span>)", percentOf(ns, lengthNs),
                      ns > 0 ? formatDuration(ns) : "0");
}

std::string describeMoment(const Trace& trace, const TimeRange& range)
{
    return fmt::format("At {} of the run, for {}.", formatDuration(range.startNs - trace.startNs),
                       formatDuration(range.lengthNs()));
}

double percentOf(int64_t part, int64_t whole)
{
    return 100 * std::clamp(ratio(part, whole), 0.0, 1.0);
}

} // namespace gapline
