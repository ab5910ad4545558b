#include "app/cli/experiment_terminal.h"

#include "app/cli/commands.h"
#include "collector/lab/engine/program_runner.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <poll.h>

namespace gapline {
namespace {

/// The standard input belongs to the program, so the answer comes from the terminal itself.
bool isAllowed(const FileDescriptor& terminal, const Job& job)
{
    constexpr int kPollMs = 100;
    fputs("gapline: run it anyway? [y/N] ", stderr);
    for (pollfd watched{terminal.get(), POLLIN, 0}; poll(&watched, 1, kPollMs) <= 0;)
        job.throwIfStopped();
    std::string line;
    readSome(terminal.get(), line);
    const std::string_view answer = trimmed(line);
    return answer == "y" || answer == "Y" || answer == "yes";
}

} // namespace

ExperimentTerminal::ExperimentTerminal(RecordOptions& options)
{
    // The program would inherit an ignored signal, but not a handler.
    for (const int signal : {SIGPIPE, SIGXFSZ})
        std::signal(signal, [](int) {});
    options.onProgress = [this](const std::string& step) { show(step); };
    options.onNews = [this](const News& news) {
        clear();
        sayNews(news);
    };
}

void ExperimentTerminal::runWithConsent(RepeatOptions& repeat, const Job& job, const std::function<void()>& experiment)
{
    try {
        experiment();
    } catch (const ConsentNeeded& question) {
        clear();
        const FileDescriptor terminal("/dev/tty", O_RDONLY);
        if (!terminal || !m_isTerminal)
            throw Error("{}. If that does no harm, add --allow-side-effects", question.what());
        say(question.what());
        if (!isAllowed(terminal, job))
            throw Error("nothing was measured");
        repeat.allowsSideEffects = true;
        experiment();
    }
    clear();
}

void ExperimentTerminal::show(const std::string& step)
{
    constexpr size_t kColumns = 79;
    const auto now = std::chrono::steady_clock::now();
    if (m_isTerminal) {
        fputs(("\r" + printable(step.substr(0, kColumns)) + "\x1b[K").c_str(), stderr);
    } else if (now - m_shownAt >= std::chrono::seconds(10)) {
        say(step);
        m_shownAt = now;
    }
}

void ExperimentTerminal::clear() const
{
    fputs(m_isTerminal ? "\r\x1b[K" : "", stderr);
}

} // namespace gapline
