#include "views/session/session.h"

#include "model/analysis/host_runs.h"

#include "model/analysis/host_moments.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "views/session/source_file.h"

namespace gapline {
namespace {

std::string textOfSite(const Trace& trace, const std::vector<Frame>& stack)
{
    const auto site = std::ranges::find_if(stack, &Frame::isSite);
    if (site == stack.end() || site->file.empty())
        return {};
    const HostSource source = findHostSource(trace, *site);
    const auto line = source.lines.find(site->line);
    return source.isAsItRan && line != source.lines.end() ? printable(trimmed(line->second)) : "";
}

/// A sample in this occurrence, if that is a gap, whose stack passes through the place.
std::optional<Item> sampleAt(const Profile& profile, const Item& occurrence, const std::string& place)
{
    if (occurrence.kind != Item::Gap)
        return std::nullopt;
    const Trace& trace = profile.trace;
    const auto isThere = [&](Index frame) { return trace.sites[trace.samples.frames[frame].site].place == place; };
    for (Index thread = 0; thread < trace.samples.byThread.size(); ++thread) {
        const TimeRange extent = profile.extentOf(occurrence);
        for (const Sample& sample : samplesIn(trace, thread, extent)) {
            if (sample.path != kNoIndex && std::ranges::any_of(trace.samples.paths[sample.path].frames, isThere))
                return Item{Item::Samples, static_cast<Index>(&sample - trace.samples.byThread[thread].data()), thread};
        }
    }
    return std::nullopt;
}

} // namespace

std::shared_ptr<const Timeline> shared(std::unique_ptr<Timeline> timeline)
{
    return {timeline.release(),
            [](const Timeline* unused) { QThreadPool::globalInstance()->start([unused] { delete unused; }); }};
}

void Session::setTimeline(std::shared_ptr<const Timeline> timeline)
{
    select(std::nullopt);
    clearEvents();
    setRange(std::nullopt);
    m_timeline = std::move(timeline);
    m_comparison.reset();
    m_before.reset();
    m_after.reset();
    m_findings.clear();
    m_notes = m_timeline ? m_timeline->trace().notes : std::vector<Note>();
    emit timelineChanged(true);
    setExcerpt(nullptr);
    emit comparisonChanged();
    emit notesChanged();
}

void Session::updateTimeline(std::shared_ptr<const Timeline> timeline)
{
    if (!m_timeline)
        return setTimeline(std::move(timeline));
    clearEvents();
    const bool hadSelection = m_selection.has_value();
    m_segment = m_segment ? sameSegment(*timeline, *m_timeline, *m_segment) : std::nullopt;
    m_selection = m_segment ? std::optional(m_segment->item) : std::nullopt;
    m_timeline = std::move(timeline);
    m_insight.reset();
    m_findings.clear();
    m_notes = m_timeline->trace().notes;
    emit timelineChanged(false);
    setExcerpt(nullptr);
    if (m_range)
        judgeRange();
    emit notesChanged();
    if (hadSelection)
        lookIntoSelection();
}

void Session::setComparison(std::shared_ptr<const Comparison> comparison, std::shared_ptr<const Timeline> before,
                            std::shared_ptr<const Timeline> after)
{
    m_after = std::move(after);
    m_comparison = std::move(comparison);
    m_before = std::move(before);
    setExcerpt(m_excerpt);
    emit comparisonChanged();
}

void Session::setRange(const std::optional<TimeRange>& range)
{
    if (std::exchange(m_range, range) == range)
        return;
    judgeRange();
    emit rangeChanged();
}

void Session::judgeRange()
{
    if (!m_range || m_range->isEmpty() || !isReady())
        return setExcerpt(nullptr);
    const auto work = [this, range = *m_range, timeline = m_timeline](const Job& job) -> LatestJob::Delivery {
        return [this, excerpt = std::make_shared<const Analysis>(timeline->profile(), range, job)] {
            setExcerpt(excerpt);
        };
    };
    m_judging.start(tr("Analysing the range"), work, [this](const QString&) { setExcerpt(nullptr); });
}

void Session::setExcerpt(std::shared_ptr<const Analysis> excerpt)
{
    m_judging.cancel();
    m_excerpt = std::move(excerpt);
    m_findings = isReady()
                     ? listFindings(m_timeline->profile(), m_excerpt.get(), m_after ? nullptr : m_comparison.get())
                     : std::vector<Finding>();
    m_shownFinding.reset();
    emit findingsChanged();
}

void Session::showFinding(size_t index, size_t occurrence)
{
    setEvents(eventsOf(m_findings[index]), occurrence, index);
}

void Session::resumeFinding(size_t index, size_t occurrence)
{
    m_events = std::make_shared<const EventSet>(eventsOf(m_findings[index]));
    m_position = occurrence < m_events->items.size() ? occurrence : 0;
    m_shownFinding = index;
    emit eventsChanged();
}

bool Session::isAtOccurrence() const
{
    return m_shownFinding && !m_events->items.empty() && m_selection == m_events->items[m_position];
}

void Session::selectSampledLine()
{
    if (!isAtOccurrence())
        return;
    const std::string place = m_findings[*m_shownFinding].place().place;
    const std::vector<Item>& occurrences = m_events->items;
    // A short gap may have no sample of its own.
    for (size_t i = 0; i < occurrences.size(); ++i) {
        const Item& occurrence = occurrences[(m_position + i) % occurrences.size()];
        if (const std::optional<Item> sample = sampleAt(m_timeline->profile(), occurrence, place)) {
            select(sample);
            emit frameAsked(place);
            return;
        }
    }
}

void Session::select(const std::optional<Item>& item)
{
    selectSegment(item ? std::optional(mainSegmentOf(m_timeline->profile(), *item)) : std::nullopt);
}

void Session::selectSegment(const std::optional<Segment>& segment)
{
    m_selection = segment ? std::optional(segment->item) : std::nullopt;
    if (std::exchange(m_segment, segment) != segment)
        lookIntoSelection();
}

void Session::stepAlike(int direction)
{
    if (!m_segment || !kindOf(m_timeline->profile(), *m_segment))
        return;
    const bool isStepping = m_events && !m_events->segments.empty() && m_events->segments[m_position] == m_segment;
    if (isStepping)
        step(direction);
    else
        findEvents(segmentsLike(*m_segment, direction));
}

void Session::findLikeness()
{
    const auto work = [this, timeline = m_timeline, segment = *m_segment](const Job& job) -> LatestJob::Delivery {
        return [this, likeness = likenessOf(timeline->profile(), segment, job)] {
            m_insight->likeness = likeness;
            emit insightChanged();
        };
    };
    m_looking.start({}, work, [this](const QString& message) { emit failed(message); });
}

void Session::lookIntoSelection()
{
    m_looking.cancel();
    m_insight.reset();
    emit selectionChanged();
    if (!m_selection)
        return emit insightChanged();
    const auto work = [this, timeline = m_timeline, segment = *m_segment](const Job&) -> LatestJob::Delivery {
        const Item& item = segment.item;
        const Trace& trace = timeline->trace();
        Insight insight{explain(timeline->profile(), segment)};
        // For a gap, the line of code that matters is that of the call that is responsible.
        const std::vector<Index>& blamed = insight.explanation.calls;
        const bool hasOneCause = segment.look != Look::Gap && segment.look != Look::ShortSteps;
        const Index own = hasOneCause || blamed.empty() ? callWithSiteOf(timeline->profile(), segment) : blamed[0];
        const Item subject = item.kind == Item::Gap && own != kNoIndex ? Item{Item::Call, own} : item;
        CallId call{};
        CommandId command{};
        for (const Item& part : {subject, timeline->partnerOf(subject).value_or(subject)}) {
            call = part.kind == Item::Call ? trace.callIds[part.index] : call;
            command = part.kind == Item::Command ? trace.commandIds[part.index] : command;
        }
        try {
            insight.stored = readDetails(trace.source->databasePath(), call, command);
            insight.sourceLine = textOfSite(trace, insight.stored.stack);
        } catch (const Error& error) {
            insight.problem = error.what();
        }
        if (item.kind == Item::Samples)
            insight.stored.stack = stackOf(trace, trace.samples.byThread[item.device][item.index]);
        return [this, insight] {
            m_insight = insight;
            findLikeness();
            emit insightChanged();
        };
    };
    m_looking.start({}, work, [this](const QString& message) { emit failed(message); });
}

void Session::reveal(const Item& item)
{
    select(item);
    emit selectionRevealed();
}

void Session::reveal(const TimeRange& range)
{
    if (m_timeline)
        emit rangeRevealed(range);
}

void Session::showEvents(EventSet events)
{
    const size_t first = events.first;
    setEvents(std::move(events), first, std::nullopt);
}

void Session::setEvents(EventSet events, size_t position, std::optional<size_t> finding)
{
    m_finding.cancel();
    m_events = std::make_shared<const EventSet>(std::move(events));
    m_position = position;
    m_shownFinding = finding;
    emit eventsChanged();
    if (!m_events->items.empty())
        showEvent();
}

void Session::showEvent()
{
    if (m_events->segments.empty())
        return reveal(m_events->items[m_position]);
    selectSegment(m_events->segments[m_position]);
    emit segmentRevealed();
}

void Session::findEvents(const EventFinder& finder)
{
    if (!isReady())
        return;
    m_finding.start(
        tr("Searching"),
        [this, finder, timeline = m_timeline](const Job& job) -> LatestJob::Delivery {
            return [this, events = std::make_shared<EventSet>(finder(timeline->profile(), job))] {
                showEvents(std::move(*events));
            };
        },
        [this](const QString& message) { emit failed(message); });
}

void Session::clearEvents()
{
    m_finding.cancel();
    m_shownFinding.reset();
    if (std::exchange(m_events, nullptr))
        emit eventsChanged();
}

void Session::step(int direction)
{
    if (!m_events || m_events->items.empty())
        return;
    m_position = (m_position + m_events->items.size() + static_cast<size_t>(direction)) % m_events->items.size();
    emit eventsChanged();
    showEvent();
}

void Session::setNotes(std::vector<Note> notes)
{
    m_notes = std::move(notes);
    emit notesChanged();
}

} // namespace gapline
