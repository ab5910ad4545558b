#include "views/panels/rounds_panel.h"

#include "model/base/text.h"
#include "model/profile/rounds_text.h"
#include "model/timeline/focus.h"
#include "views/style/look.h"
#include "views/timeline/rounds_view.h"

namespace gapline {

RoundsPanel::RoundsPanel(Session& session)
    : m_session(session), m_text(wrappedLabel("roundDifferences")), m_rounds(new RoundsView(session))
{
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    m_text->setContentsMargins(4, 4, 4, 2);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_rounds->setObjectName("slowAndTypical");
    stackIn(this, {m_text, m_rounds}, m_rounds);
    connect(&session, &Session::timelineChanged, this, &RoundsPanel::showSlowest);
}

void RoundsPanel::showSlowest()
{
    const Part* loop = m_session.isReady() ? mainLoopOf(m_session.timeline()->profile()) : nullptr;
    if (loop && loop->spread.count > 0)
        return showRound(*loop, loop->spread.slowest);
    m_rounds->setRounds({});
    m_text->setText(m_session.isReady() ? tr("This run has no loop.") : QString());
}

void RoundsPanel::showRound(const Part& loop, const Round& round)
{
    const Profile& profile = m_session.timeline()->profile();
    const QString noun = nounOfRounds(loop);
    const QString number = toQString(formatCount(round.number));
    const QString title = round.number == loop.spread.slowest.number ? tr("The slowest %1, number %2").arg(noun, number)
                                                                     : tr("Number %1").arg(number);
    const auto lengthOf = [](const TimeRange& range) { return toQString(formatDuration(range.lengthNs())); };
    m_rounds->setRounds({{m_session.timeline(), round.range, title, lengthOf(round.range)},
                         {m_session.timeline(), loop.typicalRound, tr("A typical one"), lengthOf(loop.typicalRound)}});

    std::string text = formatCount(loop.spread.count, nounOfRounds(loop)) + ": " + describeSpread(profile, loop) + '.';
    for (const SlowRound& slow : profile.slowRoundsOf(loop).rounds) {
        if (slow.round.number == round.number)
            text += " In this one: " + describeDifferences(profile.trace, loop, slow);
    }
    m_text->setText(toQString(text));
}

} // namespace gapline
