#include "app/gui/dock_layout.h"

#include "views/style/page_tabs.h"

#include <QDockWidget>
#include <QLayout>
#include <QMainWindow>
#include <QScreen>
#include <QSettings>

namespace gapline {
namespace {

constexpr int kLayoutVersion = 3;
constexpr double kTablesShare = 0.33;

} // namespace

DockLayout::DockLayout(QMainWindow& window, const Panels& panels, Session& session)
    : m_window(window), m_panels(panels), m_session(session)
{
    connect(&session, &Session::selectionChanged, this, &DockLayout::followSelection);
    connect(panels.tabs, &PageTabs::opened, this, [this](int earlierHeight) {
        growTables(earlierHeight > 0 ? static_cast<double>(earlierHeight) / m_window.height() : kTablesShare);
    });
}

void DockLayout::restore()
{
    if (!m_window.restoreState(QSettings().value("window/docks").toByteArray(), kLayoutVersion))
        reset();
    followSelection();
}

void DockLayout::save() const
{
    QSettings().setValue("window/docks", m_window.saveState(kLayoutVersion));
}

void DockLayout::reset()
{
    m_window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    for (QDockWidget* dock : m_panels.docks()) {
        dock->setFloating(false);
        m_window.addDockWidget(dock == m_panels.tables ? Qt::BottomDockWidgetArea : Qt::RightDockWidgetArea, dock);
        dock->setVisible(dock != m_panels.details);
    }
    m_panels.tabs->setOpen(false);
    const int readableWidth = 47 * m_window.fontMetrics().horizontalAdvance('n');
    const int width = std::min(std::max(readableWidth, m_window.width() / 4), m_window.width() / 3);
    m_window.resizeDocks({m_panels.findings}, {width}, Qt::Horizontal);
    followSelection();
}

void DockLayout::growTables(double share)
{
    // The dock must first learn that it may be higher than its tabs.
    m_panels.tables->layout()->activate();
    const auto wanted = static_cast<int>(share * m_window.height());
    if (m_panels.tables->height() < wanted)
        m_window.resizeDocks({m_panels.tables}, {wanted}, Qt::Vertical);
    m_window.layout()->activate();
}

void DockLayout::followSelection()
{
    const bool isNeeded = m_session.selection().has_value();
    if (isNeeded != m_panels.details->isHidden())
        return;
    const int column = m_panels.findings->height();
    m_panels.details->setVisible(isNeeded);
    if (isNeeded && m_panels.findings->isVisible()) {
        const int wanted = std::min(column * 3 / 5, 24 * m_window.fontMetrics().height());
        m_window.resizeDocks({m_panels.findings, m_panels.details}, {column - wanted, wanted}, Qt::Vertical);
    }
}

QSize firstWindowSize(const QScreen& screen)
{
    // The rest is for the frame, whose size is not known before the window is shown.
    constexpr QSize kFrame(6, 38);
    return (screen.availableSize() - kFrame).boundedTo(kUsefulWindowSize);
}

} // namespace gapline
