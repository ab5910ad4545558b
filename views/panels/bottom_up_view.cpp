#include "views/panels/bottom_up_view.h"

#include "views/style/look.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace gapline {
namespace {

/// Draws a time's share as a bar behind it.
class ShareDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        QRect bar = option.rect.adjusted(2, 2, -2, -2);
        bar.setWidth(qRound(bar.width() * index.data(BottomUpModel::kShareRole).toDouble()));
        painter->fillRect(bar, blend(option.palette.color(QPalette::Base), option.palette.color(QPalette::Text), 0.14));
        QStyledItemDelegate::paint(painter, option, index);
    }
};

} // namespace

BottomUpView::BottomUpView() : m_functions(new BottomUpModel(this))
{
    setObjectName("bottomUp");
    setAccessibleName(tr("Functions, bottom-up"));
    setFrameShape(QFrame::NoFrame);
    setModel(m_functions);
    setTreePosition(BottomUpModel::Function);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setExpandsOnDoubleClick(false);
    setTextElideMode(Qt::ElideLeft);
    setIndentation(fontMetrics().height());
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(BottomUpModel::Function, QHeaderView::Stretch);
    for (const BottomUpModel::Column column : {BottomUpModel::Self, BottomUpModel::Total}) {
        setItemDelegateForColumn(column, new ShareDelegate(this));
        setColumnWidth(column, fontMetrics().horizontalAdvance("   ~88.8 ms   <0.1%  "));
    }
    setColumnWidth(BottomUpModel::Where, 28 * fontMetrics().averageCharWidth());
    setSortingEnabled(true);
    sortByColumn(BottomUpModel::Self, Qt::DescendingOrder);
}

} // namespace gapline
