#pragma once

#include "views/session/session.h"

#include <QWidget>

namespace gapline {

/// A panel that works out what it shows only while it can be seen.
class LazyPanel : public QWidget {
public:
    explicit LazyPanel(Session& session) : m_session(session) {}

    /// Has `refresh` run now, or when the panel is next shown.
    void invalidate()
    {
        m_isStale = !isVisible();
        if (!m_isStale)
            refresh();
    }

protected:
    virtual void refresh() = 0;

    void showEvent(QShowEvent* /*event*/) override
    {
        if (std::exchange(m_isStale, false))
            refresh();
    }

    Session& m_session;

private:
    bool m_isStale = true;
};

} // namespace gapline
