#include "model/report/rounds_report.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/profile/rounds_text.h"
#include "model/report/json.h"

#include <fmt/format.h>
#include <set>

namespace gapline {
namespace {

constexpr size_t kTopSlowRounds = 3;
constexpr size_t kMostListedRequests = 10'000;

std::span<const ServiceRequest> listedRequestsOf(const Service& service)
{
    return std::span(service.requests).first(std::min(service.requests.size(), kMostListedRequests));
}

/// Unless `isFull`, only the slowest round of each cause.
void addSlowRounds(Page& page, const Profile& profile, const Part& part, bool isFull)
{
    const Trace& trace = profile.trace;
    std::set<Ledger::Key> causes;
    for (const SlowRound& slow : profile.slowRoundsOf(part).rounds) {
        Ledger::Key cause;
        if (!slow.differences.empty()) {
            cause = slow.differences[0].key;
            cause.site = siteOfDifference(trace, slow.differences[0]);
        }
        const bool isNew = causes.insert(cause).second;
        // Beside a far slower round the others are noise, but for the one at the 99th percentile.
        const int64_t extraNs = slow.round.range.lengthNs() - part.spread.medianNs;
        const bool isMinor = policy::isLittle(extraNs, part.spread.slowest.range.lengthNs() - part.spread.medianNs) &&
                             slow.round.range.lengthNs() != part.spread.p99Ns;
        if (!isFull && (!isNew || isMinor || causes.size() > kTopSlowRounds))
            continue;
        page.paragraph(fmt::format("{} {}, at {}, took {}. {}", part.hasRequests ? "Request" : "Round",
                                   formatCount(slow.round.number),
                                   formatDuration(slow.round.range.startNs - trace.startNs),
                                   formatDuration(slow.round.range.lengthNs()), describeDifferences(trace, part, slow)),
                       "  - ");
    }
}

void addSpread(Page& page, const Profile& profile, const Part& part, bool isFull)
{
    const RoundSpread& spread = part.spread;
    std::string text =
        fmt::format("{}: {}.", formatCount(spread.count, nounOfRounds(part)), describeSpread(profile, part));
    if (part.hasRequests)
        text = "Latency of " + text;
    const bool explains = spread.slowCount > 0 && (isFull || haveNotableSlowRounds(part));
    if (explains && spread.slowCount > 1)
        text += fmt::format(" {} slow ones take {} more than typical ones would.", formatCount(spread.slowCount),
                            formatDuration(spread.slowExtraNs));
    page.space();
    page.paragraph(text);
    if (explains)
        addSlowRounds(page, profile, part, isFull);
}

void writeRound(Json& json, const Round& round)
{
    json.number("number", round.number);
    json.number("start_ns", round.range.startNs);
    json.number("ns", round.range.lengthNs());
}

void writeDifference(Json& json, const Trace& trace, const Part& part, const RoundDifference& difference)
{
    const PathCause cause = difference.key.cause;
    const bool isCounted = cause == PathCause::Kernel || cause == PathCause::Transfer || cause == PathCause::HostCall;
    const auto countOf = [&](const RoundDifference::Amount& amount) {
        return isCounted ? std::optional(amount.count) : std::nullopt;
    };
    json.text("cause", keyOf(cause));
    json.text("subject", difference.key.nameOfSubject(trace));
    json.text("site", trace.sites[siteOfDifference(trace, difference)].place);
    json.number("extra_ns", difference.extraNs());
    json.number("count", countOf(difference.own));
    json.number("typical_count", countOf(difference.typical));
    json.flag("estimated", difference.isEstimated);
    json.text("text", describeDifference(trace, part, difference) + '.');
}

} // namespace

void addRounds(Page& page, const Profile& profile, const TimeRange& range, bool isFull)
{
    for (const Part& part : profile.parts) {
        const bool isWanted = isFull || part.hasRequests || &part == profile.longestLoop() || part.range == range;
        if (isWanted && part.spread.count > 0 && part.range.within(range) == part.range)
            addSpread(page, profile, part, isFull);
    }
}

void addRequestTable(Page& page, const Profile& profile, const TimeRange& range)
{
    std::vector<Page::Row> rows{{"Requests", "Start", "Latency"}};
    const std::span<const ServiceRequest> requests = listedRequestsOf(profile.service);
    for (size_t i = 0; i < requests.size(); ++i) {
        if (range.holds(requests[i].range.startNs))
            rows.push_back({formatCount(static_cast<int64_t>(i + 1)),
                            formatDuration(requests[i].range.startNs - profile.trace.startNs),
                            formatDuration(requests[i].range.lengthNs())});
    }
    if (rows.size() == 1)
        return;
    page.space();
    page.table(rows);
}

void writeRounds(Json& json, const Profile& profile, const Part& part)
{
    const RoundSpread& spread = part.spread;
    json.number("waiting_ns", profile.verdictOf(part).ledger.waitingNs);
    if (spread.count == 0)
        return json.number("distribution", std::nullopt);
    json.object("distribution", [&] {
        json.text("of", part.hasRequests ? "requests" : "rounds");
        json.flag("estimated", profile.slowRoundsOf(part).haveEstimatedLengths);
        json.number("count", spread.count);
        json.number("median_ns", spread.medianNs);
        json.number("p99_ns", spread.p99Ns);
        json.number("max_ns", spread.slowest.range.lengthNs());
        json.number("slow_count", spread.slowCount);
        json.number("slow_extra_ns", spread.slowExtraNs);
        json.objects("slow", profile.slowRoundsOf(part).rounds, [&](const SlowRound& slow) {
            writeRound(json, slow.round);
            json.number("without_core_ns",
                        profile.trace.samples.isEmpty() ? std::nullopt : std::optional(slow.withoutCoreNs));
            json.objects("differences", slow.differences, [&](const RoundDifference& difference) {
                writeDifference(json, profile.trace, part, difference);
            });
        });
    });
}

void writeService(Json& json, const Profile& profile)
{
    const Service& service = profile.service;
    if (service.isEmpty())
        return json.number("service", std::nullopt);
    json.object("service", [&] {
        json.text("text", describeService(profile));
        json.text("waits_in", describeWaitPlace(profile));
        json.number("waiting_ns", profile.ledger.within().waitingNs);
        json.number("request_count", std::ssize(service.requests));
        json.objects("requests", listedRequestsOf(service), [&](const ServiceRequest& request) {
            writeRound(json, {request.range, &request - service.requests.data() + 1});
            json.number("tid", profile.trace.threads[request.thread].tid);
        });
    });
}

} // namespace gapline
