#include "views/session/activity.h"

namespace gapline {

void Activity::setPause(Pause pause)
{
    if (std::exchange(m_pause, pause) != pause)
        emit pauseChanged();
}

void Activity::beginTrials(std::vector<FixTrial> planned)
{
    m_trials = std::move(planned);
    emit trialsChanged();
}

void Activity::takePairs(const FixTrial& soFar)
{
    const auto known = std::ranges::find_if(m_trials, [&](const FixTrial& trial) { return trial.isSameAs(soFar); });
    if (known != m_trials.end())
        *known = soFar;
    else
        m_trials.push_back(soFar);
    emit trialsChanged();
}

void Activity::endTrials()
{
    if (!std::exchange(m_trials, {}).empty())
        emit trialsChanged();
}

const FixTrial* Activity::liveTrialOf(const std::vector<std::string>& keys) const
{
    for (const FixTrial& trial : m_trials) {
        if (std::ranges::find_first_of(keys, trial.findings) != keys.end())
            return &trial;
    }
    return nullptr;
}

} // namespace gapline
