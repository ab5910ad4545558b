#include "views/panels/finding_card.h"

#include "model/report/report.h"
#include "model/report/trial_report.h"
#include "views/panels/code_sample_view.h"
#include "views/session/source_file.h"
#include "views/session/stepper.h"
#include "views/style/badge.h"
#include "views/style/icons.h"
#include "views/style/look.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>
#include <QToolButton>
#include <QVBoxLayout>

namespace gapline {
namespace {

constexpr int kCardPadding = 8;

QLabel* tonedLabel(const char* name, const QString& text, Tone tone)
{
    QLabel* label = wrappedLabel(name, text);
    QPalette palette;
    palette.setColor(QPalette::WindowText, colourOf(tone));
    label->setPalette(palette);
    if (text.isEmpty())
        label->hide();
    return label;
}

Tone toneOf(const Safety& safety)
{
    return safety.level == Safety::Safe ? Tone::Good : safety.level == Safety::SafeIf ? Tone::Caution : Tone::Bad;
}

QString gainOf(const Finding& finding)
{
    const QString gain = toQString(describeGain(finding));
    const bool isEstimate = finding.isEstimated && finding.savingNs;
    return gain.left(1).toUpper() + gain.mid(1) + (isEstimate ? FindingCard::tr(", estimated") : QString());
}

QString measuredOf(const Finding& finding)
{
    const std::optional<FixTrial>& trial = finding.trial;
    if (!trial)
        return {};
    const QString measured = toQString(describeMeasured(*trial));
    if (trial->outcome != FixTrial::Faster)
        return trial->outcome == FixTrial::NotTried ? FindingCard::tr("Could not be tried")
                                                    : FindingCard::tr("Tried: %1").arg(measured);
    const QString with = finding.launch != kNoIndex ? FindingCard::tr(" with %1").arg(toQString(trial->fix).toLower())
                         : trial->findings.size() > finding.tryKeys.size()
                             ? FindingCard::tr(" for %1 sites together").arg(trial->sites.size())
                             : QString();
    return FindingCard::tr("Measured: %1%2, results %3").arg(measured, with, FixTrial::kResults[trial->results]);
}

Tone toneOf(const std::optional<FixTrial>& trial)
{
    if (!trial || trial->outcome == FixTrial::NoGain || trial->outcome == FixTrial::Inconclusive ||
        trial->outcome == FixTrial::NotTried)
        return Tone::Muted;
    return trial->outcome == FixTrial::Faster ? Tone::Good : Tone::Bad;
}

QString fixOf(const Remedy& remedy)
{
    return (remedy.safetyText().empty() ? FindingCard::tr("Next: %1") : FindingCard::tr("Fix: %1"))
        .arg(toQString(remedy.sentence));
}

} // namespace

FindingCard::FindingCard(Session& session, size_t index)
    : m_session(session), m_index(index), m_isProminent(shown().isProminent()),
      m_title(wrappedLabel("title", toQString(shown().title))), m_layout(new QVBoxLayout(this))
{
    const Finding& finding = shown();
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
    setAccessibleName(title());
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(tr("&Copy"), QKeySequence::Copy, this, [this] {
        QApplication::clipboard()->setText(text());
    })->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    if (m_isProminent)
        embolden(m_title);

    const bool saves = finding.savingNs && m_isProminent;
    QLabel* gain = tonedLabel("gain", gainOf(shown()), saves ? Tone::Good : Tone::Muted);
    const QString places = toQString(describeSites(shown()));
    QLabel* place =
        tonedLabel("place", shown().isInEarlierRun ? tr("In the earlier run, %1").arg(places) : places, Tone::Muted);
    // Whether it is safe stands at the end of the last line.
    const bool hasPlace = !place->text().isEmpty();
    auto* facts = new QHBoxLayout;
    facts->addWidget(hasPlace ? place : gain, 1);
    if (m_isProminent && !finding.remedy.safetyText().empty()) {
        const Safety& safety = finding.remedy.safety;
        QLabel* chip = tonedLabel("safe",
                                  safety.level == Safety::Safe     ? tr("✓ safe")
                                  : safety.level == Safety::SafeIf ? tr("safe if…")
                                                                   : tr("required"),
                                  toneOf(safety));
        chip->setWordWrap(false);
        chip->setToolTip(wrappedTooltip(toQString(finding.remedy.safetyText())));
        embolden(chip);
        facts->addWidget(chip, 0, Qt::AlignRight | Qt::AlignTop);
    }
    m_title->setContentsMargins(fontMetrics().height() + 7, 0, 0, 2);
    auto* head = new QVBoxLayout;
    head->setSpacing(2);
    head->addWidget(m_title);
    head->addWidget(hasPlace ? gain : place);
    QLabel* measured = tonedLabel("measured", measuredOf(shown()), toneOf(shown().trial));
    measured->setToolTip(shown().trial ? wrappedTooltip(toQString(describeTrial(*shown().trial))) : QString());
    embolden(measured);
    head->addWidget(measured);
    head->addLayout(facts);
    m_layout->setContentsMargins(kCardPadding, kCardPadding - 1, kCardPadding, kCardPadding - 1);
    m_layout->addLayout(head);
}

QString FindingCard::title() const
{
    return m_title->text();
}

QString FindingCard::text() const
{
    const Finding& finding = shown();
    QStringList lines{title(),
                      gainOf(shown()),
                      measuredOf(shown()),
                      toQString(describeSites(shown())),
                      toQString(finding.explanation),
                      fixOf(finding.remedy),
                      CodeSampleView(finding.remedy.exampleFor(finding.place())).text(),
                      toQString(finding.remedy.safetyText())};
    lines.removeAll(QString());
    return lines.join('\n');
}

QHBoxLayout* FindingCard::createButtons()
{
    auto* row = new QHBoxLayout;
    row->setSpacing(4);
    const auto add = [&](const char* name, Icon icon, const QString& text, const QString& hint, bool isEnabled,
                         const std::function<void()>& act) {
        auto* button = new QToolButton;
        button->setObjectName(name);
        button->setIcon(iconOf(icon));
        button->setText(text);
        button->setToolTip(hint);
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setEnabled(isEnabled);
        connect(button, &QToolButton::clicked, this, act);
        row->addWidget(button);
    };
    const bool hasEvents = !shown().occurrences.empty();
    const bool hasLine = sourceLineOf(shown().place().place).has_value();
    add("show", Icon::Timeline, tr("Show"), tr("Show its worst occurrence on the timeline (Enter)"), hasEvents,
        [this] { m_session.showFinding(m_index); });
    add("showSource", Icon::Source, tr("Source"), tr("Show its call stack and its code (Ctrl+U)"), hasEvents, [this] {
        select();
        emit m_session.sourceAsked();
    });
    add("edit", Icon::Edit, tr("Edit"),
        hasLine ? tr("Open its line in your editor (Ctrl+E)")
                : tr("The trace has no line number for it. Build the program with -g."),
        hasLine, [this] { emit m_session.editAsked(shown().place().place); });
    if (shown().launch != kNoIndex)
        add("tune", Icon::Tune, tr("Tune"), tr("Find the kernel's slow line, and what speeds it up"), true,
            [this] { emit m_session.tuneAsked(shown().launch); });
    if (!shown().tryKeys.empty())
        add("try", Icon::Try, tr("Try"), tr("Apply the fix to the unmodified program, and measure it"), true,
            [this] { emit m_session.tryAsked(shown().tryKeys); });
    row->addStretch();
    return row;
}

void FindingCard::createBody()
{
    const Finding& finding = shown();
    m_body = new QWidget;
    m_body->setCursor(Qt::ArrowCursor);
    auto* layout = new QVBoxLayout(m_body);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(6);
    layout->addLayout(createButtons());
    auto* stepper = new Stepper(m_session, false);
    layout->addWidget(stepper);
    const auto showStepper = [this, stepper] { stepper->setVisible(m_session.shownFinding() == m_index); };
    connect(&m_session, &Session::eventsChanged, stepper, showStepper);
    showStepper();

    const auto addText = [&](QLabel* label) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        layout->addWidget(label);
    };
    if (shown().trial)
        addText(tonedLabel("trial", toQString(shown().trial->reason), Tone::Muted));
    addText(wrappedLabel("explanation", toQString(finding.explanation)));
    addText(wrappedLabel("fix", fixOf(finding.remedy)));
    if (std::vector<CodeLine> lines = finding.remedy.exampleFor(finding.place()); !lines.empty())
        layout->addWidget(new CodeSampleView(std::move(lines)));
    addText(tonedLabel("safety", toQString(finding.remedy.safetyText()), toneOf(finding.remedy.safety)));
    m_layout->addWidget(m_body);
}

void FindingCard::setOpen(bool isOpen)
{
    if (isOpen && !m_body)
        createBody();
    if (m_body)
        m_body->setVisible(isOpen);
    update();
}

void FindingCard::select()
{
    const std::optional<Item>& selection = m_session.selection();
    const bool isThere = m_session.shownFinding() == m_index && selection && !m_session.events()->items.empty() &&
                         *selection == m_session.events()->items[m_session.eventPosition()];
    if (!isThere)
        m_session.showFinding(m_index);
}

void FindingCard::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QColor base = palette().color(QPalette::Base);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(hasFocus() || isOpen() ? blend(base, colourOf(Tone::Accent), hasFocus() ? 1 : 0.6)
                                               : blend(base, palette().color(QPalette::Text), 0.16),
                        hasFocus() ? 2 : 1));
    painter.setBrush(base);
    const double inset = hasFocus() ? 1 : 0.5;
    painter.drawRoundedRect(QRectF(rect()).adjusted(inset, inset, -inset, -inset), 5, 5);
    const int side = fontMetrics().height() + 3;
    paintBadge(painter, {kCardPadding - 1, kCardPadding - 2, side, side}, m_index + 1, m_isProminent);
}

void FindingCard::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton)
        select();
}

void FindingCard::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down)
        emit stepped(event->key() == Qt::Key_Up ? -1 : 1);
    else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space)
        m_session.showFinding(m_index);
    else
        QWidget::keyPressEvent(event);
}

} // namespace gapline
