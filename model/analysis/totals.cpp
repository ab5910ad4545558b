#include "model/analysis/totals.h"

#include <algorithm>

namespace gapline {
namespace {

/// Saturates, since a damaged file can hold any number of year-long calls.
void addTo(int64_t& sum, int64_t value)
{
    if (__builtin_add_overflow(sum, value, &sum))
        sum = INT64_MAX;
}

void addTime(Total& total, int64_t ns)
{
    ++total.timedCount;
    addTo(total.totalNs, ns);
    total.maxNs = std::max(total.maxNs, ns);
}

void rank(std::vector<Total>& byName)
{
    for (Index name = 0; name < byName.size(); ++name)
        byName[name].name = name;
    std::erase_if(byName, [](const Total& total) { return total.count == 0; });
    std::stable_sort(byName.begin(), byName.end(),
                     [](const Total& a, const Total& b) { return a.totalNs > b.totalNs; });
}

} // namespace

Totals sumTotals(const Trace& trace)
{
    const std::vector<Total> byName(trace.names.size());
    Totals totals{byName, byName, byName};
    for (const Call& call : trace.calls) {
        Total& total = totals.functions[call.name];
        ++total.count;
        total.errorCount += call.error != 0;
        addTime(total, call.endNs - call.startNs);
    }
    for (const Command& command : trace.commands) {
        if (!command.isWork())
            continue;
        Total& total =
            command.kind == CommandKind::Kernel ? totals.kernels[command.name] : totals.transfers[command.type];
        ++total.count;
        total.errorCount += command.state == CommandState::Failed;
        if (command.hasRun()) {
            addTime(total, command.runNs());
            addTo(total.bytes, std::max<int64_t>(command.bytes, 0));
        }
    }
    for (const Span& span : trace.tracerSpans)
        addTo(totals.tracerNs, span.endNs - span.startNs);
    for (std::vector<Total>* list : {&totals.functions, &totals.kernels, &totals.transfers})
        rank(*list);
    return totals;
}

} // namespace gapline
