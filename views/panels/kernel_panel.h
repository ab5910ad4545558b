#pragma once

#include "views/session/lazy_panel.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace gapline {

class TextPane;

/// The launch that is selected, or whose enqueue is. kNoIndex if there is none.
Index selectedLaunchOf(const Session& session);

/// One kernel's facts beside its source: the selected launch, or else the kernel that takes most time.
class KernelPanel : public LazyPanel {
    Q_OBJECT

public:
    explicit KernelPanel(Session& session);

    /// The command that it describes, or kNoIndex.
    Index launch() const;

private:
    void refresh() override;
    void listKernels();
    void followSelection();

    QComboBox* m_kernels;
    QToolButton* m_tune;
    QLabel* m_facts;
    TextPane* m_code;
    LatestJob m_reading;
};

} // namespace gapline
