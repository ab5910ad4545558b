#include "collector/lab/kernel/rewrites/draft.h"

namespace gapline {
namespace {

/// A macro that uses its argument twice gives the same edit twice.
void sortEdits(std::vector<TextEdit>& edits)
{
    std::ranges::stable_sort(edits, {},
                             [](const TextEdit& e) { return std::tuple(e.file, e.range.begin, e.range.end); });
    edits.erase(std::unique(edits.begin(), edits.end()), edits.end());
    const auto overlaps = [](const TextEdit& first, const TextEdit& second) {
        return first.file == second.file && second.range.begin < first.range.end;
    };
    if (std::ranges::adjacent_find(edits, overlaps) != edits.end())
        throw Error("two of its edits are at one place");
}

std::string editedText(const std::string& text, uint32_t file, const std::vector<TextEdit>& edits)
{
    std::string edited;
    uint32_t done = 0;
    for (const TextEdit& edit : edits) {
        if (edit.file != file)
            continue;
        edited.append(text, done, edit.range.begin - done).append(edit.text);
        done = edit.range.end;
    }
    return edited.append(text, done);
}

void setText(CapturedLaunch& launch, const std::string& path, std::string text)
{
    if (path.empty()) {
        launch.program.source = std::move(text);
        return;
    }
    std::erase_if(launch.headers, [&](const CapturedHeader& header) { return header.path == path; });
    launch.headers.push_back({path, std::move(text)});
}

} // namespace

Draft Draft::with(RewriteKind kind, Rewrite rewrite, CodeReader& reader) const
{
    Draft next = *this;
    sortEdits(rewrite.edits);
    next.launch.program.options = rewrite.host.options.value_or(launch.program.options);
    next.launch.global = rewrite.host.applyTo(launch.global);
    for (SizeCount& size : next.launch.sizes)
        size.global = rewrite.host.applyTo(size.global);

    const std::vector<SourceFile>& files = code->tree().files;
    for (uint32_t file = 0; file < files.size(); ++file) {
        if (std::ranges::count(rewrite.edits, file, &TextEdit::file) > 0)
            setText(next.launch, files[file].path, editedText(files[file].text, file, rewrite.edits));
    }
    if (!rewrite.edits.empty()) {
        ReadCode read = reader.read(next.launch);
        if (!read.code)
            throw Error("after the edit, {}", read.gap);
        next.code = std::make_shared<const KernelCode>(std::move(*read.code));
    }
    next.steps.push_back({kind, std::move(rewrite)});
    return next;
}

HostChange Draft::hostChange() const
{
    HostChange all;
    for (const Step& step : steps) {
        const HostChange& change = step.rewrite.host;
        if (change.options)
            all.options = change.options;
        all.swapsDimensions |= change.swapsDimensions;
        all.coarsening *= change.coarsening;
    }
    return all;
}

RewrittenCode Draft::rewrittenCode() const
{
    CapturedProgram program = programToBuild(launch, code->tree());
    RewrittenCode rewritten{.source = std::move(program.source), .options = std::move(program.options)};
    for (const Step& step : steps) {
        rewritten.apart.insert(rewritten.apart.end(), step.rewrite.apart.begin(), step.rewrite.apart.end());
        rewritten.needsSquareLaunch |= step.rewrite.needsSquareLaunch;
    }
    return rewritten;
}

KernelVariant Draft::variant() const
{
    RewrittenCode rewritten = rewrittenCode();
    return {.source = std::move(rewritten.source), .options = std::move(rewritten.options), .global = launch.global};
}

} // namespace gapline
