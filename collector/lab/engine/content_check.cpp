#include "collector/lab/engine/content_check.h"

#include "model/base/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace gapline {
namespace {

/// Enough for the dates and checksums in the headers of an image or an archive.
constexpr size_t kMostVaryingBytes = 64;
/// And no more than one byte in this many.
constexpr size_t kBytesForEachVarying = 20;

template <class Member>
bool variesIn(const ContentCheck& check, Member member)
{
    const auto differs = [&](const ContentCheck::Sample& sample) {
        return sample.content->*member != check.samples[0].content->*member;
    };
    return std::ranges::any_of(check.samples, differs);
}

void noteVarying(const ContentCheck& check, Agreement& agreement)
{
    agreement.raise(Agreement::Unseen, fmt::format("{} differs from run to run by itself", check.subject));
}

void compareBytes(const ContentCheck& check, const Content& content, Agreement& agreement)
{
    if (variesIn(check, &Content::size) || variesIn(check, &Content::middleHash) || variesIn(check, &Content::kind))
        return noteVarying(check, agreement);
    const Content& first = *check.samples[0].content;
    if (content.size != first.size)
        return agreement.raise(Agreement::Differs, fmt::format("{} has {} in place of {}", check.subject,
                                                               formatCount(static_cast<int64_t>(content.size), "byte"),
                                                               formatCount(static_cast<int64_t>(first.size))));
    size_t varyingCount = 0;
    bool differs = content.middleHash != first.middleHash || content.ends.size() != first.ends.size();
    for (size_t i = 0; i < std::min(first.ends.size(), content.ends.size()); ++i) {
        const auto isOther = [&](const ContentCheck::Sample& sample) {
            return i >= sample.content->ends.size() || sample.content->ends[i] != first.ends[i];
        };
        const bool varies = std::ranges::any_of(check.samples, isOther);
        varyingCount += varies;
        differs |= !varies && content.ends[i] != first.ends[i];
    }
    if (varyingCount > std::min(kMostVaryingBytes, first.size / kBytesForEachVarying))
        return noteVarying(check, agreement);
    if (varyingCount > 0)
        agreement.leftOut.push_back(
            fmt::format("{} of {}", formatCount(static_cast<int64_t>(varyingCount), "byte"), check.subject));
    if (differs)
        agreement.raise(Agreement::Differs, fmt::format("{} has other content", check.subject));
}

} // namespace

void compareContent(const ContentCheck& check, const Content& content, Agreement& agreement)
{
    const Content& first = *check.samples.at(0).content;
    if (content.kind == Content::Kind::Unreadable || first.kind == Content::Kind::Unreadable)
        return agreement.raise(Agreement::Unseen, fmt::format("{} could not be read in full", check.subject));
    if (content.hash == first.hash && !variesIn(check, &Content::hash))
        return;
    const bool isText = content.kind == Content::Kind::Text && first.kind == content.kind;
    if (!isText || variesIn(check, &Content::kind))
        return compareBytes(check, content, agreement);
    compareText(check, content, agreement);
    if (variesIn(check, &Content::middleHash))
        noteVarying(check, agreement);
    else if (content.middleHash != first.middleHash)
        agreement.raise(Agreement::Differs, fmt::format("{} differs after line {}", check.subject,
                                                        formatCount(static_cast<int64_t>(Content::kEndLines))));
}

} // namespace gapline
