#pragma once

#include "views/kernel/kernel_bench.h"

#include <QTabWidget>

namespace gapline {

class BarList;
class PassageView;
class RooflineChart;

/// The kernel against the device: its roofline, what limits it, and its time by work-group size.
class DevicePane : public QTabWidget {
    Q_OBJECT

public:
    explicit DevicePane(KernelBench& bench);

private:
    void changeEvent(QEvent* event) override;
    void refreshRoofline();
    void refreshTuning();

    KernelBench& m_bench;
    RooflineChart* m_chart;
    QLabel* m_caption;
    PassageView* m_limit;
    BarList* m_sizes;
    std::shared_ptr<const Tuning> m_shown;
};

} // namespace gapline
