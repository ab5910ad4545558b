#include "views/style/page_tabs.h"

#include <QHBoxLayout>
#include <QListWidget>
#include <QStackedWidget>
#include <QStyleOptionTab>
#include <QTabBar>
#include <QToolButton>

namespace gapline {

namespace {

/// No tab looks chosen while no page is shown.
class ClosableTabBar : public QTabBar {
public:
    explicit ClosableTabBar(const PageTabs& tabs) : m_tabs(tabs) {}

protected:
    void initStyleOption(QStyleOptionTab* option, int index) const override
    {
        QTabBar::initStyleOption(option, index);
        if (m_tabs.isOpen())
            return;
        option->state &= ~QStyle::State_Selected;
        option->selectedPosition = QStyleOptionTab::NotAdjacent;
    }

private:
    const PageTabs& m_tabs;
};

} // namespace

PageTabs::PageTabs() : m_bar(new ClosableTabBar(*this)), m_close(new QToolButton), m_tabs(new QStackedWidget)
{
    m_tabs->hide();
    m_bar->setDocumentMode(true);
    m_bar->setDrawBase(false);
    m_bar->setExpanding(false);
    m_close->setObjectName("closeTabs");
    m_close->setText("×");
    m_close->setToolTip(tr("Give the room back to the timeline (Esc)"));
    m_close->setAccessibleName(tr("Close"));
    m_close->setAutoRaise(true);
    // No page may keep the window from being small.
    m_tabs->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_tabs->setMinimumHeight(4 * fontMetrics().height());
    auto* top = new QHBoxLayout;
    top->addWidget(m_bar, 1);
    top->addWidget(m_close);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(m_tabs, 1);
    connect(m_bar, &QTabBar::currentChanged, m_tabs, &QStackedWidget::setCurrentIndex);
    connect(m_bar, &QTabBar::tabBarClicked, this, [this](int tab) {
        if (tab >= 0)
            setOpen(!isOpen() || tab != m_bar->currentIndex());
    });
    connect(m_close, &QToolButton::clicked, this, [this] { setOpen(false); });
}

bool PageTabs::isOpen() const
{
    return !m_tabs->isHidden();
}

void PageTabs::setOpen(bool opens)
{
    const bool wasOpen = isOpen();
    if (wasOpen && isVisible())
        m_openHeight = height();
    m_tabs->setHidden(!opens);
    m_close->setHidden(!opens);
    m_bar->update();
    setMaximumHeight(opens ? QWIDGETSIZE_MAX : m_bar->sizeHint().height());
    if (opens && !wasOpen)
        emit opened(m_openHeight);
}

void PageTabs::addPages(const QString& title, const std::vector<Page>& pages)
{
    auto* list = new QListWidget;
    auto* stack = new QStackedWidget;
    list->setObjectName("pages");
    list->setAccessibleName(title);
    list->setFrameShape(QFrame::NoFrame);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setFixedWidth(13 * fontMetrics().horizontalAdvance('n'));
    list->setMinimumHeight(1);
    list->viewport()->setBackgroundRole(QPalette::Window);
    for (const Page& page : pages) {
        page.widget->setObjectName(page.name);
        stack->addWidget(m_pages.emplace_back(page.widget));
        (new QListWidgetItem(page.title, list))->setSizeHint({1, fontMetrics().height() + 10});
    }
    list->setCurrentRow(0);
    connect(list, &QListWidget::currentRowChanged, stack, &QStackedWidget::setCurrentIndex);
    connect(stack, &QStackedWidget::currentChanged, list, qOverload<int>(&QListWidget::setCurrentRow));

    auto* tab = new QWidget;
    auto* row = new QHBoxLayout(tab);
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(2);
    row->addWidget(list);
    row->addWidget(stack, 1);
    if (pages.size() == 1)
        list->hide();
    m_tabs->addWidget(tab);
    m_bar->addTab(title);
    setOpen(isOpen());
}

void PageTabs::showPage(QWidget* page)
{
    auto* stack = qobject_cast<QStackedWidget*>(page->parentWidget());
    stack->setCurrentWidget(page);
    m_bar->setCurrentIndex(m_tabs->indexOf(stack->parentWidget()));
    setOpen(true);
}

QWidget* PageTabs::currentPage() const
{
    return m_tabs->currentWidget()->findChild<QStackedWidget*>({}, Qt::FindDirectChildrenOnly)->currentWidget();
}

void PageTabs::step(int direction)
{
    showPage(m_pages[(m_pages.indexOf(currentPage()) + m_pages.size() + direction) % m_pages.size()]);
}

} // namespace gapline
