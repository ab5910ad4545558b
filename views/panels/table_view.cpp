#include "views/panels/table_view.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "views/style/look.h"
#include "views/style/notice_bar.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QLineEdit>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QToolButton>
#include <QVBoxLayout>
#include <QtMath>

namespace gapline {
namespace {

constexpr int kRowsToMeasure = 60;
constexpr int kWidestColumn = 48; // In letters, as is the next.
constexpr int kBarColumn = 10;
constexpr int kNarrowestText = 24;

/// Narrows the columns of long texts, so that the figures after them are in view.
void fitColumns(QTableView& view, const Table& table)
{
    const int least = kNarrowestText * view.fontMetrics().horizontalAdvance('n');
    const auto slackOf = [&](int column) {
        return table.columns[static_cast<size_t>(column)].unit == Unit::Text
                   ? std::max(0, view.columnWidth(column) - least)
                   : 0;
    };
    int excess = view.style()->pixelMetric(QStyle::PM_ScrollBarExtent) - view.width();
    int slack = 0;
    for (int i = 0; i < std::ssize(table.columns); ++i) {
        excess += view.columnWidth(i);
        slack += slackOf(i);
    }
    for (int i = 0; excess > 0 && i < std::ssize(table.columns); ++i)
        view.setColumnWidth(i, view.columnWidth(i) - qCeil(slackOf(i) * std::min(1.0, ratio(excess, slack))));
}

/// Draws a bar behind a figure, and the timeline's colour before the name of a kernel, a transfer or a cause.
class BarCellDelegate : public QStyledItemDelegate {
public:
    BarCellDelegate(const Session& session, QObject* parent) : QStyledItemDelegate(parent), m_session(session) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        if (const double length = index.data(TableModel::BarLength).toDouble(); length != 0) {
            QRect bar = option.rect.adjusted(2, 2, -2, -2);
            bar.setWidth(std::max(1, qRound(bar.width() * std::abs(length))));
            painter->fillRect(
                bar,
                blend(option.palette.color(QPalette::Base),
                      colourIn(index.siblingAtColumn(0)).value_or(colourOf(length < 0 ? Tone::Good : Tone::Accent)),
                      0.32));
        }
        QStyledItemDelegate::paint(painter, option, index);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        // So that a text does not touch the figure to its left.
        if (index.column() > 0 && option->displayAlignment & Qt::AlignLeft)
            option->text.prepend(' ');
        if (const std::optional<QColor> colour = index.column() == 0 ? colourIn(index) : std::nullopt) {
            QPixmap swatch(10, 10);
            swatch.fill(*colour);
            option->icon = swatch;
            option->decorationSize = swatch.size();
            option->features |= QStyleOptionViewItem::HasDecoration;
        }
    }

private:
    std::optional<QColor> colourIn(const QModelIndex& index) const
    {
        if (!m_session.timeline())
            return std::nullopt;
        const std::string name = index.data().toString().toStdString();
        if (const std::optional<size_t> slot = m_session.timeline()->kernelSlots().slotOf(name))
            return kernelColour(*slot);
        for (const Total& transfer : m_session.timeline()->profile().totals.transfers) {
            if (transfer.name == name)
                return colourOf(Look::Transfer);
        }
        for (size_t kind = 0; kind < kGapKindCount; ++kind) {
            if (name == labelOf(lookOfGapKind(kind)))
                return colourOf(lookOfGapKind(kind));
        }
        return std::nullopt;
    }

    const Session& m_session;
};

} // namespace

void TableModel::reset(std::shared_ptr<const Table> table, std::shared_ptr<const std::vector<Index>> rows)
{
    beginResetModel();
    m_table = std::move(table);
    m_rows = std::move(rows);
    endResetModel();
}

int TableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() || !m_rows ? 0 : static_cast<int>(m_rows->size());
}

int TableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() || !m_table ? 0 : static_cast<int>(m_table->columns.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    if (role == Qt::TextAlignmentRole)
        return headerData(index.column(), Qt::Horizontal, role);
    if (const auto column = static_cast<size_t>(index.column());
        role == BarLength && m_table->columns[column].hasBars) {
        const Cell cell = m_table->cell((*m_rows)[static_cast<size_t>(index.row())], column);
        return std::holds_alternative<int64_t>(cell) ? ratio(std::get<int64_t>(cell), m_barScales[column]) : QVariant();
    }
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    const QString text =
        toQString(m_table->text((*m_rows)[static_cast<size_t>(index.row())], static_cast<size_t>(index.column())));
    return role == Qt::DisplayRole ? text : text.size() > kWidestColumn / 2 ? plainTooltip(text) : QVariant();
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    const Column& column = m_table->columns[static_cast<size_t>(section)];
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>(
            Qt::AlignVCenter |
            (column.unit == Unit::Text || column.unit == Unit::Plain ? Qt::AlignLeft : Qt::AlignRight));
    return role == Qt::DisplayRole ? toQString(column.title) : QVariant();
}

TableView::TableView(Session& session)
    : m_session(session), m_model(new TableModel(this)), m_view(new QTableView), m_controls(new QHBoxLayout),
      m_filter(new QLineEdit), m_remark(plainLabel("remark"))
{
    m_view->setModel(m_model);
    m_view->setFrameShape(QFrame::NoFrame);
    m_view->setItemDelegate(new BarCellDelegate(session, this));
    m_view->setShowGrid(false);
    m_view->setWordWrap(false);
    m_view->setTextElideMode(Qt::ElideMiddle);
    m_view->setAlternatingRowColors(true);
    m_view->setTabKeyNavigation(false);
    m_view->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_view->setSelectionMode(QAbstractItemView::SingleSelection);
    m_view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->verticalHeader()->hide();
    m_view->verticalHeader()->setMinimumSectionSize(1);
    m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    QHeaderView* header = m_view->horizontalHeader();
    header->setHighlightSections(false);
    header->setSortIndicatorShown(true);
    header->setSortIndicatorClearable(true);
    header->setSortIndicator(-1, Qt::DescendingOrder);
    setFocusProxy(m_view);

    m_filter->setObjectName("filter");
    m_filter->setPlaceholderText(tr("Filter"));
    m_filter->setClearButtonEnabled(true);
    m_filter->setFixedWidth(22 * fontMetrics().horizontalAdvance('n'));
    m_remark->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    QAction* copyAction = m_view->addAction(tr("&Copy Table"), QKeySequence::Copy, this, &TableView::copy);
    m_view->addAction(tr("&Sort by This Column"), tr("Space"), this, [this, header] {
        const int column = m_view->currentIndex().column();
        header->setSortIndicator(column, header->sortIndicatorSection() == column &&
                                                 header->sortIndicatorOrder() == Qt::DescendingOrder
                                             ? Qt::AscendingOrder
                                             : Qt::DescendingOrder);
    });
    for (QAction* action : m_view->actions())
        action->setShortcutContext(Qt::WidgetShortcut);
    auto* copyButton = new QToolButton;
    copyButton->setObjectName("copy");
    copyButton->setDefaultAction(copyAction);
    copyButton->setAutoRaise(true);

    m_controls->setContentsMargins(4, 3, 4, 3);
    m_controls->setSpacing(6);
    m_controls->addWidget(m_filter);
    m_controls->addWidget(m_remark, 1);
    m_controls->addWidget(copyButton);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(m_controls);
    layout->addWidget(m_view);

    connect(m_filter, &QLineEdit::textChanged, this, &TableView::rearrange);
    connect(header, &QHeaderView::sortIndicatorChanged, this, &TableView::rearrange);
    connect(m_view, &QTableView::clicked, this, &TableView::follow);
    connect(m_view, &QTableView::activated, this, &TableView::follow);
    connect(&session, &Session::timelineChanged, this, [this](bool isAnotherTrace) {
        // A table that nobody looks at must not keep an old trace in memory.
        if (isAnotherTrace || !isVisible())
            load({}, nullptr);
    });
}

void TableView::addControl(QWidget* control)
{
    m_controls->insertWidget(m_controls->indexOf(m_filter), control);
}

std::optional<size_t> TableView::currentRow() const
{
    const QModelIndex index = m_view->currentIndex();
    return index.isValid() ? std::optional((*m_model->rows())[static_cast<size_t>(index.row())]) : std::nullopt;
}

void TableView::load(const QString& title, const Maker& make)
{
    m_job.cancel();
    m_tableOf = nullptr;
    if (!make) {
        m_timeline.reset();
        return present(nullptr, nullptr);
    }
    run(title, [make, timeline = m_session.timeline()](const Job& job) {
        const auto kept = std::make_shared<std::pair<std::shared_ptr<const Timeline>, Table>>(timeline, make(job));
        return std::shared_ptr<const Table>(kept, &kept->second);
    });
}

void TableView::rearrange()
{
    if (m_tableOf)
        run(tr("Sorting"), m_tableOf);
}

void TableView::run(const QString& title, std::function<std::shared_ptr<const Table>(const Job&)> tableOf)
{
    const QHeaderView* header = m_view->horizontalHeader();
    const int column = header->sortIndicatorSection();
    const Arrangement arrangement{m_filter->text().toStdString(),
                                  column >= 0 ? std::optional<size_t>(column) : std::nullopt,
                                  header->sortIndicatorOrder() == Qt::DescendingOrder};
    m_tableOf = std::move(tableOf);
    m_job.start(
        title,
        [this, arrangement, tableOf = m_tableOf,
         timeline = m_session.timeline()](const Job& job) -> LatestJob::Delivery {
            const std::shared_ptr<const Table> table = tableOf(job);
            return [=, this, scales = barScalesOf(*table, job),
                    rows = std::make_shared<const std::vector<Index>>(arrange(*table, arrangement, job))] {
                m_tableOf = [table](const Job&) { return std::shared_ptr(table); };
                m_timeline = timeline;
                m_model->setBarScales(scales);
                present(table, rows);
                emit finished();
            };
        },
        [this](const QString& message) {
            load({}, nullptr);
            m_remark->setText(asSentence(message));
            emit finished();
        });
}

void TableView::present(const std::shared_ptr<const Table>& table,
                        const std::shared_ptr<const std::vector<Index>>& rows)
{
    const bool isSame = table == m_model->table();
    const int column = m_view->currentIndex().column();
    QList<int> widths;
    for (int i = 0; i < m_model->columnCount(); ++i)
        widths << m_view->columnWidth(i);
    m_model->reset(table, rows);
    if (!table)
        return m_remark->clear();

    const QFontMetrics metrics = fontMetrics();
    for (int i = 0; i < m_model->columnCount(); ++i) {
        int width = metrics.horizontalAdvance(m_model->headerData(i, Qt::Horizontal, Qt::DisplayRole).toString()) +
                    metrics.height();
        if (table->columns[static_cast<size_t>(i)].hasBars)
            width = std::max(width, kBarColumn * metrics.horizontalAdvance('n'));
        for (size_t row = 0; row < std::min<size_t>(table->rowCount, kRowsToMeasure) && !isSame; ++row)
            width = std::max(width,
                             metrics.horizontalAdvance(toQString(
                                 table
                                     ->text(row * table->rowCount / std::min<size_t>(table->rowCount, kRowsToMeasure),
                                            static_cast<size_t>(i))
                                     .substr(0, 200))));
        m_view->setColumnWidth(i, isSame ? widths[i]
                                         : std::min(width, kWidestColumn * metrics.horizontalAdvance('n')) +
                                               metrics.height() * (i == 0 ? 2 : 1));
    }
    if (!isSame)
        fitColumns(*m_view, *table);
    if (isSame && column >= 0)
        m_view->selectionModel()->setCurrentIndex(m_model->index(0, column), QItemSelectionModel::NoUpdate);
    const std::string count = rows->size() == table->rowCount
                                  ? formatCount(std::ssize(*rows), "row")
                                  : fmt::format("{} of {}", formatCount(std::ssize(*rows)),
                                                formatCount(static_cast<int64_t>(table->rowCount), "row"));
    m_remark->setText(toQString(count) + m_scope + ". " + toQString(table->remark));
}

void TableView::follow(const QModelIndex& index)
{
    const Table& table = *m_model->table();
    const size_t row = (*m_model->rows())[static_cast<size_t>(index.row())];
    if (table.eventsOf && m_timeline == m_session.timeline())
        m_session.findEvents(table.eventsOf(row));
    else if (const std::optional<TimeRange> range = table.rangeOf ? table.rangeOf(row) : std::nullopt)
        m_session.reveal(*range);
}

void TableView::copy()
{
    if (!m_model->table())
        return;
    m_copying.start(
        tr("Copying"),
        [table = m_model->table(), rows = m_model->rows()](const Job& job) -> LatestJob::Delivery {
            return [text = toQString(tableAsText(*table, *rows, job))] { QApplication::clipboard()->setText(text); };
        },
        [this](const QString& message) { m_remark->setText(asSentence(message)); });
}

} // namespace gapline
