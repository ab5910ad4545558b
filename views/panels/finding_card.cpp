#include "views/panels/finding_card.h"

#include "model/base/text.h"
#include "model/report/report.h"
#include "model/report/trial_report.h"
#include "views/panels/card_widgets.h"
#include "views/panels/code_sample_view.h"
#include "views/panels/trial_plot.h"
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
constexpr int kButtonGap = 3;

Tone toneOf(const Safety& safety)
{
    return safety.level == Safety::Safe ? Tone::Good : safety.level == Safety::SafeIf ? Tone::Caution : Tone::Bad;
}

QString capitalised(const std::string& text)
{
    const QString whole = toQString(text);
    return whole.left(1).toUpper() + whole.mid(1);
}

QString gainOf(const Finding& finding)
{
    const bool isEstimate = finding.isEstimated && finding.savingNs;
    return capitalised(describeGain(finding)) + (isEstimate ? FindingCard::tr(", estimated") : QString());
}

/// Whether its trial has measured a gain for it and for no other finding.
bool hasOwnMeasuredGain(const Finding& finding)
{
    const std::optional<FixTrial>& trial = finding.trial;
    if (!trial || trial->outcome != FixTrial::Faster || !trial->part)
        return false;
    return trial->findings.size() <= finding.tryKeys.size();
}

/// A measured gain takes the place of a predicted one.
std::pair<QString, QString> leadOf(const Finding& finding)
{
    if (hasOwnMeasuredGain(finding)) {
        const Gain& gain = *finding.trial->part;
        return {
            FindingCard::tr("Saves %1").arg(toQString(formatDuration(gain.savedNs))),
            FindingCard::tr("%1 of the %2")
                .arg(toQString(formatShare(gain.savedNs, gain.beforeNs)), finding.trial->isInLoop ? "loop" : "run")};
    }
    const GainText text = gainTextOf(finding);
    return {capitalised(text.amount), toQString(text.mainShare)};
}

QString measuredOf(const Finding& finding)
{
    const std::optional<FixTrial>& trial = finding.trial;
    if (!trial)
        return {};
    if (trial->outcome == FixTrial::Inconclusive && trial->part)
        return FindingCard::tr("Inconclusive: %1").arg(toQString(describeInterval(*trial->part)));
    if (trial->outcome != FixTrial::Faster)
        return toQString(summariseTrial(*trial));
    QString scope;
    if (finding.launch != kNoIndex)
        scope = FindingCard::tr(" with \"%1\"").arg(toQString(trial->fix));
    else if (!hasOwnMeasuredGain(finding))
        scope = FindingCard::tr(" for %1 sites together").arg(trial->sites.size());
    return FindingCard::tr("Measured: %1%2, results %3")
        .arg(toQString(describeMeasured(*trial)), scope, FixTrial::kResults[trial->results]);
}

QString fixOf(const Remedy& remedy)
{
    return (remedy.safetyText().empty() ? FindingCard::tr("Next: %1") : FindingCard::tr("Fix: %1"))
        .arg(toQString(remedy.sentence));
}

} // namespace

FindingCard::FindingCard(Session& session, size_t index)
    : m_session(session), m_index(index), m_isProminent(shown().isProminent()),
      m_title(wrappedLabel("title", toQString(shown().title))), m_measured(wrappedLabel("measured")),
      m_layout(new QVBoxLayout(this))
{
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
    setAccessibleName(title());
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(tr("&Copy"), QKeySequence::Copy, this, [this] {
        QApplication::clipboard()->setText(text());
    })->setShortcutContext(Qt::WidgetWithChildrenShortcut);

    m_layout->setContentsMargins(kCardPadding, kCardPadding - 3, kCardPadding, kCardPadding - 3);
    m_layout->setSpacing(1);
    m_layout->addLayout(createLead());
    if (!leadOf(shown()).first.isEmpty())
        m_layout->addWidget(m_title);
    m_layout->addLayout(createPlaceLine());
    m_layout->addWidget(m_measured);
    connect(&session.activity(), &Activity::trialsChanged, this, &FindingCard::showTrial);
    showTrial();
}

/// The gain, or the title where there is none.
QHBoxLayout* FindingCard::createLead()
{
    auto* row = new QHBoxLayout;
    row->setContentsMargins(fontMetrics().height() + 7, 0, 0, 1);
    row->setSpacing(6);
    const auto [amount, share] = leadOf(shown());
    if (amount.isEmpty()) {
        embolden(m_title);
        row->addWidget(m_title);
        return row;
    }
    QLabel* gain = wrappedLabel("gain", amount);
    embolden(gain, m_isProminent ? 1.15 : 1);
    if (hasOwnMeasuredGain(shown()) || (shown().savingNs && m_isProminent))
        setTone(gain, Tone::Good);
    // That of a request is a phrase, and takes all of the line.
    const bool isLong = shown().requestCount > 0;
    gain->setWordWrap(isLong);
    gain->setToolTip(wrappedTooltip(gainOf(shown())));
    row->addWidget(gain);
    if (!isLong)
        row->addWidget(oneLineLabel("share", share), 1);
    return row;
}

QHBoxLayout* FindingCard::createPlaceLine()
{
    const Finding& finding = shown();
    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    const QString places = toQString(describeSites(finding));
    const bool hasSafety = m_isProminent && !finding.remedy.safetyText().empty();
    if (!places.isEmpty() || hasSafety)
        row->addWidget(
            oneLineLabel("place", finding.isInEarlierRun ? tr("In the earlier run, %1").arg(places) : places), 1);
    if (!hasSafety)
        return row;
    const Safety& safety = finding.remedy.safety;
    QString word = tr("required");
    if (safety.level == Safety::Safe)
        word = tr("✓ safe");
    else if (safety.level == Safety::SafeIf)
        word = tr("safe if…");
    QLabel* chip = tonedLabel("safe", word, toneOf(safety));
    chip->setWordWrap(false);
    chip->setToolTip(wrappedTooltip(toQString(finding.remedy.safetyText())));
    embolden(chip);
    row->addWidget(chip);
    return row;
}

void FindingCard::showTrial()
{
    const FixTrial* live = m_session.activity().liveTrialOf(shown().tryKeys);
    const FixTrial* trial = live;
    if (live) {
        m_measured->setText(describeLiveTrial(*live));
        m_measured->setPalette({});
    } else if (shown().trial) {
        trial = &*shown().trial;
        m_measured->setText(measuredOf(shown()));
        setTone(m_measured, toneOf(*trial));
    }
    m_measured->setHidden(!trial);
    m_measured->setToolTip(trial && !live ? wrappedTooltip(toQString(describeTrial(*trial))) : QString());
    if (!m_plot)
        return;
    m_plot->setVisible(trial && (live || trial->part));
    if (trial)
        m_plot->setTrial(*trial, live != nullptr);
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
    const Finding& finding = shown();
    auto* row = new QHBoxLayout;
    row->setSpacing(kButtonGap);
    const auto add = [&](const char* name, Icon icon, const QString& text, const QString& hint,
                         const std::function<void()>& act) {
        auto* button = new QToolButton;
        button->setObjectName(name);
        button->setIcon(iconOf(icon));
        button->setText(text);
        button->setToolTip(hint);
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        connect(button, &QToolButton::clicked, this, act);
        row->addWidget(button);
        return button;
    };
    if (finding.launch != kNoIndex)
        add("tune", Icon::Tune, tr("Tune"), tr("Find the kernel's slow line, and what speeds it up"),
            [this] { emit m_session.tuneAsked(shown().launch); });
    const bool wasTimed = finding.trial && finding.trial->runs > 0;
    if (wasTimed)
        row->addWidget(moreRunsButton(m_session.activity(), *finding.trial));
    else if (!finding.tryKeys.empty())
        add("try", Icon::Try, tr("Try"), tr("Apply the fix to the unmodified program, and measure it"),
            [this] { emit m_session.tryAsked(shown().tryKeys); });

    QToolButton* show = add("show", Icon::Timeline, tr("Show"), tr("Show its worst occurrence on the timeline (Enter)"),
                            [this] { m_session.showFinding(m_index); });
    QToolButton* source =
        add("showSource", Icon::Source, tr("Source"), tr("Show its call stack and its code (Ctrl+U)"), [this] {
            select();
            emit m_session.sourceAsked();
        });
    const bool hasLine = sourceLineOf(finding.place().place).has_value();
    QToolButton* edit = add("edit", Icon::Edit, tr("Edit"),
                            hasLine ? tr("Open its line in your editor (Ctrl+E)")
                                    : tr("The trace has no line number for it. Build the program with -g."),
                            [this] { emit m_session.editAsked(shown().place().place); });
    show->setEnabled(!finding.occurrences.empty());
    source->setEnabled(!finding.occurrences.empty());
    edit->setEnabled(hasLine);
    for (int i = 0; i < row->count(); ++i) {
        auto* button = m_buttons.emplace_back(qobject_cast<QToolButton*>(row->itemAt(i)->widget()));
        button->setMinimumWidth(1);
    }
    row->addStretch();
    return row;
}

/// From the last, buttons lose their texts until all fit.
void FindingCard::fitButtons()
{
    const auto neededWidth = [this] {
        int needed = 2 * kCardPadding;
        for (const QToolButton* button : m_buttons)
            needed += button->sizeHint().width() + kButtonGap;
        return needed;
    };
    for (QToolButton* button : m_buttons)
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    for (auto button = m_buttons.rbegin(); button != m_buttons.rend() && neededWidth() > width(); ++button)
        (*button)->setToolButtonStyle(Qt::ToolButtonIconOnly);
}

void FindingCard::resizeEvent(QResizeEvent* event)
{
    if (event->size().width() != event->oldSize().width())
        fitButtons();
}

QWidget* FindingCard::createEvidence()
{
    const Finding& finding = shown();
    auto* evidence = new QWidget;
    auto* layout = new QVBoxLayout(evidence);
    layout->setContentsMargins(0, 0, 0, 3);
    layout->setSpacing(6);
    const auto addText = [&](QLabel* label) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        layout->addWidget(label);
    };
    addText(tonedLabel("safety", toQString(finding.remedy.safetyText()), toneOf(finding.remedy.safety)));
    const QString gain = gainOf(finding);
    addText(wrappedLabel("explanation", (gain.isEmpty() ? gain : gain + ". ") + toQString(finding.explanation)));
    if (std::vector<CodeLine> lines = finding.remedy.exampleFor(finding.place()); !lines.empty())
        layout->addWidget(new CodeSampleView(std::move(lines)));
    if (finding.trial && finding.trial->part)
        addText(tonedLabel("trialFacts", toQString(describeTrial(*finding.trial)), Tone::Muted));
    return evidence;
}

void FindingCard::createBody()
{
    const Finding& finding = shown();
    m_body = new QWidget;
    m_body->setCursor(Qt::ArrowCursor);
    auto* layout = new QVBoxLayout(m_body);
    layout->setContentsMargins(0, 3, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(m_plot = new TrialPlot);
    layout->addLayout(createButtons());
    // Without dots, the reason is all that a trial has to show.
    if (finding.trial && !finding.trial->part)
        layout->addWidget(tonedLabel("trial", toQString(finding.trial->reason), Tone::Muted));
    QLabel* fix = wrappedLabel("fix", fixOf(finding.remedy));
    fix->setTextInteractionFlags(Qt::TextSelectableByMouse);
    layout->addWidget(fix);
    auto* step = new NextStepButton(m_session.activity());
    step->setMinimumWidth(1);
    layout->addWidget(step);
    step->setStep(finding.remedy.step.kind);

    QWidget* evidence = createEvidence();
    const bool hasExample = !finding.remedy.exampleFor(finding.place()).empty();
    m_disclosure = disclosureButton(hasExample ? tr("Why, and an example") : tr("Why"), evidence);
    connect(m_disclosure, &QToolButton::clicked, this, &FindingCard::expanded);
    auto* stepper = new Stepper(m_session, false);
    auto* lastRow = new QHBoxLayout;
    m_disclosure->setMinimumWidth(1);
    lastRow->addWidget(m_disclosure);
    lastRow->addWidget(stepper, 1);
    lastRow->addStretch();
    layout->addLayout(lastRow);
    layout->addWidget(evidence);
    const auto showStepper = [this, stepper] { stepper->setVisible(m_session.shownFinding() == m_index); };
    connect(&m_session, &Session::eventsChanged, stepper, showStepper);
    showStepper();
    showTrial();
    m_layout->addWidget(m_body);
    fitButtons();
}

void FindingCard::setExpanded(bool isExpanded)
{
    m_disclosure->setChecked(isExpanded);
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
    if (m_session.shownFinding() != m_index || !m_session.isAtOccurrence())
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
    paintBadge(painter, {kCardPadding - 1, kCardPadding - 4, side, side}, m_index + 1, m_isProminent);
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
