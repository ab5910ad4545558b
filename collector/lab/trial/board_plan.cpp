#include "collector/lab/trial/board_plan.h"

#include "collector/wire/file_descriptor.h"
#include "model/base/text.h"
#include "model/store/details.h"
#include "model/store/trace_file.h"

#include <fstream>

namespace gapline {
namespace {

void setSites(TrialBoard& board, const std::vector<uint64_t>& siteKeys, const Trial& applied)
{
    std::map<uint64_t, LiveRemedies> sites;
    const auto add = [&](uint64_t key, LiveRemedies remedies) {
        if (sites.size() < TrialBoard::kMostSites)
            sites[key] |= remedies;
    };
    // The fixes' own come first, in case there is no room for all.
    for (const auto& [key, remedies] : applied.sites)
        add(key, remedies);
    for (const uint64_t key : siteKeys)
        add(key, 0);
    for (const auto& [key, remedies] : sites)
        board.sites[board.siteCount++] = {key, remedies};
}

uint64_t keyOfChange(const KernelChange& change)
{
    return wire::stableHash(archive::pack(change));
}

} // namespace

SiteKeys siteKeysOf(const Trace& trace)
{
    SiteKeys keys;
    std::map<std::string, std::vector<uint64_t>> byPlace;
    const Database database = openTrace(trace.source->databasePath());
    for (Statement row = database.prepare(
             "SELECT m.text, f.offset, s.text, f.line, f.kind FROM frames f LEFT JOIN names m ON m.id = f.module_id "
             "LEFT JOIN names s ON s.id = f.file_id "
             "WHERE f.id IN (SELECT site_id FROM stacks WHERE id IN (SELECT stack_id FROM calls))");
         row.step();) {
        const Frame frame{printable(row.text(0)), row.integer(1), {}, printable(row.text(2)), row.integer(3)};
        const bool isPython = static_cast<FrameKind>(row.integer(4)) == FrameKind::Python;
        keys.all.push_back(TrialBoard::Site::keyOf(std::string(row.text(0)), isPython ? frame.line : frame.offset));
        byPlace[frame.place()].push_back(keys.all.back());
    }
    for (const Site& site : trace.sites)
        keys.bySite.push_back(byPlace[site.place]);
    return keys;
}

void postKernelChanges(const Trial& trial, const std::filesystem::path& folder)
{
    for (const KernelChange& change : trial.kernels) {
        const std::filesystem::path path = folder / KernelChange::fileName(keyOfChange(change));
        if (!(std::ofstream(path, std::ios::binary) << archive::pack(change)).flush())
            throw Error("cannot write {}: {}", path.string(), systemMessage());
    }
}

std::unique_ptr<TrialBoard> boardFor(const std::vector<uint64_t>& siteKeys, const std::vector<Trial*>& compared,
                                     const Trial* applied)
{
    auto board = std::make_unique<TrialBoard>();
    for (const Trial* trial : compared) {
        // Outside a loop, no command has its numbers.
        TrialBoard::Loop& loop = board->loops.at(board->loopCount++);
        std::tie(loop.first, loop.last) = trial->loop.value_or(CommandNumbers(UINT64_MAX, UINT64_MAX));
        for (const auto& [key, remedies] : trial->sites)
            board->watched |= remedies;
    }
    const Trial none;
    const Trial& trial = applied ? *applied : none;
    setSites(*board, siteKeys, trial);
    board->trustsSources = trial.trustsSources;
    board->trustsUploads = !trial.uploadFates.empty();
    std::ranges::copy(trial.uploadFates, board->uploadFates.begin());
    std::ranges::copy(trial.neededUploads, board->neededUploads.begin());
    board->trustsValues = trial.trustsValues;
    // A trial with a rewritten kernel is compared alone.
    board->onlyBuildsTwins = !applied && compared.size() == 1;
    for (const KernelChange& change : board->onlyBuildsTwins ? compared[0]->kernels : trial.kernels)
        board->kernelKeys.at(board->kernelCount++) = keyOfChange(change);
    return board;
}

} // namespace gapline
