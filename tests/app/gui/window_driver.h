#pragma once

#include "app/gui/main_window.h"
#include "model/query/sql.h"
#include "tests/support/scratch.h"
#include "views/panels/finding_card.h"
#include "views/session/item_sections.h"
#include "views/style/look.h"
#include "views/timeline/timeline_view.h"

#include <QDialog>
#include <QTextBlock>

class QTableView;

/// Gives jobs time to finish first.
#define VERIFY_HAS(text, part) QVERIFY2((settle(), QString(text).contains(part)), qUtf8Printable(text))

namespace gapline::test {

/// Keeps the settings and the cache of a process's windows away from the user's.
class Settings {
public:
    Settings();

private:
    Scratch m_folder;
};

/// Sets an environment variable for the programs that a window starts, and restores it afterwards.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const std::string& value);
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable();

private:
    const char* m_name;
    QByteArray m_earlier; ///< Null if it was not set.
};

/// A real window with fresh settings, worked by key and mouse events as a person would.
class WindowDriver {
public:
    enum Mode : uint8_t {
        Fresh,
        KeepsSettings,
        Untested, ///< Without QAbstractItemModelTester on its models, which costs time.
    };

    explicit WindowDriver(Mode mode = Fresh);
    ~WindowDriver();

    template <class Widget>
    Widget* find(const char* name = "") const
    {
        return window.findChild<Widget*>(*name ? QString(name) : QString());
    }

    TimelineView* view() const { return find<TimelineView>(); }
    Session& session() { return window.document().session(); }
    const Timeline& timeline() { return *session().timeline(); }
    const Trace& trace() { return timeline().trace(); }
    QString notice() const;
    QString output() const;
    QString details() const;
    QString nameOf(const Item& item);

    /// Clicks an action's button on the toolbar.
    void press(const char* action);
    /// The launch dialog, which is opened if it is not.
    QDialog* dialog();
    void type(const char* field, const QString& text);
    void pressLaunch();
    void launch(const std::string& program, const QString& arguments);

    /// Waits for a saved or finished trace to be shown, or to be refused.
    bool awaitTrace();

    bool open(const std::string& path);

    /// These wait for the jobs that they start. A key goes to the widget that has the focus.
    void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void click(const QPoint& inTimeline);
    bool clickFinding(const QString& partOfTitle);
    /// Null if there is none.
    FindingCard* card(const QString& partOfTitle) const;
    void clickEntry(const char* list, int row);
    /// On the page that is shown.
    void choose(const char* comboBox, const QString& text);
    /// Clicks its way to a page, and returns that or the table on it.
    QWidget* tab(const char* name);
    QTableView* table(const char* tabName);

    QPoint centreOf(const Item& item);
    void wheel(const QPoint& point, int notches) const;

    Scratch folder;
    MainWindow window;

private:
    static MainWindow makeWindow(Mode mode);

    int m_unclaimedLoads = 0;
};

/// Runs the event loop until the condition holds. False only after minutes.
bool soon(const std::function<bool()>& condition);

/// Until no job is running.
void settle();

void drag(QWidget* widget, const QPoint& from, const QPoint& to, Qt::KeyboardModifiers modifiers = {});

inline double ratioOfRun(const Trace& trace, int64_t ns)
{
    return static_cast<double>(ns - trace.startNs) / static_cast<double>(trace.endNs - trace.startNs);
}

} // namespace gapline::test
