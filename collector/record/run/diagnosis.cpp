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
    const auto check = [&](const std::string& name, bool wasCleared) {
        try {
            const std::filesystem::path path = findProgram(name, environment.value("PATH"));
            std::string why = whyUntraceable(path);
            if (why.empty() && wasCleared)
                why = fmt::format("it was started with a cleared environment; pass LD_PRELOAD and {} on to it",
                                  wire::kSessionVariable);
            if (!why.empty() && (!recordedAny || mentionsOpenCl(path)))
                sentences.push_back(
                    fmt::format("Gapline could not get into {}: {}.", path.lexically_normal().string(), why));
        } catch (const LaunchError&) {
            // It never started, or has been deleted since.
        }
    };
    check(target, false);
    for (const std::string& name : notes.startedCleared)
        check(name, true);
    for (const std::string& name : notes.started)
        check(name, false);
    if (sentences.size() > kMaxSentences + 1) {
        const size_t restCount = sentences.size() - kMaxSentences;
        sentences.resize(kMaxSentences);
        sentences.push_back(fmt::format("{} more were not traced.", restCount));
    }
    return sentences;
}

} // namespace gapline
