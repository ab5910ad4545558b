#include "app/gui/run_chooser.h"

#include "model/base/text.h"
#include "views/style/icons.h"
#include "views/style/look.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QScreen>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace gapline {
namespace {

constexpr int kChooserColumns = 17;
constexpr int kRunListColumns = 62;
constexpr int kMostShownRuns = 12;

QString describeBeginning(const QDateTime& began)
{
    return began.toString(began.date() == QDate::currentDate() ? "HH:mm:ss" : "yyyy-MM-dd HH:mm");
}

} // namespace

RunChooser::RunChooser(TraceDocument& document)
    : m_document(document), m_popup(new QFrame(this, Qt::Popup)), m_list(new QTreeWidget)
{
    setObjectName("runChooser");
    setAccessibleName(tr("Runs"));
    setFixedWidth(kChooserColumns * fontMetrics().horizontalAdvance('n'));
    setFocusPolicy(Qt::NoFocus);
    createList();
    QLabel* hint = wrappedLabel("runsHint", tr("Compare and Prove use the pinned run as the baseline."));
    hint->setForegroundRole(QPalette::PlaceholderText);
    hint->setContentsMargins(6, 2, 6, 4);
    m_popup->setFrameShape(QFrame::StyledPanel);
    stackIn(m_popup, {m_list, hint}, m_list);
    connect(this, &QToolButton::clicked, this, &RunChooser::dropList);
    connect(&document.runs(), &RunList::changed, this, &RunChooser::refresh);
    refresh();
}

void RunChooser::createList()
{
    m_list->setObjectName("runList");
    m_list->setAccessibleName(tr("Runs"));
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setHeaderLabels({QString(), tr("Run"), tr("Length"), tr("Recorded"), QString()});
    m_list->setRootIsDecorated(false);
    m_list->setAllColumnsShowFocus(true);
    m_list->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setMinimumSectionSize(1);
    m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_list->header()->setSectionResizeMode(Name, QHeaderView::Stretch);
    m_list->installEventFilter(this);
    connect(m_list, &QTreeWidget::clicked, this,
            [this](const QModelIndex& index) { act(index.row(), index.column()); });
    connect(m_list, &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem* item) {
        m_document.runs().rename(static_cast<size_t>(m_list->indexOfTopLevelItem(item)), item->text(Name));
    });
}

void RunChooser::refresh()
{
    const RunList& runs = m_document.runs();
    const QString name = runs.shown() ? runs.shown()->name : tr("Runs");
    const int room = width() - 5 * fontMetrics().horizontalAdvance('n');
    setText(fontMetrics().elidedText(name, Qt::ElideMiddle, room).replace('&', "&&") + " ▾");
    setToolTip(
        runs.baseline()
            ? plainTooltip(tr("The runs of this window (Ctrl+Shift+R). The baseline is %1").arg(runs.baseline()->name))
            : QString());

    const QSignalBlocker quiet(m_list);
    const QIcon pin = iconOf(Icon::Pin);
    for (int row = 0; const RunEntry& entry : runs.entries()) {
        if (row == m_list->topLevelItemCount()) {
            auto* added = new QTreeWidgetItem;
            added->setFlags(added->flags() | Qt::ItemIsEditable);
            m_list->addTopLevelItem(added);
        }
        QTreeWidgetItem* item = m_list->topLevelItem(row);
        const bool isBaseline = &entry == runs.baseline();
        item->setIcon(Pin, isBaseline ? pin : QIcon(pin.pixmap(QSize(32, 32), QIcon::Disabled)));
        item->setText(Pin, isBaseline ? tr("baseline") : QString());
        item->setToolTip(Pin, tr("Make it the baseline (Space)"));
        item->setText(Name, entry.name);
        item->setToolTip(Name, plainTooltip(toQString(entry.commandLine + '\n' + printable(entry.source->name()))));
        QFont font = m_list->font();
        font.setBold(&entry == runs.shown());
        item->setFont(Name, font);
        item->setText(Length, toQString(formatDuration(entry.lengthNs)));
        item->setTextAlignment(Length, Qt::AlignRight | Qt::AlignVCenter);
        item->setText(Began, describeBeginning(entry.began));
        item->setIcon(Rename, iconOf(Icon::Edit));
        item->setToolTip(Rename, tr("Rename it (F2)"));
        ++row;
    }
}

void RunChooser::dropList()
{
    refresh();
    const RunList& runs = m_document.runs();
    if (runs.shown())
        m_list->setCurrentItem(m_list->topLevelItem(static_cast<int>(runs.shown() - runs.entries().data())));
    const int rows = std::min(m_list->topLevelItemCount(), kMostShownRuns);
    m_list->setFixedHeight(m_list->header()->sizeHint().height() + rows * m_list->sizeHintForRow(0) + 4);
    const int wanted = kRunListColumns * fontMetrics().horizontalAdvance('n');
    m_popup->resize(wanted, m_popup->heightForWidth(wanted));
    const QPoint below = mapToGlobal(rect().bottomLeft());
    m_popup->move(std::min(below.x(), screen()->availableGeometry().right() - wanted), below.y());
    m_popup->show();
    m_list->setFocus();
}

void RunChooser::act(int row, int column)
{
    const auto index = static_cast<size_t>(row);
    if (column == Pin)
        return m_document.runs().pin(index);
    if (column == Rename)
        return m_list->editItem(m_list->topLevelItem(row), Name);
    m_popup->hide();
    m_document.openRun(index);
}

bool RunChooser::eventFilter(QObject* /*watched*/, QEvent* event)
{
    // A key that the editor of a name has not taken comes here too.
    if (event->type() != QEvent::KeyPress || !m_list->currentItem() ||
        m_list->isPersistentEditorOpen(m_list->currentItem(), Name))
        return false;
    static const QHash<int, Column> kColumns{
        {Qt::Key_Space, Pin}, {Qt::Key_F2, Rename}, {Qt::Key_Return, Name}, {Qt::Key_Enter, Name}};
    const auto found = kColumns.find(static_cast<QKeyEvent*>(event)->key());
    if (found == kColumns.end())
        return false;
    act(m_list->currentIndex().row(), *found);
    return true;
}

} // namespace gapline
