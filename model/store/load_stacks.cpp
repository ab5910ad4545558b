// Loads what the stacks of a trace say: the sites of its calls, and its samples.

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/details.h"
#include "model/store/loader.h"

#include <map>

namespace gapline {
namespace {

constexpr const char* kSampledStacks = "(SELECT stack_id FROM samples WHERE stack_id IS NOT NULL)";
constexpr int64_t kLongestSampleNs = int64_t{1} << 40;
constexpr size_t kDeepestPath = 512;

/// Unprivileged perf does not see into the kernel. Such samples are placed if those on both sides agree on the
/// function, and else with the side that has had far more of them in that way.
void placeKernelSamples(const Samples& samples, std::vector<Sample>& thread)
{
    constexpr ptrdiff_t kMostBetween = 50;
    constexpr int64_t kFarMore = 3;
    const auto functionOf = [&](const Sample& sample) {
        const SampledPath& path = samples.paths[sample.path];
        return path.own != kNoIndex ? std::string_view(samples.frames[path.frames[path.own]].function) : "";
    };
    std::vector<std::span<Sample>> stretches; // Each with a sample that has a stack at both ends.
    auto last = thread.end();
    for (auto next = thread.begin(); next != thread.end(); ++next) {
        if (next->path == kNoIndex)
            continue;
        if (last != thread.end() && next - last > 1 && next - last <= kMostBetween)
            stretches.emplace_back(last, next + 1);
        last = next;
    }
    std::map<std::string_view, int64_t> agreed;
    for (const std::span<Sample> stretch : stretches) {
        if (const std::string_view name = functionOf(stretch.front());
            !name.empty() && name == functionOf(stretch.back()))
            agreed[name] += std::ssize(stretch) - 2;
    }
    for (const std::span<Sample> stretch : stretches) {
        const std::string_view before = functionOf(stretch.front());
        const std::string_view after = functionOf(stretch.back());
        const bool isSame = !before.empty() && before == after;
        const bool goesBack = isSame ? !stretch.front().isAsleep() : agreed[before] > kFarMore * (agreed[after] + 1);
        if (!isSame && !goesBack && agreed[after] <= kFarMore * (agreed[before] + 1))
            continue;
        for (Sample& sample : stretch.subspan(1, stretch.size() - 2))
            sample.path = sample.isInKernel ? (goesBack ? stretch.front() : stretch.back()).path : kNoIndex;
    }
}

} // namespace

Frame Loader::frameOf(const FrameRow& row) const
{
    const auto text = [&](NameId id) { return trace.names[nameOf(id)]; };
    return {text(row.module),     row.offset, text(row.function), text(row.file),
            row.line.value_or(0), false,      row.kind,           text(row.buildId)};
}

void Loader::readSites()
{
    std::unordered_map<FrameId, FrameRow> frames;
    read<FrameRow>("", [&](const FrameRow& row) { frames[row.id] = row; });
    std::unordered_map<StackId, NameId> callers;
    read<StackFrameRow>(fmt::format("WHERE depth = 0 AND stack_id NOT IN {}", kSampledStacks),
                        [&](const StackFrameRow& row) { callers[row.stack] = frames[row.frame].module; });

    std::map<std::pair<std::string, std::string>, Index> known{{{}, 0}};
    read<StackRow>(fmt::format("WHERE id NOT IN {} ORDER BY id", kSampledStacks), [&](const StackRow& row) {
        const FrameRow& stored = frames[row.site];
        const Frame frame = frameOf(stored);
        Site site = stored.id == FrameId::None ? Site() : Site{frame.place(), frame.shortPlace(), {}, frame.key()};
        if (const std::string& caller = trace.names[nameOf(callers[row.id])]; caller != frame.module)
            site.library = baseName(caller);
        site.isPython = frame.kind == FrameKind::Python || contains(site.library + site.shortPlace, ".cpython-");
        const auto [entry, isNew] =
            known.try_emplace({site.place, site.library}, static_cast<Index>(trace.sites.size()));
        if (isNew)
            trace.sites.push_back(std::move(site));
        std::vector<Index>& entries = trace.sites[entry->second].entries;
        if (const Index name = nameOf(row.entry); name != 0 && entries.size() < Site::kMostEntries &&
                                                  std::find(entries.begin(), entries.end(), name) == entries.end())
            entries.push_back(name);
        m_stacks.add(row.id);
        m_siteOfStack.push_back(entry->second);
    });
}

IdIndex<StackId> Loader::readSampledStacks()
{
    Samples& samples = trace.samples;
    IdIndex<FrameId> frames;
    std::map<std::string, Index> sites;
    for (Index i = 0; i < trace.sites.size(); ++i) {
        if (trace.sites[i].library.empty())
            sites.try_emplace(trace.sites[i].place, i);
    }
    const std::string loadedStacks = fmt::format("(SELECT stack_id FROM samples{})", m_filters.samples);
    const std::string inSampledStacks = "stack_id IN " + loadedStacks;
    read<FrameRow>(fmt::format("WHERE id IN (SELECT frame_id FROM stack_frames WHERE {}) ORDER BY id", inSampledStacks),
                   [&](const FrameRow& row) {
                       const Frame frame = frameOf(row);
                       const bool isPython = frame.kind == FrameKind::Python;
                       const auto [site, isNew] =
                           sites.try_emplace(frame.place(), static_cast<Index>(trace.sites.size()));
                       if (isNew)
                           trace.sites.push_back({frame.place(), frame.shortPlace(), {}, frame.key(), {}, isPython});
                       const bool isUsers = row.isUsers.value_or(false);
                       const std::string module = frame.module.empty() ? "generated code" : baseName(frame.module);
                       const std::string name = isPython ? frame.function : frame.shortFunction();
                       frames.add(row.id);
                       samples.frames.push_back({!name.empty() ? name
                                                 : isUsers     ? frame.shortPlace()
                                                               : module,
                                                 module, frame.file, frame.line, frame.offset, site->second, frame.kind,
                                                 isUsers, module.starts_with("libgapline-tracer")});
                   });

    IdIndex<StackId> stacks;
    std::vector<Index> siteFrames;
    read<StackRow>(fmt::format("WHERE id IN {} ORDER BY id", loadedStacks), [&](const StackRow& row) {
        stacks.add(row.id);
        samples.paths.push_back({.entry = nameOf(row.entry)});
        siteFrames.push_back(frames.find(row.site));
    });
    read<StackFrameRow>(fmt::format("WHERE {} ORDER BY stack_id DESC, depth DESC", inSampledStacks),
                        [&](const StackFrameRow& row) {
                            const Index stack = required(stacks, row.stack, "a sample has no stack");
                            SampledPath& path = samples.paths[stack];
                            if (path.frames.size() == kDeepestPath)
                                return;
                            path.frames.push_back(required(frames, row.frame, "a stack has no frame"));
                            if (path.frames.back() == siteFrames[stack])
                                path.own = static_cast<Index>(path.frames.size() - 1);
                        });
    return stacks;
}

void Loader::readSamples(bool keeps)
{
    const IdIndex<StackId> stacks = readSampledStacks();
    std::vector<std::vector<Sample>>& threads = trace.samples.byThread;
    read<SampleRow>(m_filters.samples, [&](const SampleRow& row) {
        const Index thread = required(m_threads, row.thread, "a sample has no thread");
        if (std::min({row.runningNs, row.runnableNs, row.sleepingNs}) < 0 ||
            std::max({row.runningNs, row.runnableNs, row.sleepingNs}) > kLongestSampleNs)
            damaged("a sample's time is out of range");
        const Sample sample{inRange(row.timeNs), row.runningNs,          row.runnableNs,
                            row.sleepingNs,      stacks.find(row.stack), row.inKernel};
        // A range can lie between two calls, and then only its samples give it a length.
        if (m_filters.range != TimeRange() && trace.calls.empty())
            time(row.timeNs);
        if (keeps) {
            threads.resize(trace.threads.size());
            threads[thread].push_back(sample);
        }
    });
    for (std::vector<Sample>& thread : threads) {
        std::stable_sort(thread.begin(), thread.end(),
                         [](const Sample& a, const Sample& b) { return a.timeNs < b.timeNs; });
        placeKernelSamples(trace.samples, thread);
    }
}

} // namespace gapline
