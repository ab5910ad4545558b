#include "views/kernel/stored_tuning_view.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/tuned_kernels.h"

namespace gapline {
namespace {

using StoredBlocks = std::vector<PassageView::Block>;
using StoredStyle = PassageView::Block::Style;

constexpr size_t kMostStoredLines = 20;
constexpr size_t kMostStoredTextBytes = 8000;

std::string shownStoredText(std::string_view text)
{
    return printableLines(text.substr(0, kMostStoredTextBytes));
}

std::string describeStoredTimes(const TunedKernelRow& kernel)
{
    std::string text = fmt::format("Launch {} was tuned earlier, on {}. It took {}", formatCount(kernel.launch),
                                   shownStoredText(kernel.device), formatDuration(kernel.ns));
    if (kernel.bestNs)
        text += fmt::format(", and {} with the recommended change", formatDuration(*kernel.bestNs));
    return text + '.';
}

void addCostlyLines(StoredBlocks& blocks, std::vector<TunedLineRow> lines)
{
    std::erase_if(lines, [](const TunedLineRow& line) { return line.problems.empty() && line.savingNs <= 0; });
    std::ranges::stable_sort(lines, std::greater(), &TunedLineRow::savingNs);
    lines.resize(std::min(lines.size(), kMostStoredLines));
    for (const TunedLineRow& line : lines) {
        const std::string place = fmt::format("{}:{}  {}", baseName(line.file), line.line, trimmed(line.text));
        blocks.push_back({shownStoredText(place), StoredStyle::Code});
        if (!line.explanation.empty())
            blocks.push_back({shownStoredText(line.explanation)});
    }
}

StoredBlocks blocksOfStored(const TunedKernel& tuned)
{
    StoredBlocks blocks{{describeStoredTimes(tuned.kernel), StoredStyle::Lead},
                        {shownStoredText(tuned.kernel.summary)}};
    addCostlyLines(blocks, tuned.lines);
    blocks.push_back({tuned.kernel.patch, StoredStyle::Diff});
    blocks.push_back({"To edit the kernel, or to save a patch, press Tune.", StoredStyle::Text, Tone::Muted});
    return blocks;
}

} // namespace

StoredTuningView::StoredTuningView(Session& session, std::function<void()> shown)
    : PassageView("storedTuning"), m_session(session), m_shown(std::move(shown))
{
}

void StoredTuningView::showKernelOf(Index launch)
{
    const auto work = [this, launch, timeline = m_session.timeline()](const Job&) -> LatestJob::Delivery {
        StoredBlocks blocks;
        if (launch != kNoIndex) {
            const Trace& trace = timeline->trace();
            for (const TunedKernel& tuned : readTunedKernels(*trace.source)) {
                if (printable(tuned.kernel.kernel) == trace.names[trace.commands[launch].name])
                    blocks = blocksOfStored(tuned);
            }
        }
        return [this, blocks] {
            setBlocks(blocks);
            m_shown();
        };
    };
    m_reading.start({}, work, [this](const QString& message) { emit m_session.failed(message); });
}

} // namespace gapline
