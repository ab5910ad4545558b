#pragma once

#include "app/gui/main_window.h"
#include "tests/support/scratch.h"
#include "views/timeline_view.h"

#include <QDialog>

namespace gapline::test {

/// A real window with fresh settings, worked by key and mouse events as a person would.
class WindowDriver {
public:
    WindowDriver();

    template <class Widget>
    Widget* find(const char* name = "") const
    {
        return window.findChild<Widget*>(*name ? QString(name) : QString());
    }

    TimelineView* view() const { return find<TimelineView>(); }
    const Trace& trace() const { return view()->timeline()->trace(); }
    QString notice() const;
    QString output() const;
    QString details() const;

    /// Clicks an action's button on the toolbar.
    void press(const char* action);
    /// The launch dialog, which is opened if it is not.
    QDialog* dialog();
    void type(const char* field, const QString& text);
    void pressLaunch();
    void launch(const std::string& program, const QString& arguments);

    /// Waits for a saved or finished trace to be shown, or to be refused.
    bool awaitTrace();

    QPoint centreOf(const Item& item) const;
    void wheel(const QPoint& point, int notches) const;

    Scratch folder;
    MainWindow window;

private:
    int m_unclaimedLoads = 0;
};

/// Runs the event loop until the condition holds. False only after a minute.
bool soon(const std::function<bool()>& condition);

} // namespace gapline::test
