#pragma once

#include <QList>
#include <QObject>
#include <QPointer>

class QDockWidget;
class QMainWindow;
class QStackedWidget;

namespace gapline {

/// Gives one page all of the window under the toolbar, and then gives the docks their places back.
class BenchPage : public QObject {
    Q_OBJECT

public:
    /// It owns the page.
    BenchPage(QMainWindow& window, QStackedWidget& pages, QWidget* page);
    ~BenchPage() override;

    bool isShown() const { return m_earlierPage != nullptr; }
    void enter();
    void leave();

signals:
    void shownChanged(bool isShown);

private:
    QList<QDockWidget*> docks() const;
    void putOff(QDockWidget* dock);

    QMainWindow& m_window;
    QStackedWidget& m_pages;
    QPointer<QWidget> m_page;
    QWidget* m_earlierPage = nullptr;
    QPointer<QWidget> m_earlierFocus;
    QByteArray m_earlierLayout;
    QList<QDockWidget*> m_putOff; ///< Those that were opened meanwhile, as by a reload of the trace.
};

} // namespace gapline
