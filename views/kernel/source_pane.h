#pragma once

#include "views/kernel/kernel_bench.h"

#include <QWidget>

class QComboBox;
class QStackedWidget;

namespace gapline {

class PassageView;
class SourceEditor;

/// The files of a kernel, one at a time, with the costs and the errors of the version that is in the editor.
class SourcePane : public QWidget {
    Q_OBJECT

public:
    /// `explanation` gets what is known of the line at the cursor.
    SourcePane(KernelBench& bench, QAction* timeEdit, PassageView* explanation);

private:
    void openFiles();
    void loadFiles();
    void refresh();
    void nameFiles();
    void showPart(size_t part);
    void goTo(const PartLine& place);
    void goToCostliest();
    void markCosts();
    void markErrors();
    void explain();
    SourceEditor* editorOf(size_t part);

    KernelBench& m_bench;
    PassageView* m_explanation;
    QComboBox* m_files;
    QLabel* m_version;
    QStackedWidget* m_stack;
    std::vector<SourceEditor*> m_editors;   ///< By part. Each is made when it is first needed.
    std::shared_ptr<const Tuning> m_marked; ///< Whose costs are in the margin.
    bool m_isStale = false;
    std::string m_markedLog; ///< With the name of its version.
    bool m_hasShownCosts = false;
    bool m_isLoading = false;
};

} // namespace gapline
