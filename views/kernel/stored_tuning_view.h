#pragma once

#include "views/kernel/passage_view.h"
#include "views/session/session.h"

namespace gapline {

/// What an earlier tuning of a kernel has left in the trace: its times, its costly lines and its patch.
class StoredTuningView : public PassageView {
public:
    /// `shown` is called whenever `hasTuning` may have changed.
    StoredTuningView(Session& session, std::function<void()> shown);

    /// That of this command's kernel. With kNoIndex it is emptied.
    void showKernelOf(Index launch);
    bool hasTuning() const { return !document()->isEmpty(); }

private:
    Session& m_session;
    std::function<void()> m_shown;
    LatestJob m_reading;
};

} // namespace gapline
