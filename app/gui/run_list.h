#pragma once

#include "collector/lab/trial/kept_folder.h"
#include "collector/lab/trial/recorded_code.h"
#include "collector/record/run/run.h"

#include <QDateTime>
#include <QObject>

namespace gapline {

/// A trace that the window has shown, with what it takes to show it and to run it again.
struct RunEntry {
    /// Reads the file. Throws Error.
    explicit RunEntry(const Trace& trace);

    QString name;
    std::shared_ptr<const TraceSource> source;
    QDateTime began;
    int64_t lengthNs = 0;
    std::string commandLine; ///< With secrets masked.
    std::string folder;
    std::optional<int> exitStatus;
    RecordedCode code;
    std::optional<RecordOptions> launch;    ///< If this window launched it.
    std::shared_ptr<const KeptFolder> kept; ///< Its folder as it left it, or null.
};

/// The runs of one window, in the order in which they came. One is the baseline: the first, until another is pinned.
class RunList : public QObject {
    Q_OBJECT

public:
    const std::vector<RunEntry>& entries() const { return m_entries; }

    /// Both are null while there is none.
    const RunEntry* shown() const { return m_shown ? &m_entries[*m_shown] : nullptr; }
    const RunEntry* baseline() const { return m_entries.empty() ? nullptr : &m_entries[m_baseline]; }

    /// It is the shown one now. A run that is known already keeps its place and its name.
    void show(RunEntry entry);
    void showNone();
    /// The shown run is in another file now, which has more than the first.
    void moveShown(std::shared_ptr<const TraceSource> source);

    /// An empty name is refused.
    void rename(size_t index, const QString& name);
    void pin(size_t index);

    /// That of the latest run that has one, or null.
    std::shared_ptr<const KeptFolder> latestKeptFolder() const;

signals:
    void changed();

private:
    std::vector<RunEntry> m_entries;
    std::optional<size_t> m_shown;
    size_t m_baseline = 0;
};

} // namespace gapline
