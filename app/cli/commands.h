#pragma once

// The subcommands of `gapline`. Each returns its exit status, and leaves exceptions to main.

#include "collector/lab/trial/program_tuning.h"
#include "collector/remote/client.h"
#include "model/secrets/secret_mask.h"

namespace gapline {

/// The options of the subcommands that have no struct of their own.
struct Request {
    std::vector<std::string> inputs;
    std::string output;
    std::string format;
    std::string table = "commands";
    std::optional<std::string> part;
    std::optional<std::string> phase;
    std::optional<double> fromSeconds;
    std::optional<double> toSeconds;
    std::vector<std::string> ownCode;
    int pid = 0;
    int64_t durationNs = 0;
    bool waits = false;
    bool asJson = false;
    bool asMarkdown = false;
    bool asHtml = false;
    bool isFull = false;
    bool replaces = false;
};

struct TryRequest {
    RecordOptions options;
    bool asJson = false;
    std::string shownTrace;
    std::vector<std::string> everywhere; ///< Remedies to apply at every site, in place of a trial.
};

struct TuneRequest {
    std::string capture; ///< If it is empty, the program is tuned.
    ProgramTuning program;
    TuneOptions options;
    std::string patch;
    bool asJson = false;
};

/// The values that `--everywhere` takes.
std::vector<std::string> liveRemedyKeys();

inline bool isRecordingCommand(std::string_view name)
{
    return name == "record" || name == "profile";
}

int runRecord(RecordOptions options);
int runProfile(RecordOptions options);
int runTry(TryRequest request);
int runCapture(CaptureOptions options);
int runTune(TuneRequest request);
/// For `export --format source`.
void exportSource(std::FILE* out, const Request& request, const Job& job);
int runPause(const Request& request);
int runResume(const Request& request);
int runReport(const Request& request);
int runImport(const Request& request);
int runExport(const Request& request);
int runMerge(const Request& request);
int runDoctor();
int runView(const Request& request);

/// The trace with these packages and libraries as the user's own code. Throws Error if a name matches nothing.
std::shared_ptr<const TraceSource> withOwnCode(std::shared_ptr<const TraceSource> source,
                                               const std::vector<std::string>& names, const Job& job);

/// Writes a report to stdout. Throws Error.
void print(const std::string& text);
/// Those of this process's arguments and environment.
SecretMask& ownSecrets();

/// Writes a line of Gapline's own to stderr, with secrets masked.
void say(const std::string& message);
void sayNews(const News& news);
/// Its warnings, and where it is.
void sayRecorded(const RecordResult& result);

} // namespace gapline
