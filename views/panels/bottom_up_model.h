#pragma once

#include "model/query/call_tree.h"
#include "model/timeline/sampled_times.h"

#include <QAbstractItemModel>

namespace gapline {

/// The functions of a call tree. The children of a row are its callers, which are found when they are first asked for.
class BottomUpModel : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Column : uint8_t { Self, Total, Function, Where, ColumnCount };
    /// Of a time, from 0 to 1.
    static constexpr int kShareRole = Qt::UserRole;

    using QAbstractItemModel::QAbstractItemModel;

    /// With matches, it has only the functions that a search has found.
    void setTree(std::shared_ptr<const CallTree> tree, std::vector<bool> matches, const SampledTimes& times);
    /// Its nodes are kNoIndex for an index that is not valid.
    CallTree::Row::Path pathAt(const QModelIndex& index) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    bool hasChildren(const QModelIndex& parent) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& /*parent*/) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    struct Entry {
        CallTree::Row row;
        const Entry* callee = nullptr;
        int position = 0;
        mutable std::vector<Entry> callers; ///< Empty until they are asked for.
    };

    const std::vector<Entry>& entriesUnder(const QModelIndex& parent) const;
    std::vector<Entry> entriesOf(std::vector<CallTree::Row> rows, const Entry* callee) const;
    std::string textOf(const CallTree::Row& row, int column) const;

    std::shared_ptr<const CallTree> m_tree = std::make_shared<CallTree>();
    SampledTimes m_times;
    std::vector<bool> m_matches;
    std::vector<Entry> m_functions;
    int m_sortColumn = Self;
    Qt::SortOrder m_order = Qt::DescendingOrder;
};

} // namespace gapline
