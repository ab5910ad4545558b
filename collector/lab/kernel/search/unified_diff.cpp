#include "collector/lab/kernel/search/unified_diff.h"

#include "collector/launch/process.h"
#include "collector/launch/temporary_folder.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/error.h"
#include "model/base/strings.h"
#include "model/base/text.h"

namespace gapline {

std::string unifiedDiff(const std::string& path, std::string_view oldText, std::string_view newText)
{
    if (oldText == newText)
        return {};
    const TemporaryFolder folder;
    replaceFile(folder.path() / "old", oldText);
    replaceFile(folder.path() / "new", newText);
    const FileDescriptor hunks(folder.path() / "hunks", O_WRONLY | O_CREAT);
    Environment environment = Environment::inherited();
    environment.set("LC_ALL", "C");
    const pid_t pid = spawn({.program = findProgram("diff", environment.value("PATH") + ":/usr/bin"),
                             .arguments = {"diff", "--text", "--unified", "old", "new"},
                             .environment = environment,
                             .folder = folder.path(),
                             .output = hunks.get()});
    constexpr int kDifferent = 1;
    const bool hasWorked = reap(pid, true) == kDifferent;
    const std::string output = contentOf(folder.path() / "hunks");
    if (!hasWorked)
        throw Error("cannot make a patch in {}: {}", folder.path().string(), printable(output));
    // A tab tells patch where a name with spaces ends.
    return fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n@@{2}", path, contains(path, " ") ? "\t" : "",
                       after(output, "\n@@"));
}

} // namespace gapline
