#include "views/panels/tuning_panel.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/report/limit_text.h"
#include "model/report/lines_text.h"
#include "model/report/rewrites_report.h"
#include "model/report/tuning_report.h"
#include "views/style/bar_list.h"
#include "views/style/look.h"

#include <QEvent>
#include <QHBoxLayout>
#include <QLabel>
#include <QScrollArea>
#include <QVBoxLayout>

namespace gapline {
namespace {

QWidget* titledList(BarList* list)
{
    auto* title = new QLabel(list->accessibleName());
    title->setContentsMargins(4, 4, 0, 1);
    title->setMinimumWidth(1);
    embolden(title);
    list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    return stackIn(new QWidget, {title, list}, list);
}

/// The first paragraph is the answer.
QString tuningInHtml(const Tuning& tuning)
{
    std::vector<Passage> passages = describeLines(tuning);
    std::vector<Passage> outcome;
    for (std::string& paragraph : describeOutcome(tuning))
        outcome.push_back({std::move(paragraph)});
    passages.insert(isOutcomeTheAnswer(tuning) ? passages.begin() : passages.end(), outcome.begin(), outcome.end());
    const std::vector<Passage> rewrites = describeRewrites(tuning);
    if (!tuning.bestRewritten())
        passages[0].text.insert(0, printable(tuning.launch.kernel) + ": ");
    passages.insert(tuning.bestRewritten() ? passages.begin() : passages.end(), rewrites.begin(), rewrites.end());
    for (std::string& paragraph : describeLimit(tuning))
        passages.push_back({std::move(paragraph)});
    passages.push_back({describeReplay(tuning)});
    QString html;
    for (const Passage& passage : passages) {
        const char* form = passage.style == Passage::Code
                               ? "<pre style='white-space: pre-wrap; margin-left: 16px'>%1</pre>"
                               : "<p>%1</p>";
        html += QString(html.isEmpty() ? "<p><b>%1</b></p>" : form).arg(toQString(passage.text).toHtmlEscaped());
    }
    return html;
}

Tone toneOfSize(const Tuning& tuning, const GroupTrial& trial)
{
    if (trial.group == tuning.baseline.group)
        return Tone::Accent;
    if (trial.isRefuted())
        return Tone::Bad;
    return trial.group == tuning.best.group ? Tone::Good : Tone::Muted;
}

std::vector<BarList::Row> rowsOfSizes(const Tuning& tuning)
{
    std::vector<GroupTrial> trials = rankedTrials(tuning);
    // The present size is what the others are held against, so it must be in view.
    std::stable_partition(trials.begin(), trials.end(),
                          [&](const GroupTrial& trial) { return trial.group == tuning.baseline.group; });
    // One very slow size must not press the others flat.
    const int64_t fullNs = tuning.baseline.ns * 3 / 2;
    std::vector<BarList::Row> rows;
    for (const GroupTrial& trial : trials) {
        const QString output = toQString(describeOutput(trial));
        const Tone tone = toneOfSize(tuning, trial);
        const QString time = trial.hasFailed() ? TuningPanel::tr("failed") : toQString(formatDuration(trial.ns));
        const bool showsOutput = trial.match >= Match::Reordered && !trial.hasFailed();
        rows.push_back({toQString(labelOf(tuning, trial)), time, showsOutput ? output : QString(),
                        std::min(1.0, ratio(trial.ns, fullNs)), colourOf(tone),
                        TuningPanel::tr("Output: %1").arg(output)});
    }
    return rows;
}

std::vector<BarList::Row> rowsOfUses(const KernelLimit& limit)
{
    std::vector<BarList::Row> rows;
    for (const DeviceUse& use : limit.uses) {
        const bool isMeasured = use.accuracy == DeviceUse::Accuracy::Measured;
        rows.push_back({toQString(labelOf(limit, use)), toQString(describeShare(use)),
                        isMeasured ? QString() : TuningPanel::tr("bound"), std::min(1.0, use.share),
                        colourOf(Look::Kernel), toQString(describeUse(use))});
    }
    return rows;
}

} // namespace

TuningPanel::TuningPanel()
    : m_text(wrappedLabel("tuningText")), m_sizes(new BarList("groupSizes", tr("Time by work-group size"))),
      m_uses(new BarList("deviceUses", tr("Against the device's limits")))
{
    setFocusProxy(m_sizes);
    m_text->setTextFormat(Qt::RichText);
    m_text->setAlignment(Qt::AlignTop);
    m_text->setContentsMargins(6, 4, 6, 4);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_uses->setPlaceholder(tr("The device's limits are not known."));
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setBackgroundRole(QPalette::Base);
    scroll->setWidgetResizable(true);
    scroll->setWidget(m_text);
    auto* charts = new QVBoxLayout;
    charts->addWidget(titledList(m_sizes), 3);
    charts->addWidget(titledList(m_uses), 2);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 4, 0);
    row->addWidget(scroll, 1);
    row->addLayout(charts, 1);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    refresh();
}

void TuningPanel::setTuning(const Tuning& tuning)
{
    m_tuning = tuning;
    refresh();
}

void TuningPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
}

void TuningPanel::refresh()
{
    for (const BarList* list : {m_sizes, m_uses})
        list->parentWidget()->setVisible(m_tuning.has_value());
    if (!m_tuning)
        return m_text->setText(tr("Choose a kernel under Inside, and press Tune."));
    m_text->setText(tuningInHtml(*m_tuning));
    m_sizes->setRows(rowsOfSizes(*m_tuning));
    m_uses->setRows(rowsOfUses(m_tuning->limit));
}

} // namespace gapline
