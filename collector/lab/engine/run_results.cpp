#include "collector/lab/engine/run_results.h"

#include "model/base/strings.h"

#include <fmt/format.h>

namespace gapline {
namespace {

constexpr size_t kBinaryEndBytes = size_t{1} << 20;
constexpr size_t kMostTextBytes = size_t{4} << 20;

/// Where the two ends of a text stop and begin. They meet if it is short.
std::pair<size_t, size_t> middleOfText(std::string_view text)
{
    size_t begin = 0;
    size_t end = text.size();
    for (size_t i = 0; i < Content::kEndLines && begin < end; ++i)
        begin = std::min(text.find('\n', begin), end - 1) + 1;
    for (size_t i = 0; i < Content::kEndLines && begin < end; ++i)
        end = text.rfind('\n', end - 2) + 1;
    return {begin, std::max(begin, end)};
}

DeviceReads readsOf(const TrialBoard& board)
{
    DeviceReads reads{board.readCount, board.readBytes, board.hash};
    for (uint64_t i = reads.count - std::min<uint64_t>(reads.count, board.reads.size()); i < reads.count; ++i)
        reads.last.push_back(board.reads[i % board.reads.size()]);
    const auto reason = static_cast<size_t>(board.unseen.load());
    if (reason != 0 && reason < kGuardReasonTexts.size())
        reads.whyUnseen = kGuardReasonTexts[reason];
    else if (board.hashedCount != reads.count)
        reads.whyUnseen = "not all that the program reads back could be hashed";
    return reads;
}

} // namespace

Content Content::of(std::string_view bytes, bool keepsBytes)
{
    Content content{.size = bytes.size(), .hash = wire::stableHash(bytes)};
    const bool isText = bytes.find('\0') == std::string_view::npos;
    auto [begin, end] = middleOfText(isText ? bytes : "");
    if (!keepsBytes || !isText || bytes.size() - (end - begin) > kMostTextBytes) {
        content.kind = bytes.starts_with("\177ELF") ? Kind::Executable : Kind::Binary;
        const size_t endBytes = keepsBytes ? kBinaryEndBytes : 0;
        begin = std::min(endBytes, bytes.size());
        end = std::max(begin, bytes.size() - begin);
    }
    const std::string_view middle = bytes.substr(begin, end - begin);
    content.ends.append(bytes.substr(0, begin)).append(bytes.substr(end));
    content.middleHash = wire::stableHash(middle);
    if (content.kind == Kind::Text)
        content.middleLines = static_cast<size_t>(std::ranges::count(middle, '\n'));
    return content;
}

RunResults::RunResults(int itsStatus, const TrialBoard& board)
    : status(itsStatus), commandCount(board.commandCount), launchCount(board.launchCount)
{
    for (const TrialBoard::Failure& failure : board.failures) {
        if (failure.key != 0 && failure.function() < wire::Function::Count)
            errors[fmt::format("{} returned {}", traitsOf(failure.function()).name, errorName(failure.error()))] =
                failure.count;
    }
    if (board.checksResults)
        reads = readsOf(board);
}

void Agreement::raise(Level to, std::string clause, std::string quote)
{
    if (to <= level)
        return;
    level = to;
    cause = std::move(clause);
    quotedCause = std::move(quote);
}

} // namespace gapline
