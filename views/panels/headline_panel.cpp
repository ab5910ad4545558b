#include "views/panels/headline_panel.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/query/overview.h"
#include "views/panels/card_widgets.h"
#include "views/style/expanding_label.h"
#include "views/style/look.h"

#include <QHBoxLayout>
#include <QPainter>
#include <QToolButton>

namespace gapline {

HeadlinePanel::HeadlinePanel(Session& session)
    : m_session(session), m_title(wrappedLabel("verdict")), m_scope(plainLabel("scope")),
      m_text(new ExpandingLabel("verdictText")), m_caveat(new ExpandingLabel("caveat")), m_clear(new QToolButton),
      m_step(new NextStepButton(session.activity())), m_firstLine(new QHBoxLayout)
{
    embolden(m_title, 1.2);
    embolden(m_caveat);
    m_scope->setToolTip(tr("The verdict is about the time from the first command to the last"));
    m_scope->setMinimumWidth(1);
    m_scope->setForegroundRole(QPalette::PlaceholderText);
    m_clear->setObjectName("clearRange");
    m_clear->setToolTip(tr("Describe the whole run again (Esc)"));
    m_firstLine->addWidget(m_title, 1);
    m_firstLine->addWidget(m_scope);
    m_firstLine->addWidget(m_step);
    m_firstLine->addWidget(m_clear);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(14, 3, 6, 4);
    layout->setSpacing(1);
    layout->addLayout(m_firstLine);
    layout->addWidget(m_text);
    layout->addWidget(m_caveat);
    connect(m_clear, &QToolButton::clicked, this, [&session] { session.setRange(std::nullopt); });
    connect(&session, &Session::findingsChanged, this, &HeadlinePanel::refresh);
    connect(&session.activity(), &Activity::pauseChanged, this, &HeadlinePanel::refresh);
    refresh();
}

void HeadlinePanel::addControl(QWidget* control)
{
    m_firstLine->addWidget(control);
}

void HeadlinePanel::refresh()
{
    const Analysis* excerpt = m_session.excerpt().get();
    Headline headline{.title = m_session.timeline() ? "Analysing…" : "Waiting for the first OpenCL call…"};
    if (const Comparison* comparison = m_session.comparison().get();
        comparison && !excerpt && m_session.after() == m_session.timeline()) {
        headline.title = comparison->headline;
        headline.text = trimmed(comparison->details);
    } else if (m_session.isReady()) {
        headline = headlineOf(m_session.timeline()->profile(), excerpt);
    }
    const bool hasCalls = m_session.timeline() && !m_session.timeline()->trace().calls.empty();
    if (m_session.activity().isPaused() && !hasCalls)
        headline = {.title = "Recording is paused"};
    m_step->setStep(headline.step.kind);
    m_bound = headline.bound;
    m_title->setText(toQString(headline.title).left(300));
    m_scope->setText(toQString(headline.scope));
    m_text->setText(toQString(headline.text).left(1000));
    m_caveat->setText(toQString(headline.caveat));
    m_text->setExpanded(false);
    m_caveat->setExpanded(false);
    m_caveat->setVisible(!headline.caveat.empty());
    m_clear->setVisible(excerpt != nullptr);
    if (excerpt)
        m_clear->setText(tr("Selected range, %1  ×").arg(toQString(formatDuration(excerpt->range.lengthNs()))));
    update();
}

void HeadlinePanel::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QColor base = palette().color(QPalette::Base);
    painter.fillRect(rect(), base);
    painter.fillRect(0, height() - 1, width(), 1, blend(base, palette().color(QPalette::Text), 0.16));
    painter.fillRect(0, 0, 5, height() - 1,
                     colourOf(m_bound == Verdict::Unknown ? Look::Unknown : lookOf(kResources[m_bound - 1U])));
}

} // namespace gapline
