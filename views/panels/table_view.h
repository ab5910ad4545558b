#pragma once

#include "model/query/table.h"
#include "views/session/session.h"

#include <QAbstractTableModel>
#include <QWidget>

class QHBoxLayout;
class QLabel;
class QLineEdit;
class QTableView;

namespace gapline {

class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    enum Role { BarLength = Qt::UserRole }; ///< From -1 to 1, in a column that has bars.

    void reset(std::shared_ptr<const Table> table, std::shared_ptr<const std::vector<Index>> rows);
    void setBarScales(std::vector<int64_t> scales) { m_barScales = std::move(scales); }
    const std::shared_ptr<const Table>& table() const { return m_table; }
    const std::shared_ptr<const std::vector<Index>>& rows() const { return m_rows; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const Table> m_table;
    std::shared_ptr<const std::vector<Index>> m_rows;
    std::vector<int64_t> m_barScales;
};

/// A table with a filter. It is made, sorted, filtered and copied off the GUI thread, and a row leads to its events.
class TableView : public QWidget {
    Q_OBJECT

public:
    using Maker = std::function<Table(const Job&)>;

    explicit TableView(Session& session);

    /// The table may refer to the session's timeline, which is kept for it. With no maker it is emptied.
    void load(const QString& title, const Maker& make);
    void cancel() { m_job.abort(); }
    /// Said beside the count of rows.
    void setScope(const QString& scope) { m_scope = scope; }
    /// For the owner's own controls, at the start of the row that has the filter.
    void addControl(QWidget* control);
    /// Of the Table, or nothing.
    std::optional<size_t> currentRow() const;

signals:
    void finished();

private:
    void run(const QString& title, std::function<std::shared_ptr<const Table>(const Job&)> tableOf);
    void rearrange();
    void present(const std::shared_ptr<const Table>& table, const std::shared_ptr<const std::vector<Index>>& rows);
    void follow(const QModelIndex& index);
    void copy();

    Session& m_session;
    TableModel* m_model;
    QTableView* m_view;
    QHBoxLayout* m_controls;
    QLineEdit* m_filter;
    QLabel* m_remark;
    QString m_scope;
    std::shared_ptr<const Timeline> m_timeline;
    std::function<std::shared_ptr<const Table>(const Job&)> m_tableOf;
    LatestJob m_job;
    LatestJob m_copying;
};

} // namespace gapline
