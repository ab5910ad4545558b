#pragma once

#include "views/session/lazy_panel.h"

class QFileSystemWatcher;
class QLabel;
class QListWidget;
class QToolButton;

namespace gapline {

class TextPane;
class TimedPane;

/// The selection's call stack, the host source at a frame of it, and its kernel's source, options and build log.
class SourcePanel : public LazyPanel {
    Q_OBJECT

public:
    explicit SourcePanel(Session& session);

private:
    void refresh() override;
    void changeEvent(QEvent* event) override;
    void showChosen();
    void showNotice(const QString& text);
    void showFrame(const Frame& frame);

    QListWidget* m_choices;
    QLabel* m_caption;
    QLabel* m_notice; ///< Says which lines are shown, where the file is missing or has changed.
    TimedPane* m_code;
    TextPane* m_log;
    QToolButton* m_edit;
    QFileSystemWatcher* m_watcher;
    std::string m_shownPlace;
    std::string m_askedPlace; ///< Of the frame to open at, instead of the site.
    StoredDetails m_stored;
    std::string m_kernel;
    int m_preferredExtra = 0; ///< What the user last chose beside the frames, to choose again for the next selection.
    LatestJob m_reading;
};

} // namespace gapline
