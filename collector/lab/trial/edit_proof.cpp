#include "collector/lab/trial/edit_proof.h"

#include "collector/lab/engine/program_runner.h"
#include "collector/lab/sandbox/places.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/secrets/secret_mask.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr const char* kKeepOld = "For OLD, give the command of a copy that still has the earlier program";
constexpr const char* kRecordNew = "Run it again, and prove that run";
constexpr size_t kMostNamedEdits = 3;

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

const fs::path& versionIn(const EarlierFiles& earlier, const fs::path& file)
{
    const auto found = earlier.find(file);
    return found != earlier.end() ? found->second : file;
}

/// Throws if one of these files was the run's code too, and has been written since.
void requireUnchanged(const char* side, const ProvedRun& run, const std::set<fs::path>& files, const char* advice)
{
    const Places places(run.target);
    const EarlierFiles earlier = run.earlierFiles();
    for (const fs::path& file : files) {
        if (run.code.files.contains(file) && run.code.isNewer(versionIn(earlier, file)) && !places.isCache(file))
            throw Error("{} would not be the program of {}: {} has changed since that run began. {}", side, run.name,
                        printable(file.string()), advice);
    }
    const std::string script =
        run.kept && run.code.startUnixNs ? run.kept->scriptEditedMeanwhile(*run.code.startUnixNs) : "";
    if (!script.empty())
        throw Error("{} may not be the program of {}: {} was saved while that ran. {}", side, run.name,
                    printable(script), advice);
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
    SecretMask secrets = secretsOf(run.target);
    std::vector<std::string> words;
    for (const auto& variable : run.target.variables) {
        if (std::ranges::count(other.target.variables, variable) == 0)
            words.push_back(variable.first + '=' + variable.second);
    }
    words.insert(words.end(), run.target.command.begin(), run.target.command.end());
    const std::string place = run.target.folder != other.target.folder ? ", in " + run.target.folder.string() : "";
    return printable(fmt::format("{} ({}{})", run.name, secrets.command(words), place));
}

} // namespace

EarlierFiles ProvedRun::earlierFiles() const
{
    return kept && code.startUnixNs ? kept->earlierFiles(*code.startUnixNs) : EarlierFiles();
}

std::string describeEditedFiles(const ProvedRun& before, const ProvedRun& after)
{
    const EarlierFiles older = before.earlierFiles();
    const EarlierFiles newer = after.earlierFiles();
    EarlierFiles all = older;
    all.insert(newer.begin(), newer.end());
    std::vector<std::string> names;
    for (const auto& [file, version] : all) {
        if (contentOf(versionIn(older, file)) != contentOf(versionIn(newer, file)))
            names.push_back(printable(file.filename().string()));
    }
    if (const size_t count = names.size(); count > kMostNamedEdits) {
        names.resize(kMostNamedEdits);
        names.push_back(fmt::format("{} more", count - kMostNamedEdits));
    }
    return formatList(names);
}

void checkProvable(const ProvedRun& before, const ProvedRun& after)
{
    if (identityOf(before.target) == identityOf(after.target) && describeEditedFiles(before, after).empty())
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
    request.beforePlace = {before.target.folder, before.target.variables, before.earlierFiles()};
    request.afterPlace = {after.target.folder, after.target.variables, after.earlierFiles()};
    request.subject = {.rule = FixTrial::kEditRule, .fix = describeEdit(before, after)};
    if (const std::string edited = describeEditedFiles(before, after); !edited.empty())
        request.subject.addReason(
            fmt::format("The edit is of {}. Both sides saw all files outside the folder as they are now.", edited));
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
