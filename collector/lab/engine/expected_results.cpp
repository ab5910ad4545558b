#include "collector/lab/engine/expected_results.h"

#include "collector/lab/engine/content_check.h"
#include "collector/lab/engine/file_check.h"
#include "collector/lab/engine/read_check.h"
#include "model/base/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace gapline {
namespace {

constexpr size_t kMostSamples = 16;

std::string whyUnseen(const RunResults& run)
{
    if (run.reads->whyUnseen.empty() && run.reads->count == 0 && run.commandCount > 0)
        return "the program reads nothing back";
    return run.reads->whyUnseen;
}

} // namespace

void ExpectedResults::add(RunResults run)
{
    m_missesPrograms |= run.missesPrograms;
    if (!m_samples.empty()) {
        const RunResults& first = m_samples[0];
        const bool isSeen = run.reads && run.reads->whyUnseen.empty() && first.reads->whyUnseen.empty();
        const bool hasOtherReads = isSeen && !run.reads->hasSameData(*first.reads);
        // A program that does other work when it is slowed would hide real results among its times.
        const bool doesOtherWork = hasOtherReads || run.status != first.status || run.launchCount != first.launchCount;
        if (run.isSlowed && doesOtherWork)
            return;
        m_hasSameReads &= !hasOtherReads;
    }
    ++m_runCount;
    // A timed run is kept only if it shows something new.
    const bool addsNothing = !run.reads && compare(run).level < Agreement::Doubtful;
    if (addsNothing)
        return;
    if (m_samples.size() == kMostSamples)
        m_samples.pop_back();
    m_samples.push_back(std::move(run));
}

std::optional<int> ExpectedResults::status() const
{
    const int first = m_samples.at(0).status;
    const bool isAlways = std::ranges::count(m_samples, first, &RunResults::status) == std::ssize(m_samples);
    return isAlways ? std::optional(first) : std::nullopt;
}

std::optional<bool> ExpectedResults::isDeterministic() const
{
    if (!status() || !m_hasSameReads)
        return false;
    return whyUnseen(m_samples[0]).empty() ? std::optional(true) : std::nullopt;
}

/// A loop that stops at an error makes it once or many times, so only an error that is new or more frequent counts.
void ExpectedResults::compareErrors(const RunResults& run, Agreement& agreement) const
{
    agreement.compared.emplace_back("errors");
    for (const auto& [error, count] : run.errors) {
        uint64_t mostCount = 0;
        for (const RunResults& sample : m_samples) {
            if (sample.errors.contains(error))
                mostCount = std::max(mostCount, sample.errors.at(error));
        }
        if (count > mostCount)
            agreement.raise(Agreement::Differs,
                            fmt::format("{} in {}", error, formatCount(static_cast<int64_t>(count), "call")));
    }
}

void ExpectedResults::compareDeviceData(const RunResults& run, Agreement& agreement) const
{
    const RunResults& first = m_samples[0];
    if (m_missesPrograms || run.missesPrograms)
        agreement.raise(Agreement::Unseen, "one of the program's processes uses OpenCL where Gapline cannot see it");
    if (!m_hasSameReads)
        agreement.raise(Agreement::Unseen, "what the program reads back differs from run to run by itself");
    else if (const std::string cause = whyUnseen(first); !cause.empty())
        agreement.raise(Agreement::Unseen, cause);
    else if (!run.reads->whyUnseen.empty())
        agreement.raise(Agreement::Unseen, run.reads->whyUnseen);
    else if (first.reads->count > 0 || run.reads->count > 0)
        compareReads(first, run, agreement);
    else if (first.output.size == 0 && first.files.value_or(std::map<std::string, Content>()).empty())
        agreement.raise(Agreement::Unseen, "the program reads nothing back, prints nothing and writes no file");
}

void ExpectedResults::compareWritten(const RunResults& run, Agreement& agreement) const
{
    ContentCheck output{.subject = "the output"};
    ContentCheck log{.subject = "standard error"};
    for (const RunResults& sample : m_samples) {
        output.samples.push_back({&sample.output, sample.isSlowed});
        log.samples.push_back({&sample.errorOutput, sample.isSlowed});
    }
    agreement.compared.emplace_back("stdout");
    compareContent(output, run.output, agreement);
    compareLog(log, run.errorOutput, agreement);

    const auto knowsFiles = [](const RunResults& each) { return each.files.has_value(); };
    if (!knowsFiles(run) || !std::ranges::all_of(m_samples, knowsFiles))
        return agreement.raise(Agreement::Unseen, "the files that the program writes could not be found");
    agreement.compared.emplace_back("files");
    compareFiles(m_samples, run, agreement);
}

Agreement ExpectedResults::compare(const RunResults& run) const
{
    Agreement agreement;
    if (const std::optional<int> expected = status(); !expected) {
        agreement.raise(Agreement::Unseen, "the exit status differs from run to run by itself");
    } else {
        agreement.compared.emplace_back("status");
        if (run.status != *expected)
            agreement.raise(Agreement::Differs,
                            fmt::format("its exit status is {} in place of {}", run.status, *expected));
    }
    if (m_samples[0].hasGivenUp())
        agreement.raise(Agreement::Unseen, "the unchanged program fails too, and may never get to its results");
    compareErrors(run, agreement);
    if (run.reads)
        compareDeviceData(run, agreement);
    compareWritten(run, agreement);
    return agreement;
}

} // namespace gapline
