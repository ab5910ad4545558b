#include "model/clock/clock_fit.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <span>

namespace gapline {
namespace {

using Bound = ClockFit::Bound;
using Bucket = ClockFit::Bucket;
using Buckets = std::span<const Bucket* const>;

constexpr int kBucketShift = 28;
constexpr size_t kCompactEvery = 256;
constexpr size_t kErrorParts = 6;
constexpr double kUsualSlope = 600e-6; // NTP slews the host clock by up to 500 ppm.
constexpr double kMostDrift = 50e-6;   // Of one crystal against another.
constexpr double kMaxSlope = 0.01;
constexpr double kMaxLinkSlope = 0.5;
constexpr double kRoundingNs = 3;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Keeps the bounds that some line could touch first: the upper hull of floors, or the lower hull of ceilings.
void reduceToHull(std::vector<Bound>& bounds, bool areFloors)
{
    const int sign = areFloors ? 1 : -1;
    std::sort(bounds.begin(), bounds.end(), [&](const Bound& a, const Bound& b) {
        return a.raw != b.raw ? a.raw < b.raw : sign * a.offsetNs > sign * b.offsetNs;
    });
    size_t size = 0;
    for (const Bound c : bounds) {
        if (size > 0 && bounds[size - 1].raw == c.raw)
            continue;
        for (; size >= 2; --size) {
            const Bound& a = bounds[size - 2];
            const Bound& b = bounds[size - 1];
            const long double turn = static_cast<long double>(b.raw - a.raw) * (c.offsetNs - a.offsetNs) -
                                     static_cast<long double>(c.raw - a.raw) * (b.offsetNs - a.offsetNs);
            if (sign * turn < 0)
                break;
        }
        bounds[size++] = c;
    }
    bounds.resize(size);
}

/// offset(raw) = origin.offsetNs + shift + (raw - origin.raw) * slope. The origin keeps the doubles small.
struct Line {
    Bound origin;
    double shift = 0;
    double slope = 0;

    double above(const Bound& bound) const
    {
        return static_cast<double>(origin.offsetNs - bound.offsetNs) + shift +
               static_cast<double>(bound.raw - origin.raw) * slope;
    }
    int64_t at(int64_t raw) const { return origin.offsetNs + std::llround(above({raw, origin.offsetNs})); }
};

/// The bounds of some buckets, as a floor and a ceiling.
class Corridor {
public:
    Corridor(Buckets buckets, ClockFit::Kind weakest)
    {
        for (const Bucket* bucket : buckets) {
            append(m_floor, bucket->bounds[ClockFit::NotBefore]);
            for (size_t kind = ClockFit::NotAfter; kind <= weakest; ++kind)
                append(m_ceiling, bucket->bounds[kind]);
        }
        reduceToHull(m_floor, true);
        reduceToHull(m_ceiling, false);
    }

    /// How far the line could move down and up. Infinite on a side with no bound.
    std::pair<double, double> room(const Line& line) const
    {
        std::pair room(kInfinity, kInfinity);
        for (const Bound& bound : m_floor)
            room.first = std::min(room.first, line.above(bound));
        for (const Bound& bound : m_ceiling)
            room.second = std::min(room.second, -line.above(bound));
        return room;
    }

    double margin(const Line& line) const
    {
        const auto [down, up] = room(line);
        return std::min(down, up);
    }

    /// The line of this slope that is furthest from the bounds.
    Line centred(double slope) const
    {
        Line line{m_floor.empty() ? m_ceiling.front() : m_floor.front(), 0, slope};
        const auto [down, up] = room(line);
        line.shift = std::isinf(down) ? up : std::isinf(up) ? -down : (up - down) / 2;
        return line;
    }

    bool allowsConstant() const { return margin(centred(0)) >= 0; }

    /// The margin is concave in the slope, so a ternary search finds the best.
    Line widest() const
    {
        double low = -kMaxSlope;
        double high = kMaxSlope;
        for (int step = 0; step < 80; ++step) {
            const double third = (high - low) / 3;
            if (margin(centred(low + third)) < margin(centred(high - third)))
                low += third;
            else
                high -= third;
        }
        // Bounds that all lie to one side of each other ask for an ever steeper line; the least that fits will do.
        double slope = (low + high) / 2;
        if (std::abs(slope) > kMaxSlope * 0.999) {
            while (std::abs(slope) > 1e-12 && margin(centred(slope / 1.1)) >= kRoundingNs)
                slope /= 1.1;
        }
        return centred(slope);
    }

private:
    static void append(std::vector<Bound>& to, const std::vector<Bound>& from)
    {
        to.insert(to.end(), from.begin(), from.end());
    }

    std::vector<Bound> m_floor;
    std::vector<Bound> m_ceiling;
};

class Solver {
public:
    Solver(Buckets buckets, ClockFit::Kind weakest) : m_buckets(buckets), m_weakest(weakest) {}

    /// Empty if the bounds of blocking writes were asked for and do not hold.
    std::optional<ClockFit::Result> run()
    {
        if (!fit(0, m_buckets.size() - 1))
            return std::nullopt;
        const Piece& first = m_pieces.front();
        const int64_t firstRaw = m_buckets.front()->firstRaw;
        addSegment(0, first.line.at(firstRaw), 0);
        addLine(firstRaw, first.line);
        for (size_t i = 1; i < m_pieces.size(); ++i)
            join(m_pieces[i - 1], m_pieces[i]);
        const int64_t lastRaw = m_buckets.back()->lastRaw;
        addSegment(lastRaw, m_pieces.back().line.at(lastRaw), 0);
        return std::move(m_result);
    }

private:
    struct Piece {
        size_t first;
        size_t last;
        Line line;
    };

    Buckets range(size_t first, size_t last) const { return m_buckets.subspan(first, last - first + 1); }

    bool tryLine(size_t first, size_t last, ClockFit::Kind weakest)
    {
        const Corridor corridor(range(first, last), weakest);
        Line line = corridor.centred(0);
        if (!corridor.allowsConstant()) {
            const Line sloped = corridor.widest();
            // A steep line stretches every duration, so only bounds that are certain may call for one.
            const bool isCalledFor = std::abs(sloped.slope) <= kUsualSlope ||
                                     !Corridor(range(first, last), ClockFit::NotAfter).allowsConstant();
            if (corridor.margin(sloped) >= kRoundingNs && isCalledFor)
                line = sloped;
            else if (weakest != ClockFit::NotAfter || first != last)
                return false;
            else
                m_result.contradictionNs =
                    std::max<int64_t>(m_result.contradictionNs, std::llround(-corridor.margin(line)));
        }
        m_pieces.push_back({first, last, line});
        m_result.errorNs = std::max(m_result.errorNs, errorOf(m_pieces.back(), weakest));
        return true;
    }

    /// Part by part, since bounds at one end say little about the other. A part with loose bounds or none, such as the
    /// middle of a long batch, is still within drifting distance of a part with tight ones.
    int64_t errorOf(const Piece& piece, ClockFit::Kind weakest) const
    {
        struct Part {
            int64_t raw;
            std::array<double, 2> room;
        };
        const size_t count = piece.last - piece.first + 1;
        const size_t partCount = std::min(count, kErrorParts);
        std::vector<Part> parts;
        for (size_t i = 0; i < partCount; ++i) {
            const Buckets buckets =
                range(piece.first + i * count / partCount, piece.first + (i + 1) * count / partCount - 1);
            const auto [down, up] = Corridor(buckets, weakest).room(piece.line);
            parts.push_back(
                {std::midpoint(buckets.front()->firstRaw, buckets.back()->lastRaw), {std::abs(down), std::abs(up)}});
        }
        double errorNs = 0;
        for (const Part& part : parts) {
            for (size_t side = 0; side < 2; ++side) {
                double room = kInfinity;
                for (const Part& other : parts)
                    room = std::min(room, other.room[side] +
                                              kMostDrift * static_cast<double>(std::abs(other.raw - part.raw)));
                errorNs = std::isinf(room) ? errorNs : std::max(errorNs, room);
            }
        }
        return std::llround(errorNs);
    }

    /// Neighbouring pieces share a bucket where they can, which gives room to pass from one line to the next.
    bool fit(size_t first, size_t last)
    {
        if (tryLine(first, last, m_weakest))
            return true;
        if (m_weakest == ClockFit::MaybeNotAfter && first == last)
            return false;
        if (m_weakest == ClockFit::LikelyNotAfter && last - first <= 1 && tryLine(first, last, ClockFit::NotAfter))
            return true;
        const size_t middle = (first + last) / 2;
        return fit(first, middle) && fit(middle == first ? last : middle, last);
    }

    int64_t rawBetween(size_t before, size_t after) const
    {
        return std::midpoint(m_buckets[before]->lastRaw, m_buckets[after]->firstRaw);
    }

    void join(const Piece& left, const Piece& right)
    {
        int64_t from = m_buckets[left.last]->lastRaw;
        int64_t to = m_buckets[right.first]->firstRaw;
        if (left.last == right.first) {
            const size_t shared = left.last;
            from = left.first == shared ? m_buckets[shared]->firstRaw : rawBetween(shared - 1, shared);
            to = right.last == shared ? m_buckets[shared]->lastRaw : rawBetween(shared, shared + 1);
            // Both lines fit here, and so does anything between them. If they cross, that is the place to change.
            const auto apartAt = [&](int64_t raw) {
                return static_cast<double>(left.line.at(raw) - right.line.at(raw));
            };
            if (apartAt(from) * apartAt(to) < 0) {
                const double share = apartAt(from) / (apartAt(from) - apartAt(to));
                from = to = from + std::llround(share * static_cast<double>(to - from));
            }
        }
        const auto rise = static_cast<double>(right.line.at(to) - left.line.at(from));
        if (std::abs(rise) < kMaxLinkSlope * static_cast<double>(to - from))
            addSegment(from, left.line.at(from), rise / static_cast<double>(to - from));
        addLine(to, right.line);
    }

    void addLine(int64_t from, const Line& line) { addSegment(from, line.at(from), line.slope); }

    void addSegment(int64_t from, int64_t offsetNs, double slope)
    {
        std::vector<ClockSegment>& segments = m_result.map.segments;
        while (!segments.empty() && segments.back().rawFrom >= from)
            segments.pop_back();
        if (segments.empty() || slope != 0 || segments.back().slope != 0 || segments.back().offsetNs != offsetNs)
            segments.push_back({from, offsetNs, slope});
    }

    Buckets m_buckets;
    ClockFit::Kind m_weakest;
    std::vector<Piece> m_pieces;
    ClockFit::Result m_result;
};

} // namespace

void ClockFit::add(Kind kind, int64_t raw, int64_t hostNs)
{
    const int64_t key = raw >> kBucketShift;
    const bool isLatest = !m_buckets.empty() && m_buckets.rbegin()->first == key;
    Bucket& bucket = isLatest ? m_buckets.rbegin()->second : m_buckets[key];
    bucket.firstRaw = std::min(bucket.firstRaw, raw);
    bucket.lastRaw = std::max(bucket.lastRaw, raw);
    bucket.isReduced = false;
    std::vector<Bound>& bounds = bucket.bounds[kind];
    bounds.push_back({raw, hostNs - raw});
    if (bounds.size() % kCompactEvery == 0)
        reduceToHull(bounds, kind == NotBefore);
}

ClockFit::Result ClockFit::solve()
{
    std::vector<const Bucket*> buckets;
    for (auto& [key, bucket] : m_buckets) {
        for (size_t kind = 0; kind < bucket.bounds.size() && !bucket.isReduced; ++kind) {
            reduceToHull(bucket.bounds[kind], kind == NotBefore);
            bucket.bounds[kind].shrink_to_fit();
        }
        bucket.isReduced = true;
        buckets.push_back(&bucket);
    }
    std::optional<Result> result = Solver(buckets, MaybeNotAfter).run();
    return result ? *result : Solver(buckets, LikelyNotAfter).run().value();
}

} // namespace gapline
