#pragma once

#include "model/report/kernel_versions.h"
#include "views/style/look.h"

#include <QObject>
#include <functional>

namespace gapline {

/// What the widgets of the workbench look at: one captured launch, its versions, and which of them is in the editor.
/// The editor's text is always that of a version, so no edit is lost when another is loaded.
class KernelBench : public QObject {
    Q_OBJECT

public:
    /// `limits` are those of the trace, for as long as the tuning has none.
    void open(const std::string& kernel, const KernelSource& source, const std::optional<DeviceLimits>& limits);
    void close();
    bool isOpen() const { return !m_versions.empty(); }
    const std::string& kernel() const { return m_kernel; }

    /// Of the original, partial or whole.
    void setTuning(const std::shared_ptr<const Tuning>& tuning);
    /// Null until the lines are known.
    const Tuning* tuning() const { return isOpen() ? original().measured.get() : nullptr; }
    const std::optional<DeviceLimits>& limits() const { return m_limits; }

    /// The original, the edits from the newest on, and then what the tuning has found.
    const std::vector<KernelVersion>& versions() const { return m_versions; }
    const KernelVersion* find(const std::string& name) const;
    // These need an open bench.
    const KernelVersion& original() const { return m_versions.front(); }
    const KernelVersion& inEditor() const { return *find(m_inEditor); }
    const KernelVersion& chosen() const { return *find(m_chosen); }
    const KernelSource& source() const { return m_source; }
    /// The fastest that can be recommended, and one that a trial has proved before any other. Null if there is none.
    const KernelVersion* best() const;

    void choose(const std::string& name);
    /// Whether its source alone is that version, with no change on the host.
    static bool canLoad(const KernelVersion& version);
    void load(const std::string& name);
    /// The editor has this text for a part now.
    void type(size_t part, const std::string& shown);
    /// Returns the edit that has the editor's text. Further typing makes another.
    const KernelVersion& holdEdit();
    /// Does nothing if that version has gone.
    void update(const std::string& name, const std::function<void(KernelVersion&)>& change);

    /// The pairs so far of the trial of this version.
    void showLive(const std::string& name, const FixTrial& soFar);
    void endLive();
    /// Null unless the chosen version is being tried.
    const FixTrial* liveTrial() const { return m_live && m_live->first == m_chosen ? &m_live->second : nullptr; }

    void noteSaved(const KernelSource& source) { m_saved.push_back(source); }
    /// The newest edit or the best one, if it was never saved. Null otherwise.
    const KernelVersion* unsavedEdit() const;

signals:
    /// Another launch, or none.
    void opened();
    /// The editor is to show `source()`.
    void loaded();
    void changed();

private:
    void followSource();
    void addEdit();

    std::string m_kernel;
    std::optional<DeviceLimits> m_limits;
    std::vector<KernelVersion> m_versions;
    KernelSource m_loaded; ///< As the editor got it.
    KernelSource m_source;
    std::string m_inEditor;
    std::string m_chosen;
    std::string m_draft; ///< The edit that typing changes. Empty if there is none.
    std::optional<std::pair<std::string, FixTrial>> m_live;
    std::vector<KernelVersion> m_refuted;
    int m_editCount = 0;
    std::vector<KernelSource> m_saved;
};

Tone toneOf(KernelVersion::Merit merit);

} // namespace gapline
