#include "collector/record/run/diagnosis.h"

#include "collector/launch/binary_check.h"
#include "collector/launch/process.h"

namespace gapline {
namespace {

constexpr size_t kMaxSentences = 5;

} // namespace

std::vector<std::string> explainUntraced(const std::filesystem::path& target, const Intake::Notes& notes,
                                         const Environment& environment, bool recordedAny)
{
    std::vector<std::string> sentences(notes.refusals.begin(), notes.refusals.end());
    const std::string cleared = fmt::format(
        "it was started with a cleared environment; pass LD_PRELOAD and {} on to it", wire::kSessionVariable);
    std::set<std::filesystem::path> named;
    const auto explain = [&](const std::filesystem::path& path, const std::string& why) {
        std::error_code ignored;
        if (named.insert(weakly_canonical(path, ignored)).second)
            sentences.push_back(
                fmt::format("Gapline could not get into {}: {}.", path.lexically_normal().string(), why));
    };
    const auto hasJoined = [&](const std::filesystem::path& path) {
        std::error_code ignored;
        return notes.joinedAsLayer.contains(weakly_canonical(path, ignored));
    };
    const auto check = [&](const std::string& name, bool wasCleared) {
        try {
            const std::filesystem::path path = findProgram(name, environment.value("PATH"));
            const std::string why = whyUntraceable(path);
            if (!why.empty() && (!recordedAny || mentionsOpenCl(path)))
                explain(path, why);
            else if (wasCleared && !hasJoined(path) && mentionsOpenCl(path))
                explain(path, cleared);
        } catch (const LaunchError&) {
            // It never started, or has been deleted since.
        }
    };
    check(target, false);
    for (const std::string& name : notes.startedCleared)
        check(name, true);
    for (const std::string& name : notes.started)
        check(name, false);
    for (const std::string& path : notes.seenUntraced)
        explain(path, cleared);
    if (sentences.size() > kMaxSentences + 1) {
        const size_t restCount = sentences.size() - kMaxSentences;
        sentences.resize(kMaxSentences);
        sentences.push_back(fmt::format("{} more were not traced.", restCount));
    }
    return sentences;
}

} // namespace gapline
