#include "collector/inject/lab/capture/run_facts.h"

#include "collector/inject/core/support.h"
#include "collector/inject/lab/extents.h"
#include "collector/wire/file_descriptor.h"
#include "collector/wire/hash.h"

#include <set>

namespace gapline::inject::lab {
namespace {

/// Which buffer is passed does not count.
uint64_t hashOfValue(const Argument& argument)
{
    const bool isValue = argument.kind == Argument::Kind::Value;
    return wire::stableHash(
        archive::pack(std::tuple(argument.kind, argument.localBytes, isValue ? argument.value : "")));
}

/// Call it under the model's lock. Null if the board is full.
CaptureBoard::Facts* factsEntryFor(CaptureBoard& board, uint64_t build)
{
    static auto* const places = new std::map<uint64_t, uint32_t>;
    const auto [entry, isNew] = places->try_emplace(build);
    if (isNew)
        entry->second = board.factsCount++;
    return entry->second < board.facts.size() ? &board.facts[entry->second] : nullptr;
}

} // namespace

void noteFacts(CaptureBoard& board, uint64_t build, const Loader& loader, const Launch& launch)
{
    const std::optional<Kernel> kernel = copyOf(launch.kernel);
    if (!kernel || kernel->arguments.size() > CaptureBoard::kMostArguments)
        return;
    std::array<uint64_t, CaptureBoard::kMostValues> hashes{};
    std::vector<Extent> extents;
    for (const Argument& argument : kernel->arguments) {
        hashes[extents.size()] = hashOfValue(argument);
        extents.push_back(extentOf(loader, argument));
    }
    hashes[CaptureBoard::kMostArguments] = wire::stableHash(archive::pack(launch.copy(launch.group)));
    hashes[CaptureBoard::kMostArguments + 1] = wire::stableHash(archive::pack(launch.copy(launch.origin)));

    const Locked objects;
    CaptureBoard::Facts* facts = factsEntryFor(board, build);
    if (!facts)
        return;
    facts->build = build;
    if (facts->launches++ == 0)
        facts->firstHashes = hashes;
    for (size_t i = 0; i < hashes.size(); ++i)
        facts->varies[i] |= hashes[i] != facts->firstHashes[i];
    for (size_t first = 0; first < extents.size(); ++first) {
        for (size_t second = first + 1; second < extents.size(); ++second)
            facts->overlaps[first][second] |= extents[first].overlaps(extents[second]);
    }
}

void noteBuild(const Program& program)
{
    static auto* const noted = new std::set<uint64_t>;
    SeenBuild build;
    {
        const Locked objects;
        if (program.code.source.empty() || !noted->insert(program.buildHash).second)
            return;
        build = {program.buildHash, program.code.source};
        for (const CapturedHeader& header : program.headers)
            build.headerPaths.push_back(header.path);
    }
    const KeepErrno keep;
    replaceFile(session().captureFolder + '/' + SeenBuild::kFilePrefix + std::to_string(build.hash),
                archive::pack(build));
}

} // namespace gapline::inject::lab
