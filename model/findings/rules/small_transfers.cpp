// A run of small reads or writes on one buffer, which one transfer could do: adjacent, at a constant stride or, for
// reads, anywhere in it.

#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::small_transfers {
namespace {

const Remedy kJoinReads{ChangeKind::LocalEdit,
                        "Read each run with one clEnqueueReadBuffer{0}, through one block of host memory.",
                        Safety::safeIf("no read depends on the data of the one before"),
                        {},
                        R"(
- for (i = 0; i < n; ++i)
-   transfer(buf, i * size, size);
+ transfer(buf, 0, n * size);)"};
const Remedy kJoinWrites{ChangeKind::LocalEdit,
                         "Write each run with one clEnqueueWriteBuffer{0}, through one block of host memory.",
                         Safety::safeIf("nothing needs the early pieces before the last is ready"),
                         {},
                         kJoinReads.example};

enum Layout : uint8_t { Adjacent, Strided, Scattered };

struct Transfers : Pattern {
    Layout layout = Adjacent;
};

class RunFinder {
public:
    explicit RunFinder(const RuleContext& context) : m_context(context), m_trace(context.trace) {}

    /// By site and type.
    std::map<std::pair<Index, Index>, Transfers> find()
    {
        for (const std::vector<Index>& commands : commandsByThread(m_trace)) {
            for (const Index i : commands)
                take(i);
            closeAll();
        }
        return std::move(m_groups);
    }

private:
    void take(Index index)
    {
        const Command& command = m_trace.commands[index];
        // What a kernel does between two transfers is a reason to keep them apart.
        if (command.kind() == CommandKind::Kernel)
            return closeAll();
        const Index buffer = command.target != kNoIndex ? command.target : command.source;
        if (buffer == kNoIndex)
            return;
        const bool isCopy = command.does(effect::Linear) && !command.does(effect::Maps) && command.offset >= 0;
        const bool isSmall = command.bytes > 0 && command.bytes <= policy::kSmallBytes;
        const bool fits = isCopy && isSmall && m_context.coversCommand(index);
        std::vector<Index>& run = m_open[buffer];
        if (!fits || (!run.empty() && !continues(run, command)))
            close(run);
        if (fits)
            run.push_back(index);
    }

    /// How a command lies after these, of which there is at least one.
    Layout layoutAfter(std::span<const Index> run, const Command& command) const
    {
        const Command& last = m_trace.commands[run.back()];
        const int64_t stride = command.offset - last.offset;
        if (stride == last.bytes)
            return Adjacent;
        const bool isRegular =
            run.size() == 1 || stride == last.offset - m_trace.commands[*std::next(run.rbegin())].offset;
        return isRegular && command.bytes == last.bytes && std::abs(stride) >= last.bytes ? Strided : Scattered;
    }

    bool continues(const std::vector<Index>& run, const Command& command) const
    {
        const Command& last = m_trace.commands[run.back()];
        // One read can also take the bytes in between, where one write would destroy them. A read that starts where
        // its run did begins the next pass.
        const bool isElsewhere = command.offset != last.offset && command.offset != m_trace.commands[run[0]].offset;
        const bool canScatter = command.does(effect::WritesHost) && isElsewhere;
        return command.type == last.type && (canScatter || layoutAfter(run, command) != Scattered);
    }

    void close(std::vector<Index>& run)
    {
        if (std::ssize(run) >= policy::kLeastRepeats)
            addRun(run);
        run.clear();
    }

    void closeAll()
    {
        for (auto& [buffer, run] : m_open)
            close(run);
        m_open.clear();
    }

    void addRun(const std::vector<Index>& run)
    {
        const Command& first = m_trace.commands[run[0]];
        Transfers& group = m_groups[{m_trace.siteOf(first), first.typeName}];
        Layout layout = Adjacent;
        for (size_t at = 1; at < run.size(); ++at)
            layout = std::max(layout, layoutAfter(std::span(run).first(at), m_trace.commands[run[at]]));
        group.layout = std::max(group.layout, layout);

        int64_t bytes = 0;
        for (const Index i : run) {
            const Command& command = m_trace.commands[i];
            const int64_t deviceNs = command.hasRun() ? command.runNs() + m_context.ownDelayOf(i) : 0;
            group.add({Item::Command, i}, std::max(m_trace.calls[command.call].durationNs(), deviceNs));
            bytes += command.bytes;
            if (i != run.back())
                group.edits.remove(command.call);
        }
        if (layout == Scattered) {
            const auto [lowest, highest] =
                std::ranges::minmax(run, {}, [&](Index i) { return m_trace.commands[i].offset; });
            bytes = m_trace.commands[highest].offset - m_trace.commands[lowest].offset;
        }
        // The last one stays, and moves all the data.
        group.edits.speedUp(run.back(), -scaled(bytes, 1 / policy::kModestBytesPerNs));
    }

    const RuleContext& m_context;
    const Trace& m_trace;
    std::map<Index, std::vector<Index>> m_open; ///< By buffer.
    std::map<std::pair<Index, Index>, Transfers> m_groups;
};

void describe(Layout layout, FindingWriter& out)
{
    constexpr std::array kLayouts{"piece by piece", "at a constant stride", "in no regular order"};
    const Command& worst = out.trace.commands[out.worst()];
    const std::string noun = worst.does(effect::WritesHost) ? "read" : "write";
    int64_t bytes = 0;
    for (const Occurrence& occurrence : out.claim.occurrences)
        addTo(bytes, out.trace.commands[occurrence.item.index].bytes);
    const int64_t runCount = std::ranges::count(out.claim.edits.all(), Edit::SpeedUp, &Edit::kind);
    out.setTitle("Many small {}s where one would do", noun);
    out.explain("{} of about {} each go through a buffer {}, in {}.",
                formatCount(out.claim.count, out.trace.calls[worst.call].blocks ? "blocking " + noun : noun),
                formatBytes(bytes / out.claim.count), kLayouts[layout], formatCount(runCount, "run"));
    out.explain("Each costs {}, nearly all of it overhead: {} in all.", out.each(), out.total());
    out.nameInRemedy(layout == Strided ? "Rect" : "");
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    for (auto& [key, group] : RunFinder(context).find()) {
        const bool reads = context.trace.commands[group.middle().item.index].does(effect::WritesHost);
        const Layout layout = group.layout;
        claims.add(std::move(group), key.first, reads ? kJoinReads : kJoinWrites, std::bind_front(describe, layout))
            .subject = {layout, 0, 0};
    }
    return claims;
}

} // namespace gapline::rules::small_transfers
