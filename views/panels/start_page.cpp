#include "views/panels/start_page.h"

#include "views/style/look.h"

#include <QAction>
#include <QListWidget>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QVBoxLayout>

namespace gapline {

QIcon applicationIcon()
{
    QPixmap picture(128, 128);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    int step = 0;
    for (const Look look : {Look::QueuedToSubmit, Look::SubmitToStart, Look::Kernel}) {
        painter.setBrush(colourOf(look));
        painter.drawRoundedRect(4 + 30 * step, 12 + 37 * step, 60, 30, 6, 6);
        ++step;
    }
    painter.end();
    return picture;
}

namespace {

/// A click or Enter on an entry triggers the action in its data.
QListWidget* makeList(const char* name)
{
    auto* list = new QListWidget;
    list->setObjectName(name);
    list->setSpacing(2);
    list->setTextElideMode(Qt::ElideLeft);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setCursor(Qt::PointingHandCursor);
    list->setFixedWidth(44 * list->fontMetrics().horizontalAdvance('n'));
    list->setMinimumHeight(2 * (list->fontMetrics().height() + 6));
    list->setMaximumHeight(8 * (list->fontMetrics().height() + 6));
    const auto trigger = [list] {
        if (const QListWidgetItem* item = list->currentItem(); item && item->data(Qt::UserRole).isValid())
            item->data(Qt::UserRole).value<QAction*>()->trigger();
    };
    QObject::connect(list, &QListWidget::itemClicked, list, trigger);
    QAction* byKey = list->addAction(QString(), list, trigger);
    byKey->setShortcuts({Qt::Key_Return, Qt::Key_Enter});
    byKey->setShortcutContext(Qt::WidgetShortcut);
    return list;
}

void addEntry(QListWidget* list, const QString& text, QAction* action)
{
    (new QListWidgetItem(text, list))->setData(Qt::UserRole, QVariant::fromValue(action));
}

} // namespace

void StartPage::setRecent(const QList<QAction*>& recent)
{
    m_recent->clear();
    for (QAction* action : recent)
        addEntry(m_recent, action->data().toString(), action);
    if (recent.isEmpty())
        (new QListWidgetItem(tr("None yet. You can also drop files here."), m_recent))->setFlags(Qt::NoItemFlags);
}

StartPage::StartPage(QAction* launch, QAction* open, const QList<QAction*>& examples) : m_recent(makeList("recent"))
{
    QListWidget* exampleList = makeList("examples");
    for (const QAction* example : examples)
        addEntry(exampleList, example->text(), example->menu()->actions().at(0));
    auto* lists = new QGridLayout;
    lists->setColumnStretch(0, 1);
    lists->setColumnStretch(3, 1);
    lists->setHorizontalSpacing(fontMetrics().height());
    lists->addWidget(new QLabel(tr("<b>Recent traces</b>")), 0, 1);
    lists->addWidget(new QLabel(tr("<b>Record an example</b>")), 0, 2);
    lists->addWidget(m_recent, 1, 1);
    lists->addWidget(exampleList, 1, 2);
    auto* icon = new QLabel;
    icon->setPixmap(applicationIcon().pixmap(72));
    auto* title = new QLabel("Gapline");
    QFont large = font();
    large.setPointSizeF(large.pointSizeF() * 2.2);
    title->setFont(large);

    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    for (const auto& [action, text] :
         {std::pair(launch, tr("Launch a Program…")), std::pair(open, tr("Open a Trace…"))}) {
        auto* button = new QPushButton(action->icon(), text);
        button->setMinimumSize(26 * fontMetrics().horizontalAdvance('n'), 2 * fontMetrics().height() + 6);
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        buttons->addWidget(button);
    }
    buttons->addStretch();

    auto* layout = new QVBoxLayout(this);
    layout->addStretch(2);
    for (QLabel* label :
         {icon, title, new QLabel(tr("See why an OpenCL device sits idle, and what a fix would save."))})
        layout->addWidget(label, 0, Qt::AlignHCenter);
    layout->addSpacing(fontMetrics().height());
    layout->addLayout(buttons);
    layout->addSpacing(2 * fontMetrics().height());
    layout->addLayout(lists);
    layout->addStretch(3);
}

} // namespace gapline
