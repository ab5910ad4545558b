#pragma once

#include "model/analysis/host_functions.h"
#include "model/timeline/sampled_times.h"
#include "views/style/text_pane.h"

namespace gapline {

/// Source text with a margin that shows each line's sampled time. Without times it has no margin.
class TimedPane : public TextPane {
public:
    TimedPane();

    /// By the position of each line in the text, from zero.
    void setTimes(std::map<int64_t, LineTime> times, const SampledTimes& sampled);
    const std::map<int64_t, LineTime>& times() const { return m_times; }

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void placeMargin();
    void paintMargin();

    QWidget* m_margin;
    SampledTimes m_sampled;
    std::map<int64_t, LineTime> m_times;
};

} // namespace gapline
