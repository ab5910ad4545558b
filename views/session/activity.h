#pragma once

#include "model/base/next_step.h"
#include "model/store/trials.h"

#include <QObject>

namespace gapline {

/// What the window is running at the moment, for the panels that show it, and their requests to run more.
class Activity : public QObject {
    Q_OBJECT

public:
    enum class Pause : uint8_t {
        None,
        ByUser,
        UntilDelay,
        BetweenSlices,
    };

    void setPause(Pause pause);
    Pause pause() const { return m_pause; }
    bool isPaused() const { return m_pause != Pause::None; }

    /// These are about to be timed, and have no pairs yet.
    void beginTrials(std::vector<FixTrial> planned);
    void takePairs(const FixTrial& soFar);
    /// Their results are in the trace, or there are none.
    void endTrials();
    const std::vector<FixTrial>& liveTrials() const { return m_trials; }
    /// Of the finding with any of these keys. Null if it is not being timed.
    const FixTrial* liveTrialOf(const std::vector<std::string>& keys) const;

signals:
    void pauseChanged();
    void trialsChanged();
    void moreRunsAsked(const gapline::FixTrial& trial);
    /// For a new recording with other settings, or for a proof.
    void stepAsked(gapline::NextStep::Kind step);

private:
    Pause m_pause = Pause::None;
    std::vector<FixTrial> m_trials;
};

} // namespace gapline
