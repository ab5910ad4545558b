#pragma once

#include "views/session/session.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSpinBox;

namespace gapline {

/// Chooses a kernel of the trace, by its share of the time, and one of its launches.
class LaunchChooser : public QWidget {
    Q_OBJECT

public:
    explicit LaunchChooser(Session& session);

    /// The command, or kNoIndex.
    Index launch() const;
    /// With kNoIndex, the selected launch, or else the typical one of the costliest kernel.
    void choose(Index launch);

signals:
    void chosen();

private:
    void listKernels();
    void listLaunches();
    void describe();

    Session& m_session;
    QComboBox* m_kernels;
    QSpinBox* m_number;
    QLabel* m_facts;
    std::vector<Index> m_launches; ///< Of the chosen kernel.
    Index m_typical = kNoIndex;
};

} // namespace gapline
