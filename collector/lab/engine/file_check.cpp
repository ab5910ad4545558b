#include "collector/lab/engine/file_check.h"

#include "collector/lab/engine/content_check.h"

#include <algorithm>
#include <fmt/format.h>

namespace gapline {
namespace {

bool isInEach(std::span<const RunResults> runs, const std::string& path)
{
    return std::ranges::all_of(runs, [&](const RunResults& run) { return run.files->contains(path); });
}

/// Those whose names change from run to run, as with a date or a process id. They are paired in the order of their
/// names.
std::vector<const Content*> renamedFilesOf(const RunResults& run, std::span<const RunResults> baseline)
{
    std::vector<const Content*> files;
    for (const auto& [path, content] : *run.files) {
        if (!isInEach(baseline, path))
            files.push_back(&content);
    }
    return files;
}

void compareFile(ContentCheck check, const Content& content, Agreement& agreement)
{
    check.subject = content.name;
    check.isFile = true;
    // A command that builds a program before it runs it would otherwise always differ.
    const Content& first = *check.samples[0].content;
    if (content.kind != Content::Kind::Executable || first.kind != content.kind)
        compareContent(check, content, agreement);
    else if (content.hash != first.hash)
        agreement.leftOut.push_back(content.name + ", which is compiled code");
    if (content.permissions != first.permissions)
        agreement.raise(Agreement::Differs, content.name + " has other permissions");
}

void compareRenamed(std::span<const RunResults> baseline, const RunResults& run, Agreement& agreement)
{
    const std::vector<const Content*> own = renamedFilesOf(run, baseline);
    std::vector<ContentCheck> checks(renamedFilesOf(baseline[0], baseline).size());
    for (const RunResults& sample : baseline) {
        const std::vector<const Content*> files = renamedFilesOf(sample, baseline);
        if (files.size() != checks.size())
            return agreement.raise(Agreement::Unseen,
                                   "the program does not write the same number of files in each run");
        for (size_t i = 0; i < files.size(); ++i)
            checks[i].samples.push_back({files[i], sample.isSlowed});
    }
    if (own.size() > checks.size())
        return agreement.raise(Agreement::Differs, fmt::format("it also changes {}", own.back()->name));
    if (own.size() < checks.size())
        return agreement.raise(Agreement::Differs,
                               fmt::format("it writes no file like {}", checks.back().samples[0].content->name));
    for (size_t i = 0; i < own.size(); ++i)
        compareFile(checks[i], *own[i], agreement);
    if (!own.empty())
        agreement.leftOut.push_back("the names of files like " + own[0]->name);
}

} // namespace

void compareFiles(std::span<const RunResults> baseline, const RunResults& run, Agreement& agreement)
{
    for (const auto& [path, expected] : *baseline[0].files) {
        if (!isInEach(baseline, path))
            continue;
        const auto own = run.files->find(path);
        if (own == run.files->end()) {
            agreement.raise(Agreement::Differs, fmt::format("it does not write {}", expected.name));
            continue;
        }
        ContentCheck check;
        for (const RunResults& sample : baseline)
            check.samples.push_back({&sample.files->at(path), sample.isSlowed});
        compareFile(std::move(check), own->second, agreement);
    }
    compareRenamed(baseline, run, agreement);
}

} // namespace gapline
