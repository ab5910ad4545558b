#pragma once

#include <QWidget>

class QStackedWidget;
class QTabBar;
class QToolButton;

namespace gapline {

/// A few tabs, each with one page, or with several that a list at its side chooses among. While it is closed, only the
/// tabs show. A click on a tab opens it, and a second click closes it.
class PageTabs : public QWidget {
    Q_OBJECT

public:
    struct Page {
        QWidget* widget;
        const char* name; ///< Becomes the widget's object name.
        QString title;
    };

    PageTabs();

    void addPages(const QString& title, const std::vector<Page>& pages);
    /// Opens it too.
    void showPage(QWidget* page);
    /// The one that is shown, or that was last.
    QWidget* currentPage() const;
    /// To a neighbouring page, through all the tabs and round the ends.
    void step(int direction);

    bool isOpen() const;
    void setOpen(bool opens);
    QTabBar* tabBar() const { return m_bar; }

signals:
    /// With the height that it had when it was last open, or zero.
    void opened(int earlierHeight);

private:
    QTabBar* m_bar;
    QToolButton* m_close;
    QStackedWidget* m_tabs;
    QList<QWidget*> m_pages;
    int m_openHeight = 0;
};

} // namespace gapline
