#include "views/panels/details_panel.h"

#include "views/style/icons.h"
#include "views/style/stage_bar.h"

#include <QEvent>
#include <QScrollBar>
#include <QTextEdit>
#include <QTextTable>
#include <QToolButton>
#include <QVBoxLayout>

namespace gapline {
namespace {

constexpr size_t kMaxTextBytes = 8000;

/// Goes through the cursor's plain-text calls only, since the strings come from a trace.
void appendSection(QTextCursor& cursor, const Section& section, const QPalette& palette, int nameWidth)
{
    QTextCharFormat heading;
    heading.setFontWeight(QFont::Bold);
    QTextCharFormat name;
    name.setForeground(blend(palette.color(QPalette::Window), palette.color(QPalette::WindowText), 0.68));
    QTextBlockFormat spaced;
    spaced.setTopMargin(8);
    spaced.setBottomMargin(2);
    if (!section.heading.empty()) {
        if (cursor.block().text().isEmpty())
            cursor.setBlockFormat(spaced);
        else
            cursor.insertBlock(spaced);
        cursor.insertText(toQString(section.heading), heading);
    }

    if (!section.rows.empty()) {
        QTextTableFormat format;
        format.setBorder(0);
        format.setCellSpacing(0);
        format.setCellPadding(1);
        format.setTopMargin(section.heading.empty() ? 4 : 0);
        format.setBottomMargin(section.text.empty() ? 10 : 4);
        format.setColumnWidthConstraints({QTextLength(QTextLength::FixedLength, nameWidth), QTextLength()});
        const QTextTable* table = cursor.insertTable(static_cast<int>(section.rows.size()), 2, format);
        int row = 0;
        for (const Section::Row& entry : section.rows) {
            table->cellAt(row, 0).firstCursorPosition().insertText(toQString(entry.name), name);
            table->cellAt(row++, 1).firstCursorPosition().insertText(toQString(entry.value.substr(0, kMaxTextBytes)),
                                                                     QTextCharFormat());
        }
        cursor.movePosition(QTextCursor::End);
    }
    if (!section.text.empty()) {
        QTextBlockFormat hanging;
        hanging.setLeftMargin(section.rows.empty() ? 12 : 0);
        hanging.setTextIndent(-hanging.leftMargin());
        hanging.setTopMargin(2);
        if (section.rows.empty())
            cursor.insertBlock();
        cursor.setBlockFormat(hanging);
        cursor.insertText(toQString(section.text.substr(0, kMaxTextBytes)).trimmed(), QTextCharFormat());
    }
}

QToolButton* detailsButton(const char* name, const QIcon& icon, const QString& text, const QString& hint)
{
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setIcon(icon);
    button->setText(text);
    button->setToolTip(hint);
    button->setAccessibleName(hint);
    button->setToolButtonStyle(text.isEmpty() ? Qt::ToolButtonIconOnly : Qt::ToolButtonTextOnly);
    return button;
}

} // namespace

DetailsPanel::DetailsPanel(Session& session)
    : m_session(session), m_title(new QLabel), m_stages(new StageBar), m_text(new QTextEdit),
      m_previous(detailsButton("previousAlike", iconOf(Icon::Previous), {}, tr("The one before that is like it (<)"))),
      m_next(detailsButton("nextAlike", iconOf(Icon::Next), {}, tr("The next that is like it (>)"))),
      m_source(detailsButton("detailsSource", {}, tr("Source"), tr("Show its line of code (Ctrl+U)"))),
      m_findingButton(detailsButton("detailsFinding", {}, tr("Finding"), tr("Open the finding's card"))),
      m_tune(detailsButton("detailsTune", {}, tr("Tune"), tr("Open this launch in the kernel workbench")))
{
    m_title->setObjectName("detailsTitle");
    embolden(m_title, 1.15);
    m_title->setTextFormat(Qt::PlainText);
    m_title->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_text->setObjectName("detailsText");
    m_text->setReadOnly(true);
    m_text->setMinimumHeight(1);
    m_text->setFrameShape(QFrame::NoFrame);
    m_text->viewport()->setAutoFillBackground(false);
    m_text->document()->setDocumentMargin(0);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(7, 2, 4, 2);
    layout->setSpacing(4);
    auto* buttons = new QHBoxLayout;
    for (QToolButton* button : {m_previous, m_next, m_source, m_findingButton, m_tune})
        buttons->addWidget(button);
    buttons->addStretch();
    layout->addWidget(m_title);
    layout->addWidget(m_stages);
    layout->addWidget(m_text);
    layout->addLayout(buttons);
    connect(m_previous, &QToolButton::clicked, this, [&session] { session.stepAlike(-1); });
    connect(m_next, &QToolButton::clicked, this, [&session] { session.stepAlike(1); });
    connect(m_source, &QToolButton::clicked, &session, &Session::sourceAsked);
    connect(m_findingButton, &QToolButton::clicked, this, [this] { emit m_session.cardAsked(*m_finding); });
    connect(m_tune, &QToolButton::clicked, this, [&session] {
        if (session.segment() && session.segment()->look == Look::Kernel)
            emit session.tuneAsked(session.selection()->index);
    });
    connect(&session, &Session::findingsChanged, this, &DetailsPanel::refresh);
    connect(&session, &Session::insightChanged, this, &DetailsPanel::refresh);
    refresh();
}

void DetailsPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
}

void DetailsPanel::showStages(const Segment& segment, const Session::Insight& insight)
{
    const Timeline& timeline = *m_session.timeline();
    std::vector<StageBar::Stage> stages;
    if (segment.lane == LaneKind::Running) {
        const Command& command = timeline.trace().commands[segment.item.index];
        stages = {{Look::QueuedToSubmit, stageNs(command, insight.stored, Queued, Submit).value_or(0)},
                  {Look::SubmitToStart, stageNs(command, insight.stored, Submit, Start).value_or(0)},
                  {segment.look,
                   stageNs(command, insight.stored, Start, End).value_or(0),
                   colourOf(timeline, command),
                   {},
                   tr("running")}};
    } else if (segment.look == Look::Gap || segment.look == Look::ShortSteps) {
        // In the order in which they come in a gap.
        for (const Cause cause : {Cause::SyncReturn, Cause::Tracer, Cause::HostCode, Cause::HostApi, Cause::Unknown,
                                  Cause::Dependency, Cause::NotSubmitted, Cause::LaunchLatency})
            stages.push_back({lookOf(cause), insight.explanation.causes[cause]});
        if (timeline.gap(segment.item).isIdle)
            stages.push_back({Look::WorkWait, segment.range.lengthNs() - insight.explanation.causes.totalNs()});
    }
    m_stages->setStages(std::move(stages));
}

void DetailsPanel::showButtons(const Segment& segment, const Session::Insight& insight)
{
    const bool hasOthers =
        insight.likeness ? insight.likeness->count > 1 : kindOf(m_session.timeline()->profile(), segment).has_value();
    m_previous->setEnabled(hasOthers);
    m_next->setEnabled(hasOthers);
    m_source->setVisible(!insight.stored.stack.empty() || !insight.stored.kernelSource.empty());
    m_findingButton->setVisible(m_finding.has_value());
    m_findingButton->setText(tr("Finding %1").arg(m_finding.value_or(0) + 1));
    m_tune->setVisible(segment.look == Look::Kernel);
}

void DetailsPanel::refresh()
{
    const Session::Insight* insight = m_session.insight();
    if (!insight) {
        m_title->clear();
        m_text->clear();
        m_findingButton->hide();
        return;
    }
    const Timeline& timeline = *m_session.timeline();
    const Segment& segment = *m_session.segment();
    const QString title = toQString(titleOf(timeline, segment));
    const int scrolled = title == m_title->text() ? m_text->verticalScrollBar()->value() : 0;
    m_title->setText(title);
    m_title->setToolTip(plainTooltip(title));
    m_finding = findingOf(timeline.profile(), m_session.findings(), segment);
    showStages(segment, *insight);
    showButtons(segment, *insight);

    const Finding* finding = m_finding ? &m_session.findings()[*m_finding] : nullptr;
    std::vector<Section> sections = sectionsOf(timeline, segment, insight->stored, insight->explanation);
    if (!insight->problem.empty())
        sections.push_back({"No further details", {}, insight->problem});
    m_text->clear();
    QTextCursor cursor(m_text->document());
    cursor.insertText(toQString(insight->explanation.text.substr(0, kMaxTextBytes)), QTextCharFormat());
    appendSection(cursor, summaryOf(timeline.profile(), segment, insight->likeness, finding, insight->sourceLine),
                  palette(), fontMetrics().horizontalAdvance("Samples   "));
    for (const Section& section : sections)
        appendSection(cursor, section, palette(), fontMetrics().horizontalAdvance("Waiting for a core  "));
    m_text->moveCursor(QTextCursor::Start);
    m_text->verticalScrollBar()->setValue(scrolled);
}

} // namespace gapline
