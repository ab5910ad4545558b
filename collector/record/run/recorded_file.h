#pragma once

#include "collector/record/ingest/shared_tables.h"
#include "collector/record/probe/calibration.h"
#include "collector/record/run/run.h"

namespace gapline {

/// The trace of a run, or of one of its slices, from its first row until it is in its place. It is removed unless it is
/// finished.
class RecordedFile {
public:
    struct Exit {
        int status = 0;
        int64_t launchNs = 0;
        int64_t runNs = 0;
        std::optional<double> otherLoadShare;
    };

    struct Ending {
        Intake::Notes notes;
        std::optional<Exit> exit; ///< Nothing if the program runs on.
        std::stop_token stop;     ///< For the calibration.
    };

    /// Throws Error. The options and the frames must outlive it.
    RecordedFile(OutputFile output, const RecordOptions& options, std::filesystem::path program, FrameTable& frames);

    const std::filesystem::path& path() const { return m_output.path(); }
    const std::filesystem::path& workingPath() const { return m_output.workingPath(); }
    SharedTables& tables() { return *m_tables; }

    /// Drops what is not committed. The result will give the cause.
    void fail(const std::string& cause);
    bool hasFailed() const { return !m_failure.empty(); }

    /// Adds what is only known at the end, and closes the file.
    RecordResult finish(const Ending& ending);

private:
    void explain(const Ending& ending, RecordResult& result);
    bool complete(const Ending& ending, RecordResult& result);
    void addCallCosts(const CallCosts& costs);
    bool addProfilingCosts(Calibration& calibration);
    void addExit(const Exit& exit);
    void keep(bool isSingleFile, RecordResult& result);

    const RecordOptions& m_options;
    std::filesystem::path m_program;
    OutputFile m_output;
    std::unique_ptr<TraceWriter> m_writer;
    std::unique_ptr<SharedTables> m_tables;
    std::string m_failure;
};

} // namespace gapline
