#include "views/session/progress_strip.h"

#include "views/session/latest_job.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

namespace gapline {

ProgressStrip::ProgressStrip()
{
    constexpr int kPollMs = 125;
    constexpr int kPatienceMs = 200;
    auto* stage = new QLabel;
    auto* bar = new QProgressBar;
    bar->setTextVisible(false);
    bar->setFixedSize(20 * fontMetrics().horizontalAdvance('n'), fontMetrics().height() - 2);
    auto* cancel = new QToolButton;
    cancel->setObjectName("cancel");
    cancel->setText(tr("Cancel"));
    cancel->setToolTip(tr("Cancel (Esc)"));
    cancel->setAutoRaise(true);
    cancel->setFixedHeight(fontMetrics().height() + 4);
    connect(cancel, &QToolButton::clicked, this, [] {
        if (LatestJob* job = LatestJob::longestRunning())
            job->abort();
    });

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    for (QWidget* part : std::initializer_list<QWidget*>{stage, bar, cancel})
        layout->addWidget(part);

    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, [=, this] {
        const LatestJob* job = LatestJob::longestRunning();
        setVisible(job && job->elapsedMs() > kPatienceMs);
        if (!job)
            return;
        stage->setText(job->stage() + "…");
        bar->setMaximum(job->share() < 0 ? 0 : 100);
        bar->setValue(qRound(100 * job->share()));
    });
    timer->start(kPollMs);
    // At once, or a screenshot could show progress on work that is over.
    LatestJob::watchEnds(this, [this] {
        if (!LatestJob::longestRunning())
            hide();
    });
}

} // namespace gapline
