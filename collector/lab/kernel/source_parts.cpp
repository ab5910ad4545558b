#include "collector/lab/kernel/source_parts.h"

#include "collector/lab/kernel/tuning_secrets.h"
#include "model/base/strings.h"
#include "model/base/text.h"

namespace gapline {
namespace {

std::string shownTextOf(std::string_view text, const SecretMask& secrets)
{
    const bool hasSecrets = secrets.source(text) != text;
    std::string shown;
    for (; !text.empty(); text = after(text, "\n")) {
        std::string_view line = before(text, "\n");
        const bool hasBreak = line.size() < text.size();
        dropSuffix(line, "\r");
        shown += printableLines(hasSecrets ? secrets.source(line) : std::string(line));
        shown += hasBreak ? "\n" : "";
    }
    return shown;
}

/// Removes so many lines from the text, and returns them.
std::string takeLines(std::string_view& text, int64_t count)
{
    const std::string_view all = text;
    for (; count > 0 && !text.empty(); --count)
        text = after(text, "\n");
    return std::string(all.substr(0, all.size() - text.size()));
}

void finishParts(KernelSource& source, const CapturedLaunch& launch)
{
    const SecretMask secrets = secretsOf(launch);
    for (SourcePart& part : source.parts)
        part.shown = shownTextOf(part.text, secrets);
    source.renumber();
}

/// Where a place in the text is after an edit. What is inserted at the very place comes after it.
size_t movedBy(const TextEdit& edit, size_t offset)
{
    if (edit.file != 0 || offset <= edit.range.begin)
        return offset;
    return std::max<size_t>(offset, edit.range.end) - edit.range.end + edit.range.begin + edit.text.size();
}

} // namespace

KernelSource sourceOf(const CapturedLaunch& launch)
{
    KernelSource source;
    std::string_view rest = before(launch.program.source, {"\0", 1});
    if (rest.empty())
        return source;
    std::vector<SourceOrigin> origins = launch.origins;
    std::ranges::sort(origins, {}, &SourceOrigin::firstLine);
    int64_t line = 1;
    for (const SourceOrigin& origin : origins) {
        if (origin.firstLine > line)
            source.parts.push_back({.text = takeLines(rest, origin.firstLine - line)});
        // Two files that were joined without a line break share a line.
        const int64_t sharedCount = std::max<int64_t>(line - origin.firstLine, 0);
        const int64_t count = std::max<int64_t>(origin.lineCount - sharedCount, 0);
        source.parts.push_back({origin.path, origin.lineInFile + sharedCount, false, takeLines(rest, count)});
        line = origin.firstLine + sharedCount + count;
    }
    source.parts.push_back({.text = std::string(rest)});
    std::erase_if(source.parts, [](const SourcePart& part) { return part.text.empty(); });
    for (const CapturedHeader& header : launch.headers)
        source.parts.push_back({header.path, 1, true, header.text});
    finishParts(source, launch);
    return source;
}

KernelSource sourceOf(const Draft& original, const Draft& draft)
{
    KernelSource source = sourceOf(original.launch);
    const std::string_view text = before(draft.launch.program.source, {"\0", 1});
    size_t oldEnd = 0;
    size_t begin = 0;
    for (size_t i = 0; i < source.parts.size(); ++i) {
        SourcePart& part = source.parts[i];
        if (part.isHeader) {
            part.text = std::ranges::find(draft.launch.headers, part.path, &CapturedHeader::path)->text;
            continue;
        }
        oldEnd += part.text.size();
        size_t end = oldEnd;
        for (const Draft::Step& step : draft.steps) {
            for (auto edit = step.rewrite.edits.rbegin(); edit != step.rewrite.edits.rend(); ++edit)
                end = movedBy(*edit, end);
        }
        if (i + 1 == source.parts.size() || source.parts[i + 1].isHeader)
            end = text.size();
        part.text = text.substr(begin, end - begin);
        begin = end;
    }
    finishParts(source, original.launch);
    return source;
}

bool editsOtherBuilds(const CapturedLaunch& launch, const KernelSource& edit)
{
    const std::vector<std::string> shared = launch.facts.value_or(RunFacts()).sharedFiles;
    const bool isAllShared = std::ranges::count(shared, "") > 0;
    const auto isHarmless = [&](const SourcePart& part, const SourcePart& edited) {
        const bool isShared = isAllShared || std::ranges::count(shared, part.path) > 0;
        return !isShared || part.text == edited.text;
    };
    return !std::ranges::equal(sourceOf(launch).parts, edit.parts, isHarmless);
}

CapturedLaunch withSource(CapturedLaunch launch, const KernelSource& source)
{
    launch.program = {
        .source = source.driversText(), .options = launch.program.options, .folder = launch.program.folder};
    launch.headers.clear();
    launch.origins.clear();
    uint32_t line = 1;
    for (const SourcePart& part : source.parts) {
        const auto count = static_cast<uint32_t>(countLines(part.text));
        if (part.isHeader)
            launch.headers.push_back({part.path, part.text});
        else if (!part.path.empty())
            launch.origins.push_back({line, count, part.path, static_cast<uint32_t>(part.firstLine)});
        line += count;
    }
    return launch;
}

} // namespace gapline
