#include "model/analysis/work_waits.h"

#include "model/analysis/hidden_waits.h"
#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"
#include "model/base/strings.h"

#include <map>
#include <set>

namespace gapline {
namespace {

/// Where a thread sleeps: the user's line, and the line that called its function. Zeros if that is not known.
using SleepPlace = std::pair<Index, Index>;

/// What ends a sleep.
enum class Waker : uint8_t {
    Unknown,
    Timer,
    Peer,  ///< Another thread or program, through a lock, a queue or a socket.
    Input, ///< read(), which serves files and pipes alike.
    Chore, ///< A file, a child process or an answer that the program itself has asked for, or a mutex.
};

/// A stretch between two calls in which a thread sleeps, and which its own commands do not fill.
struct Rest : WorkWait {
    Index thread = kNoIndex;
    TimeRange betweenCalls;
    bool leavesWorkRunning = false; ///< The thread has not waited for its last command, which is still under way.
    bool endsWithResults = false;   ///< It has not waited for it, and does so next.
};

SleepPlace sleepPlaceOf(const Trace& trace, const Sample& sample)
{
    if (sample.path == kNoIndex)
        return {};
    const SampledPath& path = trace.samples.paths[sample.path];
    if (path.own == kNoIndex) {
        // The workers of a library's pool wait in the library's code. Python samples do not all have native frames.
        const auto isScript = [&](Index frame) { return trace.samples.frames[frame].kind != FrameKind::Native; };
        const auto frame = std::find_if(path.frames.rbegin(), path.frames.rend(), isScript);
        return {frame != path.frames.rend() ? trace.samples.frames[*frame].site : 0, 0};
    }
    const auto siteAt = [&](Index position) { return trace.samples.frames[path.frames[position]].site; };
    return {siteAt(path.own), path.own > 0 ? siteAt(path.own - 1) : 0};
}

Waker wakerNamedBy(std::string_view function)
{
    const auto hasOneOf = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](std::string_view part) { return contains(function, part); });
    };
    if (function.empty())
        return Waker::Unknown;
    if (hasOneOf({"sleep"}))
        return Waker::Timer;
    if (hasOneOf({"wait4", "waitpid", "waitid", "system", "pread", "write", "sync", "open", "stat", "send", "flock",
                  "fcntl", "mutex"}))
        return Waker::Chore;
    const bool reads = function.ends_with("read") || hasOneOf({"readv", "read_nocancel", "_IO_"});
    return reads ? Waker::Input : Waker::Peer;
}

/// Whether a library function waits for something that its caller has asked for, or for a lock that only protects data.
bool asksAndAwaits(std::string_view entry)
{
    constexpr auto kPrefixes = std::to_array<std::string_view>(
        {"subprocess.", "multiprocessing.pool.", "concurrent.futures._base.Future.", "urllib.", "requests.",
         "http.client.", "pthread_mutex_", "pthread_rwlock_", "flock", "lockf", "fcntl", "curl_", "pthread_join",
         "pthread_clockjoin", "std::thread::join", "std::jthread::join", "threading.Thread.join", "GOMP_"});
    entry.remove_prefix(std::min(entry.find_first_not_of('_'), entry.size()));
    return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return entry.starts_with(prefix); });
}

/// By the innermost native function. glibc's waits for a futex have no name, and count as a peer's.
Waker wakerOf(const Trace& trace, const Sample& sample)
{
    if (sample.path == kNoIndex || trace.samples.paths[sample.path].frames.empty())
        return Waker::Unknown;
    const SampledPath& path = trace.samples.paths[sample.path];
    if (asksAndAwaits(trace.names[path.entry]))
        return Waker::Chore;
    const SampledFrame& last = trace.samples.frames[path.frames.back()];
    if (last.isUsers || last.kind != FrameKind::Native)
        return wakerNamedBy(trace.names[path.entry]) == Waker::Timer ? Waker::Timer : Waker::Unknown;
    // A thread also sleeps in a page fault on a mapped file, in whatever function touched it.
    if (last.function.starts_with("mem") || last.function.starts_with("__mem"))
        return Waker::Chore;
    return wakerNamedBy(last.function);
}

template <class Key>
Key heaviestKeyOf(const std::map<Key, int64_t>& weights)
{
    return std::ranges::max_element(weights, {}, [](const auto& weight) { return weight.second; })->first;
}

/// Where a thread is seen to sleep in a rest. A request can sleep for longer than the wait before it.
std::set<SleepPlace> sleepPlacesIn(const Trace& trace, const Rest& rest)
{
    if (trace.samples.isEmpty())
        return {SleepPlace()};
    std::set<SleepPlace> places;
    for (const Sample& sample : samplesIn(trace, rest.thread, rest.range)) {
        if (sample.isAsleep())
            places.insert(sleepPlaceOf(trace, sample));
    }
    if (places.size() > 1)
        places.erase(SleepPlace());
    return places;
}

/// The part of a rest in which the thread sleeps at one of those places.
Rest narrowedTo(const Trace& trace, Rest rest, const SleepPlace& place)
{
    const std::span<const Sample> samples = samplesIn(trace, rest.thread, rest.range);
    const auto sleepsThere = [&](const Sample& sample) {
        const SleepPlace own = sleepPlaceOf(trace, sample);
        return sample.isAsleep() && (own == place || own == SleepPlace());
    };
    const auto first = std::ranges::find_if(samples, sleepsThere);
    const auto end = std::find_if(samples.rbegin(), samples.rend(), sleepsThere).base();
    // The work ends somewhere between two samples. A lone sample may have met a moment of it, and so reaches no
    // further.
    const auto reachOf = [](ptrdiff_t count, const Sample& awake, const Sample& asleep) -> int64_t {
        return count > 1 ? std::min(std::abs(asleep.timeNs - awake.timeNs), awake.weightNs()) / 2 : 0;
    };
    if (first != samples.begin())
        rest.range.startNs = first[-1].timeNs + 1 + reachOf(first - samples.begin(), first[-1], *first);
    if (end != samples.end())
        rest.range.endNs = std::max(rest.range.startNs, end->timeNs - reachOf(samples.end() - end, *end, end[-1]));
    return rest;
}

/// The thread's next call that enqueues, waits or polls. Null if none is near.
const Call* nextStepFrom(const Trace& trace, std::span<const Index> calls)
{
    for (const Index i : calls.first(std::min<size_t>(calls.size(), policy::kLongestSearch))) {
        const Call& call = trace.calls[i];
        if (enqueuesWork(trace, call) || call.blocks || trace.nameOf(call) == "clGetEventInfo")
            return &call;
    }
    return nullptr;
}

bool asksForResults(const Trace& trace, const Call* step)
{
    return step && (!step->hasCommand || trace.commands[step->command()].does(effect::WritesHost | effect::Maps));
}

/// A sampler that loses its core sees nothing of a rest, or only that the thread slept somewhere.
bool isUnseen(const Trace& trace, const Rest& rest)
{
    int64_t runningNs = 0;
    for (const Sample& sample : samplesIn(trace, rest.thread, rest.range)) {
        if (sample.path != kNoIndex)
            return false;
        addTo(runningNs, sample.runningNs);
    }
    return !policy::isSome(runningNs, rest.range.lengthNs());
}

/// A rest in which the thread was seen to sleep, with its place.
struct SeenRest {
    SleepPlace place;
    Rest rest;
};

/// The unseen rest with the seen one's work at both ends, if they are about equally long.
std::optional<Rest> narrowedLike(const Rest& seen, Rest unseen)
{
    const auto [shorterNs, longerNs] = std::minmax({seen.betweenCalls.lengthNs(), unseen.betweenCalls.lengthNs()});
    unseen.range.startNs += seen.range.startNs - seen.betweenCalls.startNs;
    unseen.range.endNs -= seen.betweenCalls.endNs - seen.range.endNs;
    if (longerNs > policy::kClearFactor * shorterNs || unseen.range.isEmpty())
        return std::nullopt;
    return unseen;
}

/// Those in which the thread may sleep.
std::vector<Rest> restsOf(const Trace& trace, Index thread, std::span<const Index> calls)
{
    std::vector<Rest> rests;
    int64_t overNs = trace.startNs;
    bool isUnwaited = false;
    for (size_t position = 1; position <= calls.size(); ++position) {
        const Call& call = trace.calls[calls[position - 1]];
        if (enqueuesWork(trace, call)) {
            isUnwaited = true;
            overNs = std::max(overNs, trace.commands[call.command()].overNs());
        }
        isUnwaited &= !call.blocks;
        const TimeRange gap{call.endNs, position < calls.size() ? trace.calls[calls[position]].startNs : trace.endNs};
        if (gap.lengthNs() < policy::kLeastCostNs || overNs >= gap.endNs || endsJustAfter(gap, overNs))
            continue;
        Rest rest{{position, gap}, thread, gap, isUnwaited && overNs > gap.startNs};
        rest.endsWithResults = isUnwaited && asksForResults(trace, nextStepFrom(trace, calls.subspan(position)));
        rests.push_back(rest);
    }
    return rests;
}

void collectRests(const Trace& trace, Index thread, std::span<const Index> calls,
                  std::map<SleepPlace, std::vector<Rest>>& rests)
{
    const std::vector<Rest> ofThread = restsOf(trace, thread, calls);
    const auto sitesAround = [&](const Rest& rest) {
        const Index after = rest.position < calls.size() ? trace.calls[calls[rest.position]].site : 0;
        return std::pair(trace.calls[calls[rest.position - 1]].site, after);
    };
    std::map<std::pair<Index, Index>, SeenRest> seenBetween;
    std::vector<std::set<SleepPlace>> placesOfRests;
    placesOfRests.reserve(ofThread.size());
    for (const Rest& rest : ofThread) {
        const std::set<SleepPlace>& places = placesOfRests.emplace_back(sleepPlacesIn(trace, rest));
        if (places.size() == 1 && !places.contains({}))
            seenBetween[sitesAround(rest)] = {*places.begin(), narrowedTo(trace, rest, *places.begin())};
    }

    SleepPlace lastUnseenPlace;
    for (size_t i = 0; i < ofThread.size(); ++i) {
        const Rest& rest = ofThread[i];
        const auto twin = seenBetween.find(sitesAround(rest));
        if (twin != seenBetween.end() && isUnseen(trace, rest)) {
            if (const std::optional<Rest> narrowed = narrowedLike(twin->second.rest, rest)) {
                rests[twin->second.place].push_back(*narrowed);
                continue;
            }
        }
        const Call* step = nextStepFrom(trace, calls.subspan(rest.position));
        for (const SleepPlace& place : placesOfRests[i]) {
            // Without a stack the next call tells the place. A thread that is told to end has waited where it did
            // before.
            if (place == SleepPlace() && step)
                lastUnseenPlace = {0, step->site};
            rests[place == SleepPlace() ? lastUnseenPlace : place].push_back(narrowedTo(trace, rest, place));
        }
    }
}

enum class Beat : uint8_t { None, Likely, Certain };

/// A sleep until a deadline, or until a steady producer delivers, takes up what the work before it varies by. A sleep
/// of a fixed length passes that on to the time of waking, where it adds up from round to round.
Beat beatOf(std::span<const Rest> rests)
{
    if (std::ssize(rests) < policy::kManyRepeats)
        return Beat::None;
    std::vector<int64_t> endsNs;
    std::vector<int64_t> lengthsNs;
    for (const Rest& rest : rests) {
        endsNs.push_back(rest.betweenCalls.endNs);
        lengthsNs.push_back(rest.betweenCalls.lengthNs());
    }
    std::ranges::sort(endsNs);
    const auto spreadOver = [&](size_t steps) {
        std::vector<int64_t> spansNs;
        for (size_t i = steps; i < endsNs.size(); ++i)
            spansNs.push_back(endsNs[i] - endsNs[i - steps]);
        return spreadOf(std::move(spansNs));
    };
    const int64_t jitterNs = spreadOver(1);
    const int64_t lengthSpreadNs = spreadOf(lengthsNs);
    if (jitterNs < lengthSpreadNs / policy::kNoiseFactor)
        return Beat::Certain;
    const size_t farSteps = endsNs.size() / policy::kManyRepeats;
    const auto staysOnTime = [&](size_t steps) { return spreadOver(steps) / policy::kClearFactor < jitterNs; };
    if (farSteps >= policy::kManyRepeats && staysOnTime(farSteps) && staysOnTime(policy::kClearFactor * farSteps))
        return Beat::Likely;
    return jitterNs < lengthSpreadNs / policy::kClearFactor ? Beat::Likely : Beat::None;
}

/// The rests at one place.
struct RestGroup {
    RestGroup(const Trace& trace, std::span<const Rest> rests)
    {
        std::map<Waker, int64_t> nsByWaker{{Waker::Unknown, 0}};
        TimeRange span = rests[0].range;
        int64_t restNs = 0;
        std::vector<int64_t> lengthsNs;
        for (const Rest& rest : rests) {
            addTo(restNs, lengthsNs.emplace_back(rest.range.lengthNs()));
            span = {std::min(span.startNs, rest.range.startNs), std::max(span.endNs, rest.range.endNs)};
            for (const Sample& sample : samplesIn(trace, rest.thread, rest.range)) {
                times.add(sample);
                if (const Waker own = wakerOf(trace, sample); own != Waker::Unknown)
                    addTo(nsByWaker[own], sample.sleepingNs);
            }
        }
        waker = heaviestKeyOf(nsByWaker);
        usualNs = median(std::move(lengthsNs));
        isMuchOfTime = policy::isSome(restNs, span.lengthNs());
        // A beat has to be beyond doubt to outweigh a sleep before the results, or to stand in for samples.
        const bool isBeforeResults =
            policy::isMost(std::ranges::count_if(rests, &Rest::endsWithResults), std::ssize(rests));
        hasBeat = beatOf(rests) >= (isBeforeResults || trace.samples.isEmpty() ? Beat::Certain : Beat::Likely);
        const bool isByClock = waker == Waker::Timer || waker == Waker::Unknown;
        const auto isForDevice = [&](const Rest& rest) {
            return rest.endsWithResults || (isByClock && rest.leavesWorkRunning);
        };
        waitsForDevice = policy::isMost(std::ranges::count_if(rests, isForDevice), std::ssize(rests));
    }

    bool waitsForWork() const
    {
        const double awakeShare = ratio(times.totalNs() - times.inSleepsNs, times.totalNs());
        if (waker == Waker::Chore || awakeShare >= policy::kSomeShare)
            return false;
        if (hasBeat || waitsForDevice)
            return hasBeat;
        // A file comes in many short sleeps, with copying between them. A pipe with nothing in it gives one long sleep.
        if (waker == Waker::Input)
            return usualNs >= policy::kLongGapNs && awakeShare < policy::kNegligibleShare;
        // Short sleeps of a fixed length are as likely to be left over from debugging as to set a pace.
        return waker == Waker::Peer || (usualNs >= policy::kNoticeableNs && isMuchOfTime);
    }

    HostTimes times;
    Waker waker = Waker::Unknown;
    int64_t usualNs = 0;
    bool isMuchOfTime = false;
    bool hasBeat = false;
    bool waitsForDevice = false;
};

} // namespace

int64_t spreadOf(std::vector<int64_t> values)
{
    const int64_t middle = median(values);
    for (int64_t& value : values)
        value = std::abs(value - middle);
    return median(std::move(values));
}

bool enqueuesWork(const Trace& trace, const Call& call)
{
    return call.hasCommand && trace.commands[call.command()].isWork();
}

WorkWaits findWorkWaits(const Trace& trace, const Threads& threads, const Bystanders& bystanders)
{
    std::map<SleepPlace, std::vector<Rest>> restsByPlace;
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        const std::span<const Index> calls = threads.callsOf(thread);
        const bool enqueues = std::ranges::any_of(calls, [&](Index i) { return enqueuesWork(trace, trace.calls[i]); });
        if (enqueues && !bystanders.hasThread(thread))
            collectRests(trace, thread, calls, restsByPlace);
    }

    // A thread waits for work at the place where it rests longest. Its sleeps at other places are part of the work.
    WorkWaits waits{.byThread = std::vector<std::vector<WorkWait>>(trace.threads.size())};
    std::vector<int64_t> longestNs(trace.threads.size());
    for (const auto& [place, rests] : restsByPlace) {
        if (std::ssize(rests) < policy::kLeastRepeats - 1)
            continue;
        const RestGroup group(trace, rests);
        if (!group.waitsForWork())
            continue;
        for (auto first = rests.begin(); first != rests.end();) {
            const Index thread = first->thread;
            const auto end = std::find_if(first, rests.end(), [&](const Rest& rest) { return rest.thread != thread; });
            int64_t ns = 0;
            for (const Rest& rest : std::span(first, end))
                addTo(ns, rest.range.lengthNs());
            // Beside a queue or a socket, a sleep of a fixed length is more likely a step of the request.
            if (group.waker == Waker::Timer && !group.hasBeat)
                ns = scaled(ns, policy::kSomeShare);
            if (ns > longestNs[thread]) {
                longestNs[thread] = ns;
                waits.byThread[thread].assign(first, end);
                waits.keepBeat |= group.hasBeat;
            }
            first = end;
        }
    }
    return waits;
}

} // namespace gapline
