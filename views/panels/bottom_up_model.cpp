#include "views/panels/bottom_up_model.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "views/panels/code_colours.h"
#include "views/style/look.h"

namespace gapline {

void BottomUpModel::setTree(std::shared_ptr<const CallTree> tree, std::vector<bool> matches, const SampledTimes& times)
{
    beginResetModel();
    m_times = times;
    m_tree = std::move(tree);
    m_matches = std::move(matches);
    std::vector<CallTree::Row> rows = m_tree->functions();
    const auto isFound = [&](const CallTree::Row::Path& path) { return m_matches.empty() || m_matches[path.function]; };
    std::erase_if(rows, [&](const CallTree::Row& row) { return std::ranges::none_of(row.paths, isFound); });
    m_functions = entriesOf(std::move(rows), nullptr);
    endResetModel();
}

void BottomUpModel::sort(int column, Qt::SortOrder order)
{
    m_sortColumn = column;
    m_order = order;
    setTree(m_tree, m_matches, m_times);
}

std::vector<BottomUpModel::Entry> BottomUpModel::entriesOf(std::vector<CallTree::Row> rows, const Entry* callee) const
{
    if (m_sortColumn == Self)
        std::ranges::sort(rows, {}, [](const CallTree::Row& row) { return std::pair(row.selfNs, row.totalNs); });
    else if (m_sortColumn == Total)
        std::ranges::sort(rows, {}, [](const CallTree::Row& row) { return std::pair(row.totalNs, row.selfNs); });
    else
        std::ranges::sort(rows, {}, [&](const CallTree::Row& row) { return textOf(row, m_sortColumn); });
    if (m_order == Qt::DescendingOrder)
        std::ranges::reverse(rows);
    std::vector<Entry> entries;
    entries.reserve(rows.size());
    for (CallTree::Row& row : rows)
        entries.push_back({std::move(row), callee, static_cast<int>(entries.size())});
    return entries;
}

const std::vector<BottomUpModel::Entry>& BottomUpModel::entriesUnder(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return m_functions;
    const auto* entry = static_cast<const Entry*>(parent.constInternalPointer());
    if (entry->callers.empty())
        entry->callers = entriesOf(m_tree->callersOf(entry->row), entry);
    return entry->callers;
}

CallTree::Row::Path BottomUpModel::pathAt(const QModelIndex& index) const
{
    return index.isValid() ? static_cast<const Entry*>(index.constInternalPointer())->row.main : CallTree::Row::Path();
}

QModelIndex BottomUpModel::index(int row, int column, const QModelIndex& parent) const
{
    if (!hasIndex(row, column, parent))
        return {};
    return createIndex(row, column, &entriesUnder(parent)[static_cast<size_t>(row)]);
}

QModelIndex BottomUpModel::parent(const QModelIndex& child) const
{
    const Entry* callee = child.isValid() ? static_cast<const Entry*>(child.constInternalPointer())->callee : nullptr;
    return callee ? createIndex(callee->position, 0, callee) : QModelIndex();
}

bool BottomUpModel::hasChildren(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return !m_functions.empty();
    return parent.column() == 0 && m_tree->kindOf(pathAt(parent).caller) != CodeKind::Thread;
}

int BottomUpModel::rowCount(const QModelIndex& parent) const
{
    return hasChildren(parent) ? static_cast<int>(entriesUnder(parent).size()) : 0;
}

std::string BottomUpModel::textOf(const CallTree::Row& row, int column) const
{
    if (column == Function)
        return std::string(before(m_tree->titleOf(row.main.caller), CallTree::kBeforePlace));
    if (column == Where) {
        const SampledFrame* frame = m_tree->frameOf(row.main);
        if (!frame)
            return {};
        return frame->file.empty() ? frame->module : m_tree->siteOf(*frame).shortPlace;
    }
    const int64_t ns = column == Self ? row.selfNs : row.totalNs;
    if (ns == 0)
        return {};
    // A figure space is as wide as a digit, which keeps the times in line.
    return fmt::format("{} {:\u2007>5}", m_times.format(ns), m_times.formatShare(ns, m_tree->totalNs(kNoIndex)));
}

QVariant BottomUpModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const CallTree::Row& row = static_cast<const Entry*>(index.constInternalPointer())->row;
    const int column = index.column();
    if (role == Qt::DisplayRole)
        return toQString(textOf(row, column));
    if (role == kShareRole)
        return ratio(column == Self ? row.selfNs : row.totalNs, m_tree->totalNs(kNoIndex));
    if (role == Qt::TextAlignmentRole && column < Function)
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::ToolTipRole && column >= Function)
        return wrappedTooltip(toQString(textOf(row, column)));
    if (role == Qt::ForegroundRole && column == Where)
        return colourOf(Tone::Muted);
    if (role == Qt::DecorationRole && column == Function)
        return colourOf(m_tree->kindOf(row.main.caller));
    return {};
}

QVariant BottomUpModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::DisplayRole)
        return QStringList{tr("Self"), tr("Total"), tr("Function, with its callers below it"), tr("Where")}.value(
            section);
    if (role == Qt::TextAlignmentRole && section < Function)
        return static_cast<int>(Qt::AlignCenter);
    if (role == Qt::ToolTipRole && section < Function)
        return section == Self ? tr("In the function itself, without those that it calls")
                               : tr("With all that it calls");
    return {};
}

} // namespace gapline
