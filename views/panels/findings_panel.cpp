#include "views/panels/findings_panel.h"

#include "model/base/text.h"
#include "views/panels/finding_card.h"
#include "views/style/look.h"

#include <QApplication>
#include <QScrollBar>
#include <QTimer>
#include <QVBoxLayout>

namespace gapline {
namespace {

constexpr size_t kMaxCards = 60;
constexpr int kCardGap = 5;

} // namespace

FindingsPanel::FindingsPanel(Session& session)
    : m_session(session), m_layout(new QVBoxLayout(new QWidget)), m_lead(wrappedLabel("lead")),
      m_rest(wrappedLabel("rest"))
{
    setObjectName("findings");
    setAccessibleName(tr("Findings"));
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidgetResizable(true);
    m_layout->setContentsMargins(2, 0, kCardGap, kCardGap);
    m_layout->setSpacing(kCardGap);
    m_layout->addWidget(m_lead);
    m_layout->addWidget(m_rest);
    m_layout->addStretch(1);
    setWidget(m_layout->parentWidget());

    connect(&session, &Session::cardAsked, this, [this](size_t finding) {
        if (finding >= m_cards.size())
            return;
        open(finding);
        ensureWidgetVisible(m_cards[finding]);
    });
    connect(&session, &Session::timelineChanged, this, [this](bool isAnotherTrace) {
        if (isAnotherTrace)
            m_chosen.reset();
    });
    connect(&session, &Session::findingsChanged, this, &FindingsPanel::rebuild);
    // A trial changes the ranking, and its card has to stay the open one.
    connect(&session.activity(), &Activity::trialsChanged, this, [this] {
        if (const std::optional<size_t> index = openCard())
            m_chosen.emplace(m_session.findings()[*index]);
    });
    connect(&session, &Session::eventsChanged, this, [this] {
        const std::optional<size_t> shown = m_session.shownFinding();
        if (!shown || *shown >= m_cards.size())
            return;
        m_chosen.emplace(m_session.findings()[*shown]);
        if (shown == openCard())
            return;
        open(*shown);
        scrollTo(m_cards[*shown]);
    });
}

std::optional<size_t> FindingsPanel::openCard() const
{
    const auto found = std::find_if(m_cards.begin(), m_cards.end(), std::mem_fn(&FindingCard::isOpen));
    return found != m_cards.end() ? std::optional<size_t>(found - m_cards.begin()) : std::nullopt;
}

void FindingsPanel::changeEvent(QEvent* event)
{
    QScrollArea::changeEvent(event);
    // Not at once, since Qt is still handing the palette to the cards.
    if (event->type() == QEvent::PaletteChange)
        QTimer::singleShot(0, this, &FindingsPanel::rebuild);
}

void FindingsPanel::open(size_t index)
{
    for (size_t i = 0; i < m_cards.size(); ++i)
        m_cards[i]->setOpen(i == index);
    m_cards[index]->setExpanded(m_isExpanded);
    setFocusProxy(m_cards[index]);
}

/// Once the cards have their new heights.
void FindingsPanel::scrollTo(FindingCard* card)
{
    QTimer::singleShot(0, card, [this, card] {
        QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
        QScrollBar* bar = verticalScrollBar();
        bar->setValue(std::min(card->y(), std::max(bar->value(), card->geometry().bottom() - viewport()->height())));
    });
}

void FindingsPanel::rebuild()
{
    const bool hadFocus = isAncestorOf(QApplication::focusWidget());
    setFocusProxy(nullptr);
    qDeleteAll(std::exchange(m_cards, {}));
    const std::vector<Finding>& findings = m_session.findings();
    for (size_t i = 0; i < std::min(findings.size(), kMaxCards); ++i) {
        FindingCard* card = m_cards.emplace_back(new FindingCard(m_session, i));
        m_layout->insertWidget(m_layout->indexOf(m_rest), card);
        card->show();
        connect(card, &FindingCard::stepped, this, [this, i](int direction) {
            if (const size_t next = i + static_cast<size_t>(direction); next < m_cards.size()) {
                m_session.showFinding(next);
                m_cards[next]->setFocus();
            }
        });
        connect(card, &FindingCard::expanded, this, [this](bool isExpanded) { m_isExpanded = isExpanded; });
    }
    const size_t chosen = m_chosen ? m_chosen->findIn(std::span(findings).first(m_cards.size())).value_or(0) : 0;
    if (!m_cards.empty())
        open(chosen);
    if (chosen > 0)
        scrollTo(m_cards[chosen]);
    if (hadFocus)
        setFocus();

    m_lead->setText(findings.empty()
                        ? tr("No problem was found.")
                        : tr("No fix with a predictable gain was found. These notes say where the time goes."));
    const Trace* trace = m_session.isReady() ? &m_session.timeline()->trace() : nullptr;
    const bool hasRecords = trace && !(trace->calls.empty() && trace->commands.empty());
    m_lead->setVisible(hasRecords &&
                       std::none_of(findings.begin(), findings.end(), std::mem_fn(&Finding::isProminent)));
    m_rest->setText(tr("%1 more are in the Report, under More.").arg(findings.size() - m_cards.size()));
    m_rest->setVisible(findings.size() > m_cards.size());
}

} // namespace gapline
