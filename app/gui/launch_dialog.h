#pragma once

#include "app/gui/masked_command.h"
#include "collector/remote/client.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace gapline {

class NoticeBar;
class RepeatFields;

/// "solver" for "/runs/solver.3.gapline".
QString stemOfTrace(const QString& tracePath);

/// As a trace shows it: on one line, with secrets masked.
std::string describeCommand(const std::vector<std::string>& words);

/// Asks what to run, and remembers it. It says at once whether the program is there. If the launch fails it stays open
/// and says why.
class LaunchDialog : public QDialog {
    Q_OBJECT

public:
    /// Starts the recording, or throws.
    using Launch = std::function<void(RecordOptions)>;

    LaunchDialog(Launch launch, QWidget* parent);

    /// Running the program of a trace again, for something other than a new recording.
    struct Errand {
        QString title;
        QString button;
        QString explanation;
        std::string commandLine; ///< With the folder, as the trace has it.
        std::string folder;
        bool canBeRemote = false;
        QString copyPath; ///< Where a copy of the trace is to go, if the result needs one.
        /// How the program was run from this window. It has the variables, and the secrets, which a trace lacks.
        std::optional<RecordOptions> launch;
        /// If the program is run many times. The options then have a trial, with what the user has made of these.
        std::optional<RepeatOptions> repeat;
    };

    void accept() override;
    /// A dialog of its own for the errand.
    static void openFor(const Errand& errand, const Launch& launch, QWidget* window);

private:
    /// Fills the fields in for the user to confirm, and hides those that the errand has no use for.
    void prepare(const Errand& errand);
    void addPathRow(QFormLayout* form, const QString& label, QLineEdit* field, std::function<QString()> browse);
    void addCostRows(QFormLayout* form);
    std::optional<RecordOptions> lastLaunchFor(const Errand& errand) const;
    void fillIn(const Errand& errand);
    void restore();
    void remember() const;
    void renumberTrace();
    QString workingFolder() const;
    /// Empty while the command has none.
    QString programName() const;
    /// What to run, where, and with which variables. Throws Error.
    RecordOptions target() const;
    void check();
    RecordOptions options() const;

    Launch m_launch;
    QFormLayout* m_form = nullptr;
    QLineEdit* m_command;
    QLabel* m_check;
    QLineEdit* m_folder;
    QPlainTextEdit* m_environment;
    QLineEdit* m_trace;
    QLineEdit* m_host;
    QLineEdit* m_remoteProgram;
    QComboBox* m_timing;
    QCheckBox* m_sampling;
    QDoubleSpinBox* m_delay;
    QDoubleSpinBox* m_duration;
    QCheckBox* m_paused;
    NoticeBar* m_problem;
    RepeatFields* m_repeat = nullptr;
    MaskedCommand m_earlier; ///< What an errand has filled in.
    QString m_traceFolder;
    QString m_traceStem; ///< Empty while the trace is named after the program.
    bool m_isTraceChosen = false;
    bool m_isForErrand = false;
};

} // namespace gapline
