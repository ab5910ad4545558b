// A round as lanes of segments, each with the name, the length and the colour that it has in the window.

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/html/sections.h"
#include "model/profile/rounds_text.h"
#include "model/report/rounds_report.h"
#include "model/timeline/focus.h"
#include "model/timeline/item_text.h"
#include "model/timeline/mix_kinds.h"

#include <bit>

namespace gapline {
namespace {

constexpr size_t kMostLanesOfKind = 4;
constexpr size_t kMostRowsOfLane = 4;
/// In one figure. Beyond that, short ones are drawn together.
constexpr size_t kMostPieces = 1500;
constexpr int kFinestBits = 15;
constexpr std::array kZooms{1, 4, 16, 64};
constexpr int64_t kTicksInView = 8;

/// One segment, or slices that are too short to draw apart.
struct Piece {
    std::optional<Segment> segment;
    SliceRow::Run run;
};

struct Track {
    const Lane* lane = nullptr;
    size_t row = 0;
    std::vector<Piece> pieces;
};

size_t countIn(const SliceRow& row, const TimeRange& range)
{
    const size_t last = row.firstEndingFrom(range.endNs);
    const bool isLastInside = last < row.size() && row.startNs(last) < range.endNs;
    return last - row.firstEndingFrom(range.startNs + 1) + (isLastInside ? 1 : 0);
}

size_t countIn(const Lane& lane, const TimeRange& range)
{
    size_t count = 0;
    for (const SliceRow& row : lane.rows)
        count += countIn(row, range);
    return count;
}

/// The fullest of each kind, in the window's order. `leftOutCount` gets the number of the others.
std::vector<const Lane*> lanesIn(const Timeline& timeline, const TimeRange& range, int64_t& leftOutCount)
{
    std::vector<const Lane*> chosen;
    for (const LaneKind kind :
         {LaneKind::Phases, LaneKind::Calls, LaneKind::Waiting, LaneKind::Running, LaneKind::Gaps}) {
        std::vector<const Lane*> lanes;
        for (const Lane& lane : timeline.lanes()) {
            if (lane.kind == kind && countIn(lane, range) > 0)
                lanes.push_back(&lane);
        }
        std::ranges::stable_sort(lanes, std::greater(), [&](const Lane* lane) { return countIn(*lane, range); });
        const size_t count = std::min(lanes.size(), kMostLanesOfKind);
        leftOutCount += static_cast<int64_t>(lanes.size() - count);
        for (const Lane* lane : std::span(lanes).first(count)) {
            for (size_t row = kMostRowsOfLane; row < lane->rows.size(); ++row)
                leftOutCount += countIn(lane->rows[row], range) > 0 ? 1 : 0;
        }
        std::copy_n(lanes.begin(), count, std::back_inserter(chosen));
    }
    std::ranges::sort(chosen);
    return chosen;
}

std::vector<Piece> piecesOf(const Profile& profile, const Lane& lane, size_t row, const VisibleRange& visible)
{
    const TimeRange range{visible.fromNs, visible.toNs};
    const auto isInside = [&](int64_t startNs, int64_t endNs) {
        return range.holds(startNs) || (startNs < range.startNs && endNs > range.startNs);
    };
    std::vector<Piece> pieces;
    for (const SliceRow::Run& run : lane.rows[row].runsIn(visible)) {
        if (run.count > 1) {
            if (isInside(run.startNs, run.endNs))
                pieces.push_back({std::nullopt, run});
            continue;
        }
        const Item item = Timeline::itemAt(lane, row, run.first);
        for (const Segment& segment : segmentsOf(profile, item, lane.kind, {range, visible.bucketNs()})) {
            if (isInside(segment.range.startNs, segment.range.endNs))
                pieces.push_back({segment, run});
        }
    }
    return pieces;
}

/// As finely as the limit on pieces allows.
std::vector<Track> tracksOf(const Profile& profile, const std::vector<const Lane*>& lanes, const TimeRange& range)
{
    const int lengthBits = static_cast<int>(std::bit_width(static_cast<uint64_t>(range.lengthNs())));
    for (int shift = 0;; shift = std::max(shift + 1, lengthBits - kFinestBits)) {
        // Without buckets, a long round would be walked call by call only to be thrown away.
        const auto isCrowded = [&](const Lane* lane) { return countIn(*lane, range) > kMostPieces; };
        if (shift == 0 && (lengthBits > 2 * kFinestBits || std::ranges::any_of(lanes, isCrowded)))
            continue;
        std::vector<Track> tracks;
        size_t count = 0;
        for (const Lane* lane : lanes) {
            for (size_t row = 0; row < std::min(lane->rows.size(), kMostRowsOfLane); ++row) {
                std::vector<Piece> pieces = piecesOf(profile, *lane, row, {range.startNs, range.endNs, shift});
                count += pieces.size();
                if (!pieces.empty())
                    tracks.push_back({lane, row, std::move(pieces)});
            }
        }
        if (count <= kMostPieces || shift >= lengthBits)
            return tracks;
    }
}

Html placeIn(const TimeRange& range, const TimeRange& piece)
{
    const TimeRange shown = piece.within(range);
    return Html().add("margin-left:{:.4f}%;width:{:.4f}%", percentOf(shown.startNs - range.startNs, range.lengthNs()),
                      percentOf(shown.lengthNs(), range.lengthNs()));
}

/// The line that a segment comes from, if the trace has kept it.
std::string_view codeOf(const Subject& subject, const Segment& segment)
{
    const Index call = callOf(subject.profile(), segment);
    // Host code lies between two lines, and the later alone would look like its cause.
    if (call == kNoIndex || segment.look == Look::HostCode)
        return {};
    return trimmed(keptLineAt(subject, subject.trace().sites[subject.trace().calls[call].site]));
}

Html tipOf(std::string_view lines, std::string_view meaning, std::string_view code)
{
    Html tip;
    tip.add("<div class=tip><b>{}</b>", before(lines, "\n"));
    if (!meaning.empty())
        tip.add("<p>{}</p>", meaning);
    if (const std::string_view rest = after(lines, "\n"); !rest.empty())
        tip.add("<p class=muted>{}</p>", rest);
    if (!code.empty())
        tip.add("<code>{}</code>", code);
    return tip.add("</div>\n");
}

/// The whole name, if a desktop's screen has room for it.
std::string labelIn(const Profile& profile, const Segment& segment, const TimeRange& range)
{
    constexpr double kCharactersInView = 130;
    std::string name = nameOf(profile, segment);
    const double room = kCharactersInView * ratio(segment.range.within(range).lengthNs(), range.lengthNs());
    if (static_cast<double>(name.size()) <= room)
        return name;
    return shortNameOf(profile, segment);
}

Html segmentHtml(const Subject& subject, const Segment& segment, const TimeRange& range)
{
    const Timeline& timeline = subject.timeline;
    const bool isSum = segment.look == Look::Gap || segment.look == Look::ShortSteps;
    const bool hasCause = segment.lane == LaneKind::Gaps && !isSum;
    std::string lines = tooltipOf(timeline, segment);
    if (segment.look == Look::ShortSteps)
        lines = titleOf(timeline, segment) + "\nToo short to draw apart";
    if (segment.range.within(range) != segment.range)
        lines += "\nIt reaches beyond this picture";
    const Html paint = paintAttributes(rgbOf(timeline, segment), hatchOf(segment.look),
                                       isEstimate(subject.profile(), segment.item) ? "segment estimate" : "segment",
                                       placeIn(range, segment.range));
    return Html().add("<div {}><span>{}</span><span>{}</span></div>{}", paint,
                      labelIn(subject.profile(), segment, range),
                      hasLength(subject.trace(), segment) ? lengthOf(timeline, segment) : "",
                      tipOf(lines, hasCause ? meaningOf(segment.look) : "", codeOf(subject, segment)));
}

struct Share {
    std::string name;
    uint32_t rgb = 0;
    Hatch pattern = Hatch::Solid;
    int64_t ns = 0;
};

const char* nounOfSlices(LaneKind kind)
{
    if (kind == LaneKind::Calls)
        return "call";
    if (kind == LaneKind::Phases)
        return "phase";
    return kind == LaneKind::Gaps ? "gap" : "command";
}

/// Each kind gets as much of the height as it has of the time.
Html runHtml(const Timeline& timeline, const Track& track, const SliceRow::Run& run, const TimeRange& range)
{
    constexpr size_t kMostShares = 6;
    const Lane& lane = *track.lane;
    const size_t end = run.first + run.count;
    const MixIndex::Mix mix =
        lane.mixes.empty() ? MixIndex::Mix{run.busyNs} : lane.mixes[track.row].mixOf(run.first, end);
    std::vector<Share> shares;
    for (size_t kind = 0; kind < mix.size(); ++kind) {
        if (mix[kind] > 0)
            shares.push_back(
                {nameOfKind(timeline, lane, kind), rgbOfKind(lane, kind), hatchOf(lookOfKind(lane, kind)), mix[kind]});
    }
    std::ranges::stable_sort(shares, std::greater(), &Share::ns);
    shares.resize(std::min(shares.size(), kMostShares));
    const bool isRough = !lane.estimates.empty() && lane.estimates[track.row].mixOf(run.first, end)[0] > 0;
    const char* about = isRough ? "~" : "";
    std::string lines = fmt::format("{}, {}{} in all\nToo short to draw apart",
                                    formatCount(static_cast<int64_t>(run.count), nounOfSlices(lane.kind)), about,
                                    formatDuration(run.busyNs));
    Html stops;
    int64_t belowNs = 0;
    for (const Share& share : shares) {
        constexpr size_t kMostNameBytes = 80;
        lines += fmt::format("\n{}: {}{}", share.name.substr(0, kMostNameBytes), about, formatDuration(share.ns));
        belowNs += share.ns;
        stops.add("#{:06x}{} 0 {:.0f}%,", share.rgb, share.pattern == Hatch::Solid ? "" : "90",
                  percentOf(belowNs, run.endNs - run.startNs));
    }
    return Html().add(R"(<div class="segment many" style="background:linear-gradient(0deg,{}#0000 0);{}"></div>{})",
                      stops, placeIn(range, {run.startNs, run.endNs}), tipOf(lines, "", ""));
}

/// One for each zoom, of which the style sheet shows the chosen.
Html axesOf(const TimeRange& range)
{
    Html axes;
    for (const int zoom : kZooms) {
        const int64_t stepNs = tickStepOf(range.lengthNs(), zoom * kTicksInView);
        axes.add("<div class=\"axis zoom{}\">", zoom);
        for (int64_t ns = 0; ns < range.lengthNs(); ns += stepNs) {
            // Three digits cannot tell all ticks of a high zoom apart, and a rounded label would be in the wrong place.
            int64_t digits = ns;
            while (digits > 0 && digits % 10 == 0)
                digits /= 10;
            if (digits < 1000)
                axes.add("{}", tickAt(ns, range.lengthNs()));
        }
        axes.add("</div>");
    }
    return axes;
}

std::string titleOfLane(const Timeline& timeline, const Lane& lane)
{
    if (lane.kind == LaneKind::Waiting || lane.kind == LaneKind::Running)
        return timeline.queueTitle(lane.owner) + (lane.kind == LaneKind::Waiting ? " waiting" : " running");
    if (lane.kind == LaneKind::Phases)
        return lane.fullTitle;
    if (lane.kind == LaneKind::Gaps)
        return "gaps";
    return lane.title.empty() ? "calls" : lane.title;
}

/// `name` tells its controls from those of another figure.
Html figureOf(const Subject& subject, const TimeRange& range, const char* name)
{
    const Timeline& timeline = subject.timeline;
    int64_t leftOutCount = 0;
    const std::vector<Track> tracks = tracksOf(subject.profile(), lanesIn(timeline, range, leftOutCount), range);
    if (tracks.empty())
        return {};
    Html titles;
    Html lanes;
    const Lane* last = nullptr;
    for (const Track& track : tracks) {
        const Lane& lane = *track.lane;
        if (!last || last->heading != lane.heading) {
            titles.add("<div class=heading><span>{}</span></div>", timeline.lanes()[lane.heading].title);
            lanes.add("<div class=heading></div>");
        }
        const char* height = lane.kind == LaneKind::Waiting || lane.kind == LaneKind::Phases ? "thin" : "";
        titles.add("<div class=\"lane {}\"><span>{}</span></div>", height,
                   last == &lane ? "" : titleOfLane(timeline, lane));
        lanes.add("<div class=\"lane {}\">\n", height);
        for (const Piece& piece : track.pieces)
            lanes.add("{}", piece.segment ? segmentHtml(subject, *piece.segment, range)
                                          : runHtml(timeline, track, piece.run, range));
        lanes.add("</div>");
        last = &lane;
    }
    Html zooms;
    for (const int zoom : kZooms)
        zooms.add(R"(<label><input type=radio name="{0}" class="zoom{1}" {2}>×{1}</label>)", name, zoom,
                  zoom == 1 ? "checked" : "");
    const std::string leftOut =
        leftOutCount > 0 ? fmt::format(" Left out: {}.", formatCount(leftOutCount, "quieter lane")) : "";
    return Html().add(
        "<figure class=round><figcaption><span>{}{} <span class=screen>Point at a segment for its name, length, cause "
        "and line.</span></span>"
        "<span class=zooms>Zoom {}</span></figcaption><div class=lanes><div class=titles><div class=axis></div>{}</div>"
        "<div class=scroll><div class=plot>{}{}</div></div></div></figure>\n",
        describeMoment(subject.trace(), range), leftOut, zooms, titles, axesOf(range), lanes);
}

struct TypicalRound {
    const Part* loop = nullptr;
    TimeRange range;
};

/// The one that the window opens on, if that is in the range. Else the range's nearest to the median.
TypicalRound typicalRoundOf(const Subject& subject)
{
    const Profile& profile = subject.profile();
    const TimeRange shown = subject.shown().range;
    const Part* loop =
        subject.excerpt ? partAt(profile.parts, shown.startNs + shown.lengthNs() / 2) : mainLoopOf(profile);
    if (!loop || loop->kind != Part::Steady)
        return {};
    // The window opens elsewhere if the loop is little of the devices' work.
    const TimeRange opening = firstViewOf(profile);
    if (!subject.excerpt && opening.within(loop->range) != opening)
        return {};
    const auto distanceOf = [&](const TimeRange& range) {
        const bool isOpening = range.startNs == opening.startNs;
        return isOpening ? -1 : std::abs(range.lengthNs() - loop->spread.medianNs);
    };
    TypicalRound best;
    for (const Round& round : loop->spread.all) {
        const bool isWhole = !round.range.isEmpty() && round.range.within(shown) == round.range;
        if (isWhole && (!best.loop || distanceOf(round.range) < distanceOf(best.range)))
            best = {loop, round.range};
    }
    return best;
}

} // namespace

RoundSection roundSection(const Subject& subject)
{
    const Profile& profile = subject.profile();
    const auto [loop, typical] = typicalRoundOf(subject);
    if (!loop) {
        const TimeRange run{profile.trace.startNs, profile.trace.endNs};
        const TimeRange range =
            subject.excerpt || profile.work.isEmpty() ? subject.shown().range.within(run) : profile.work;
        return {"Timeline", range.isEmpty() ? Html() : figureOf(subject, range, "range")};
    }
    Page spread(Markup::Html);
    addRounds(spread, profile, loop->range.within(subject.shown().range), false);
    Html body = figureOf(subject, typical, "typical");
    body.add("{}", Html(spread));
    const TimeRange slowest = loop->spread.slowest.range;
    if (haveNotableSlowRounds(*loop) && slowest.within(subject.shown().range) == slowest)
        body.add("<details><summary>The slowest {}, {}</summary>{}</details>", nounOfRounds(*loop),
                 formatDuration(slowest.lengthNs()), figureOf(subject, slowest, "slowest"));
    return {fmt::format("A typical {}, {}", nounOfRounds(*loop), formatDuration(typical.lengthNs())), body};
}

} // namespace gapline
