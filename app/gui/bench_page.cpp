#include "app/gui/bench_page.h"

#include <QDockWidget>
#include <QMainWindow>
#include <QStackedWidget>

namespace gapline {

BenchPage::BenchPage(QMainWindow& window, QStackedWidget& pages, QWidget* page)
    : m_window(window), m_pages(pages), m_page(page)
{
    // In the stack it would set the window's least size even while it is not shown.
    page->setParent(&window);
    page->hide();
    for (QDockWidget* dock : docks())
        connect(
            dock, &QDockWidget::visibilityChanged, this, [this, dock] { putOff(dock); }, Qt::QueuedConnection);
}

BenchPage::~BenchPage()
{
    delete m_page;
}

QList<QDockWidget*> BenchPage::docks() const
{
    return m_window.findChildren<QDockWidget*>(Qt::FindDirectChildrenOnly);
}

void BenchPage::putOff(QDockWidget* dock)
{
    if (!isShown() || dock->isHidden())
        return;
    dock->hide();
    m_putOff << dock;
}

void BenchPage::enter()
{
    if (isShown())
        return;
    m_earlierPage = m_pages.currentWidget();
    m_earlierFocus = m_window.focusWidget();
    m_earlierLayout = m_window.saveState();
    for (QDockWidget* dock : docks())
        dock->hide();
    m_pages.setCurrentIndex(m_pages.addWidget(m_page));
    m_page->setFocus();
    // Or a reload of the trace would move the focus to the hidden timeline.
    m_earlierPage->setEnabled(false);
    emit shownChanged(true);
}

void BenchPage::leave()
{
    if (!isShown())
        return;
    for (QDockWidget* dock : docks())
        putOff(dock);
    const bool hadFocus = m_page->isAncestorOf(m_window.focusWidget());
    m_earlierPage->setEnabled(true);
    m_pages.setCurrentWidget(std::exchange(m_earlierPage, nullptr));
    m_pages.removeWidget(m_page);
    m_page->setParent(&m_window);
    m_window.restoreState(m_earlierLayout);
    for (QDockWidget* dock : std::exchange(m_putOff, {}))
        dock->show();
    if (hadFocus && m_earlierFocus)
        m_earlierFocus->setFocus();
    emit shownChanged(false);
}

} // namespace gapline
