#pragma once

#include "app/gui/masked_command.h"
#include "app/gui/run_list.h"
#include "collector/lab/trial/edit_proof.h"

#include <QDialog>

class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace gapline {

class RepeatFields;

/// Two commands that the user has seen, and how to repeat them.
struct ProofPlan {
    ProvedRun before;
    ProvedRun after;
    RepeatOptions repeat;
    QString remark; ///< Which files have changed, and what follows from that.
};

/// The commands that stand for two runs. `baseline` is null if there is no other run.
ProofPlan planProof(const RunEntry* baseline, const RunEntry& shown);

/// Shows both commands with their folders and variables, and says at once if they could prove nothing.
class ProveDialog : public QDialog {
    Q_OBJECT

public:
    using Prove = std::function<void(const ProofPlan&)>;

    ProveDialog(ProofPlan plan, Prove prove, QWidget* parent);

    void accept() override;

private:
    struct Fields {
        QLineEdit* command = nullptr;
        QLineEdit* folder = nullptr;
        QLineEdit* environment = nullptr;
        MaskedCommand original;
    };

    Fields addSide(QFormLayout* form, const QString& side, const ProvedRun& run);
    /// Both throw Error.
    static ProvedRun readSide(const Fields& fields, ProvedRun run);
    ProofPlan checkedPlan() const;
    bool check();

    ProofPlan m_plan;
    Prove m_prove;
    Fields m_before;
    Fields m_after;
    RepeatFields* m_repeat;
    QLabel* m_check;
    QPushButton* m_button = nullptr;
};

} // namespace gapline
