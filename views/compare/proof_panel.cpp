#include "views/compare/proof_panel.h"

#include "model/base/text.h"
#include "model/report/trial_report.h"
#include "views/panels/card_widgets.h"
#include "views/panels/trial_plot.h"

#include <QBoxLayout>
#include <QEvent>
#include <QScrollBar>
#include <QTimer>

namespace gapline {
namespace {

constexpr size_t kMostShownTrials = 30;

QString subjectOf(const FixTrial& trial)
{
    if (trial.isEdit() || trial.sites.empty())
        return toQString(trial.fix);
    return ProofPanel::tr("%1, at %2").arg(toQString(trial.fix), toQString(baseName(trial.sites[0])));
}

QString figuresOf(const FixTrial& trial)
{
    if (!trial.part)
        return {};
    return ProofPanel::tr("The saving is %1 of %2, from %3. Results: %4.")
        .arg(toQString(describeInterval(*trial.part)), toQString(formatDuration(trial.part->beforeNs)),
             toQString(formatCount(trial.runs, "pair")), FixTrial::kResults[trial.results]);
}

QBoxLayout* wordsOn(const FixTrial& trial, bool isLive, Activity& activity)
{
    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    QLabel* outcome = wrappedLabel("outcome", isLive ? describeLiveTrial(trial) : toQString(summariseTrial(trial)));
    embolden(outcome, 1.15);
    auto* lead = new QHBoxLayout;
    lead->addWidget(outcome, 1);
    words->addLayout(lead);
    words->addWidget(wrappedLabel("subject", subjectOf(trial)));
    if (!isLive) {
        setTone(outcome, toneOf(trial));
        // Only the workbench has the source of its versions.
        if (trial.runs > 0 && trial.rule != FixTrial::kTuningRule)
            lead->addWidget(moreRunsButton(activity, trial), 0, Qt::AlignTop);
        if (trial.part)
            words->addWidget(wrappedLabel("figures", figuresOf(trial)));
        if (trial.part && !trial.condition.empty())
            words->addWidget(
                tonedLabel("condition", ProofPanel::tr("Safe if %1.").arg(toQString(trial.condition)), Tone::Caution));
        const QString remarks = toQString(trial.reason + ' ' + describeCompared(trial)).trimmed();
        words->addWidget(tonedLabel("remarks", remarks, Tone::Muted));
    }
    words->addStretch();
    return words;
}

QWidget* viewOfTrial(const FixTrial& trial, bool isLive, Activity& activity)
{
    auto* view = new QWidget;
    view->setObjectName("proof");
    auto* row = new QHBoxLayout(view);
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(16);
    row->addLayout(wordsOn(trial, isLive, activity), 1);
    if (!trial.part && !isLive)
        return view;
    auto* plot = new TrialPlot;
    plot->setTrial(trial, isLive);
    plot->setFixedHeight(plot->sizeHint().height() + plot->fontMetrics().height());
    row->addWidget(plot, 1, Qt::AlignTop);
    return view;
}

std::vector<FixTrial> trialsToShow(const FixTrials& all)
{
    std::vector<FixTrial> shown;
    std::copy_if(all.trials.rbegin(), all.trials.rend(), std::back_inserter(shown), std::mem_fn(&FixTrial::isEdit));
    const auto isFasterFix = [](const FixTrial& trial) { return !trial.isEdit() && trial.outcome == FixTrial::Faster; };
    if (all.combined && std::ranges::count_if(all.trials, isFasterFix) > 1)
        shown.push_back(*all.combined);
    std::ranges::copy_if(all.trials, std::back_inserter(shown), std::not_fn(&FixTrial::isEdit));
    shown.resize(std::min(shown.size(), kMostShownTrials));
    return shown;
}

} // namespace

ProofPanel::ProofPanel(Session& session) : m_session(session)
{
    setFrameShape(QFrame::NoFrame);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setBackgroundRole(QPalette::Base);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    connect(&session, &Session::timelineChanged, this, &ProofPanel::rebuild);
    connect(&session.activity(), &Activity::trialsChanged, this, &ProofPanel::rebuild);
    rebuild();
}

void ProofPanel::changeEvent(QEvent* event)
{
    QScrollArea::changeEvent(event);
    // Not at once, since Qt is still handing the palette to the labels.
    if (event->type() == QEvent::PaletteChange)
        QTimer::singleShot(0, this, &ProofPanel::rebuild);
}

void ProofPanel::rebuild()
{
    auto* list = new QWidget;
    auto* layout = new QVBoxLayout(list);
    layout->setContentsMargins(8, 6, 8, 6);
    layout->setSpacing(12);
    Activity& activity = m_session.activity();
    for (const FixTrial& trial : activity.liveTrials())
        layout->addWidget(viewOfTrial(trial, true, activity));
    if (m_session.isReady()) {
        for (const FixTrial& trial : trialsToShow(m_session.timeline()->profile().trials.value_or(FixTrials()))) {
            if (std::ranges::none_of(activity.liveTrials(), std::bind_front(&FixTrial::isSameAs, &trial)))
                layout->addWidget(viewOfTrial(trial, false, activity));
        }
    }
    if (layout->isEmpty())
        layout->addWidget(wrappedLabel("noProof", tr("Nothing has been measured yet. Try measures a finding's fix, and "
                                                     "Prove measures your own edit against the baseline.")));
    layout->addStretch(1);
    const int scrolled = verticalScrollBar()->value();
    // One of its buttons may be why this is called.
    if (QWidget* earlier = takeWidget())
        earlier->deleteLater();
    setWidget(list);
    verticalScrollBar()->setValue(scrolled);
}

} // namespace gapline
