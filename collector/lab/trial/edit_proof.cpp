#include "collector/lab/trial/edit_proof.h"

#include "collector/lab/sandbox/places.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/secrets/secret_mask.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr const char* kKeepOld = "For OLD, give the command of a copy that still has the earlier program";
constexpr const char* kRecordNew = "Run it again, and prove that run";

/// Two spellings of one command have the same.
auto identityOf(const TargetOptions& target)
{
    const fs::path folder = fs::canonical("." / target.folder);
    std::vector<fs::path> words{fs::canonical(programFor(target))};
    for (const std::string& word : std::span(target.command).subspan(1)) {
        std::error_code noFile;
        const fs::path file = fs::canonical(folder / word, noFile);
        words.push_back(noFile ? fs::path(word) : file);
    }
    std::vector<std::string> variables = environmentFor(target).entries();
    std::erase_if(variables, [](const std::string& entry) { return entry.starts_with("PWD="); });
    std::ranges::sort(variables);
    return std::tuple(folder, words, variables);
}

/// Throws if one of these files was the run's code too, and has been written since.
void requireUnchanged(const char* side, const ProvedRun& run, const std::set<fs::path>& files, const char* advice)
{
    const Places places(run.target);
    for (const fs::path& file : files) {
        const bool isCopy = !run.copiedFolder.empty() && isWithin(file, places.working);
        const fs::path original = isCopy ? run.copiedFolder / file.lexically_relative(places.working) : file;
        if (run.code.files.contains(original) && run.code.isNewer(file) && !places.isCache(file))
            throw Error("{} would not be the program of {}: {} has changed since that run began. {}", side, run.name,
                        printable(original.string()), advice);
    }
}

std::set<fs::path> filesNamedBy(const TargetOptions& target)
{
    const std::vector<fs::path> named = Places(target).named;
    std::set<fs::path> files(named.begin(), named.end());
    files.insert(fs::canonical(programFor(target)));
    return files;
}

/// Whether it has dropped a source of its own run for one that only the other run had. A cache of binaries makes
/// sources come and go, so neither sign counts alone.
bool hasKernelsOfOther(const RecordedCode& now, const RecordedCode& own, const RecordedCode& other)
{
    const auto isOthers = [&](int64_t hash) {
        return other.sourceHashes.contains(hash) && !own.sourceHashes.contains(hash);
    };
    return std::ranges::any_of(now.sourceHashes, isOthers) &&
           !std::ranges::includes(now.sourceHashes, own.sourceHashes);
}

void requireSameProgram(const char* side, const Profile& recorded, const ProvedRun& run, const ProvedRun& other,
                        const char* advice)
{
    const RecordedCode now = codeOf(recorded.trace);
    requireUnchanged(side, run, now.files, advice);
    if (hasKernelsOfOther(now, run.code, other.code))
        throw Error("{} would not be the program of {}: it builds the kernel source of {}. {}", side, run.name,
                    other.name, advice);
    if (run.exitStatus == 0 && recorded.trace.exitStatus != 0)
        throw Error("{} does not run as {} did: it {}. {}", side, run.name, describeFailure(recorded.trace), advice);
}

std::string describeSide(const ProvedRun& run, const ProvedRun& other)
{
    SecretMask secrets = SecretMask::ofEnvironment();
    for (const auto& [name, value] : run.target.variables)
        secrets.noteVariable(fmt::format("{}={}", name, value));
    std::vector<std::string> words;
    for (const auto& variable : run.target.variables) {
        if (std::ranges::count(other.target.variables, variable) == 0)
            words.push_back(variable.first + '=' + variable.second);
    }
    words.insert(words.end(), run.target.command.begin(), run.target.command.end());
    std::string place;
    if (!run.copiedFolder.empty())
        place = ", in a copy of its folder";
    else if (other.copiedFolder.empty() && run.target.folder != other.target.folder)
        place = ", in " + run.target.folder.string();
    return printable(fmt::format("{} ({}{})", run.name, secrets.command(words), place));
}

} // namespace

void moveToCopy(ProvedRun& run, const KeptFolder& kept)
{
    run.target = kept.redirected(run.target);
    run.copiedFolder = kept.original();
    // CMake links a program to its build tree by an absolute RUNPATH, and the loader tries this variable before that.
    std::set<fs::path> folders;
    for (const fs::path& file : run.code.files) {
        const std::string name = file.filename();
        if (isWithin(file, kept.original()) && name.starts_with("lib") && contains(name, ".so"))
            folders.insert(kept.copy() / file.lexically_relative(kept.original()).parent_path());
    }
    std::string path = environmentFor(run.target).value("LD_LIBRARY_PATH");
    for (const fs::path& folder : folders)
        path = path.empty() ? folder.string() : fmt::format("{}:{}", folder.string(), path);
    if (!folders.empty())
        run.target.variables.emplace_back("LD_LIBRARY_PATH", path);
}

void checkProvable(const ProvedRun& before, const ProvedRun& after)
{
    if (identityOf(before.target) == identityOf(after.target))
        throw Error("OLD and NEW are the same command, so this would compare the program with itself. {}", kKeepOld);
    requireUnchanged("OLD", before, filesNamedBy(before.target), kKeepOld);
    requireUnchanged("NEW", after, filesNamedBy(after.target), kRecordNew);
}

std::string describeEdit(const ProvedRun& before, const ProvedRun& after)
{
    return describeSide(after, before) + " against " + describeSide(before, after);
}

CommandProof proveEdit(const ProvedRun& before, const ProvedRun& after, CommandRequest request, const Job& job)
{
    checkProvable(before, after);
    request.before = joinShellWords(before.target.command);
    request.after = joinShellWords(after.target.command);
    request.beforePlace = {before.target.folder, before.target.variables};
    request.afterPlace = {after.target.folder, after.target.variables};
    request.subject = {.rule = FixTrial::kEditRule, .fix = describeEdit(before, after)};
    request.checkRecordings = [&](const Profile* older, const Profile* newer) {
        if (!older)
            throw Error("OLD does not run as {} did: it makes no OpenCL call. {}", before.name, kKeepOld);
        requireSameProgram("OLD", *older, before, after, kKeepOld);
        // A NEW that fails is an outcome, and no mistake of the user's.
        if (newer && newer->trace.exitStatus == 0)
            requireSameProgram("NEW", *newer, after, before, kRecordNew);
    };
    return proveCommands(request, job);
}

} // namespace gapline
