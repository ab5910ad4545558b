#pragma once

#include "app/gui/launch_dialog.h"
#include "app/gui/run_list.h"
#include "model/store/output_file.h"
#include "model/store/trace_loader.h"
#include "views/session/session.h"

#include <QTimer>

namespace gapline {

/// What is open: it loads, follows, compares and saves traces off the GUI thread, and holds the Session on the result.
class TraceDocument : public QObject {
    Q_OBJECT

public:
    using Save = std::function<void(const Timeline&, const OutputFile&, const Job&)>;

    /// That the window loads at a time, unless the setting window/mostCalls says otherwise.
    static constexpr int64_t kMostCalls = 20'000'000;

    /// The recordings of a trial, without and with the fixes.
    struct Pair {
        std::string before;
        std::string after;
        std::shared_ptr<void> folder; ///< Keeps their files.
    };

    TraceDocument();
    ~TraceDocument() override;

    Session& session() { return m_session; }

    RunList& runs() { return m_runs; }
    void openRun(size_t index);
    /// Fills in how the shown trace's program is run.
    void describeShown(LaunchDialog::Errand& errand) const;

    /// Of the trace that is shown. Empty if none is.
    QString path() const;

    /// The traces that were opened last, newest first.
    static QStringList recent();

    /// Several traces are merged. What is shown stays until there is something to replace it.
    void open(const QStringList& paths);
    /// The same by the bytes of their names, which need not be UTF-8.
    void openFiles(const std::vector<std::string>& paths);

    /// The ranges of a trace that has too many calls to be loaded at once. None for any other.
    const TraceRanges& ranges() const { return m_ranges; }
    /// The one that is shown, or their count for the whole trace.
    size_t loadedRange() const { return m_loadedRange; }
    void loadRange(size_t index);

    /// Packages and libraries that count as the user's own code in what is opened or recorded from now on.
    void setOwnCode(std::vector<std::string> names) { m_ownCode = std::move(names); }
    const std::vector<std::string>& ownCode() const { return m_ownCode; }

    /// Shows nothing, until the trace of this launch comes.
    void beginRun(const RecordOptions& launch);
    /// Loads a trace that is being written, again and again.
    void follow(const std::string& path);
    /// Lets go of that file, since a reader would keep the recorder from finishing it.
    void stopFollowing();
    bool isFollowing() const { return !m_followed.empty(); }
    /// Loads it for the last time, and then emits `recorded`.
    void openRecorded(const std::string& path);

    /// Opens a trace that has got the results of a trial, and then compares the pair, if there is one. If it is the
    /// shown trace, or a copy of that `original`, the zoom, the range and the selection stay.
    void openTried(const std::string& path, Pair pair, const std::shared_ptr<const TraceSource>& original = nullptr);

    /// Sets the trace beside an earlier one.
    void compareWith(const QString& path);
    /// For the baseline itself, it takes the file with the number before. Returns whether it knows of such a run.
    bool compareWithBaseline();

    /// A saved trace becomes the one that is open.
    void save(const QString& title, const QString& path, bool isTrace, const Save& write);

signals:
    /// Another trace has taken the place of the last.
    void replaced();
    /// The session has another timeline, or none.
    void changed(const QString& summary);
    void opened();
    /// The shown trace has got the results of a trial.
    void measured();
    void recorded();
    void compared();
    void recentChanged();
    void status(const QString& text);
    void loadFailed(const QString& message);
    void saveFailed(const QString& message);

private:
    enum class Load : uint8_t { Saved, Growing, Recorded, Tried, Measured };

    using Opener = std::function<std::shared_ptr<const TraceSource>(const Job&)>;

    /// `recentPath` is for the list of recent traces.
    void load(const Opener& openSource, Load kind, size_t range = 0, const QString& recentPath = {});
    void present(const std::shared_ptr<const Timeline>& timeline, const QString& summary, bool isNew);
    void presentMeasured(const std::shared_ptr<const Timeline>& timeline, const QString& summary);
    void compareWith(const Opener& openBefore);
    void compareTried();
    void remember(const QString& path);

    Session m_session;
    RunList m_runs;
    std::optional<RecordOptions> m_launch; ///< Of the latest run.
    TraceRanges m_ranges;
    size_t m_loadedRange = 0;
    std::vector<std::string> m_ownCode;
    bool m_hasOpenedAny = false;
    std::string m_followed;
    Pair m_tried;
    QTimer m_reloadTimer;
    LatestJob m_loading;
    LatestJob m_saving;
};

} // namespace gapline
