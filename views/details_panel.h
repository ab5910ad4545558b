#pragma once

#include "views/item_text.h"
#include "views/latest_job.h"

#include <QWidget>

class QLabel;
class QTextEdit;

namespace gapline {

class StageBar;

/// Everything about the selected item: a command's stages as one bar, its stamps, its call and the call's stack.
class DetailsPanel : public QWidget {
    Q_OBJECT

public:
    explicit DetailsPanel(QWidget* parent = nullptr);

    void showItem(const std::shared_ptr<const Timeline>& timeline, const std::optional<Item>& item);

private:
    void fill(const Timeline& timeline, const Item& item, const StoredDetails& stored, const QString& problem = {});

    QLabel* m_title;
    StageBar* m_stages;
    QTextEdit* m_text;
    LatestJob m_reading;
};

} // namespace gapline
