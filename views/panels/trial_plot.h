#pragma once

#include "model/store/trials.h"
#include "views/style/look.h"

#include <QWidget>

namespace gapline {

/// A trial's timed runs as two rows of dots on one axis of time. The later row has the interval of the saving as a
/// band, and the predicted time as a dashed line.
class TrialPlot : public QWidget {
    Q_OBJECT

public:
    TrialPlot();

    /// One that `isLive` is still being timed, and is drawn without the colour of an outcome.
    void setTrial(const FixTrial& trial, bool isLive = false);
    const FixTrial& trial() const { return m_trial; }

    /// The centre of a pair's dot.
    QPointF dotOf(size_t pair, bool isAfter) const;
    /// The time that a run with the fix should take. Nothing without a prediction or without runs, or if the prediction
    /// exceeds all that they took, as when it comes from a run on a busy machine.
    std::optional<int64_t> predictedTimeNs() const;

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    bool event(QEvent* event) override;

private:
    QString titleOfRow(bool isAfter) const;
    QRectF rowRect(bool isAfter) const;
    double xOf(int64_t ns) const;
    void paintAxis(QPainter& painter) const;
    void paintEstimate(QPainter& painter, const QColor& colour) const;
    void paintPrediction(QPainter& painter) const;
    QString tooltipAt(const QPointF& point) const;

    FixTrial m_trial;
    bool m_isLive = false;
    int64_t m_leftNs = 0;
    int64_t m_rightNs = 1;
};

/// Of its outcome.
Tone toneOf(const FixTrial& trial);

/// "Timing. Saving after 7 pairs: 3.10 ms (1.20..5.00)".
QString describeLiveTrial(const FixTrial& trial);

} // namespace gapline
