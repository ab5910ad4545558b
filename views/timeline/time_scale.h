#pragma once

#include "model/timeline/slice_row.h"

namespace gapline {

/// Maps time to pixels and back. The left edge is subtracted before anything becomes floating point, so a nanosecond
/// stays exact however large the times are.
class TimeScale {
public:
    static constexpr double kMinNsPerPixel = 0.01;

    struct Tick {
        double x = 0;
        std::string label; ///< Empty for a minor tick.
    };

    struct Ruler {
        std::string base; ///< What the labels count from, if not the start of the trace.
        std::vector<Tick> ticks;
    };

    /// The whole trace. While nobody has zoomed, the view follows it.
    void setExtent(int64_t startNs, int64_t endNs);
    void setWidth(int pixels);

    void fit();
    /// With a margin on both sides.
    void show(int64_t startNs, int64_t endNs);
    /// From edge to edge, and it stays so when the width changes.
    void frame(const TimeRange& range);
    bool isFitted() const { return m_isFitted; }
    /// Whether it shows just this, and nobody has moved it since.
    bool frames(const TimeRange& range) const
    {
        return m_isFitted ? range.startNs <= m_startNs && range.endNs >= m_endNs : m_framed == range;
    }
    /// A factor above 1 zooms in. The time at `x` stays there.
    void zoom(double factor, double x);
    /// Positive moves the view to later times.
    void pan(double pixels);

    double xOf(int64_t ns) const { return (static_cast<double>(ns - m_leftNs) - m_fractionNs) / m_nsPerPixel; }
    int64_t nsAt(double x) const;
    double nsPerPixel() const { return m_nsPerPixel; }
    int width() const { return m_width; }
    TimeRange shownRange() const { return {nsAt(0), nsAt(m_width) + 1}; }

    bool operator==(const TimeScale&) const = default;

    /// With buckets of two to four pixels.
    VisibleRange visibleRange() const;
    Ruler ruler() const;

private:
    double fittedNsPerPixel() const;
    void place(const TimeRange& range, double marginShare);
    void moveLeft(double ns);

    int64_t m_startNs = 0;
    int64_t m_endNs = 1;
    int64_t m_leftNs = 0;
    double m_fractionNs = 0;
    double m_nsPerPixel = 1;
    int m_width = 1;
    bool m_isFitted = true;
    std::optional<TimeRange> m_framed;
};

} // namespace gapline
