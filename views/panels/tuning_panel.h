#pragma once

#include "model/kernel/tuning.h"

#include <QWidget>

class QLabel;

namespace gapline {

class BarList;

/// What tuning a kernel has found: the advice, time by work-group size, and the kernel against the device's limits.
class TuningPanel : public QWidget {
    Q_OBJECT

public:
    TuningPanel();

    void setTuning(const Tuning& tuning);

private:
    void changeEvent(QEvent* event) override;
    void refresh();

    std::optional<Tuning> m_tuning;
    QLabel* m_text;
    BarList* m_sizes;
    BarList* m_uses;
};

} // namespace gapline
