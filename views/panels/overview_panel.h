#pragma once

#include "model/query/overview.h"
#include "views/session/lazy_panel.h"

class QLabel;

namespace gapline {

class BarList;
class StageBar;

/// Where the time goes, for the session's range or else the whole run: the verdict as bars, and time
/// by part, by cause and by kernel. Each bar leads to its events.
class OverviewPanel : public LazyPanel {
    Q_OBJECT

public:
    explicit OverviewPanel(Session& session);

private:
    void refresh() override;
    void changeEvent(QEvent* event) override;
    void present();
    void choosePart(size_t row);
    void follow(Overview::List Overview::*list, size_t row);

    QLabel* m_pathTitle;
    StageBar* m_path;
    BarList* m_gains;
    BarList* m_parts;
    BarList* m_causes;
    BarList* m_work;
    std::shared_ptr<const Overview> m_overview; ///< Null while it is not that of the session.
    LatestJob m_job;
};

} // namespace gapline
