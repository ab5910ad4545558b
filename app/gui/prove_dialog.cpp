#include "app/gui/prove_dialog.h"

#include "app/gui/repeat_fields.h"
#include "model/base/text.h"
#include "views/panels/card_widgets.h"
#include "views/style/notice_bar.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace gapline {
namespace {

ProvedRun provedRunOf(const RunEntry& entry)
{
    ProvedRun run{
        .name = entry.name.toStdString(), .code = entry.code, .exitStatus = entry.exitStatus, .kept = entry.kept};
    if (entry.launch) {
        run.target = {entry.launch->command, entry.launch->folder, entry.launch->variables};
        return run;
    }
    run.target.folder = entry.folder;
    try {
        run.target.command = splitShellWords(entry.commandLine);
    } catch (const Error&) {
        run.target.command = {entry.commandLine};
    }
    return run;
}

} // namespace

ProofPlan planProof(const RunEntry* baseline, const RunEntry& shown)
{
    ProofPlan plan{.after = provedRunOf(shown)};
    if (!baseline) {
        plan.before = {.name = "the earlier program", .target = plan.after.target};
        plan.remark = ProveDialog::tr("This run is the baseline. Edit the program, press Again, and then Prove. Or "
                                      "type another program for OLD.");
        return plan;
    }
    plan.before = provedRunOf(*baseline);
    QStringList remarks;
    if (const std::string edited = describeEditedFiles(plan.before, plan.after); !edited.empty())
        remarks << ProveDialog::tr(
                       "Changed since the baseline: %1. OLD sees the earlier version, in its sandbox. A change "
                       "outside the folder is not undone, and so is not measured.")
                       .arg(toQString(edited));
    if (const std::string later = describeEditedFiles(plan.after, {}); !later.empty())
        remarks << ProveDialog::tr(
                       "Changed since %1, and so in neither run: %2. To prove that edit, press Again first.")
                       .arg(shown.name, toQString(later));
    if (!baseline->launch || !shown.launch)
        remarks << ProveDialog::tr("A trace stores no environment variables, so add those that the program needs.");
    plan.remark = remarks.join(' ');
    return plan;
}

ProveDialog::ProveDialog(ProofPlan plan, Prove prove, QWidget* parent)
    : QDialog(parent), m_plan(std::move(plan)), m_prove(std::move(prove)), m_repeat(new RepeatFields(m_plan.repeat)),
      m_check(wrappedLabel("check"))
{
    setObjectName("proveDialog");
    setWindowTitle(tr("Prove an Edit"));
    auto* form = new QFormLayout;
    form->setVerticalSpacing(4);
    m_before = addSide(form, "OLD", m_plan.before);
    m_after = addSide(form, "NEW", m_plan.after);
    form->addItem(new QSpacerItem(0, fontMetrics().height() / 2));
    form->addRow(tr("&Ignore:"), m_repeat);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_button = buttons->addButton(tr("&Prove"), QDialogButtonBox::AcceptRole);
    m_button->setObjectName("launchButton");
    connect(buttons, &QDialogButtonBox::accepted, this, &ProveDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &ProveDialog::reject);
    setTone(m_check, Tone::Bad);
    m_check->setMinimumHeight(2 * fontMetrics().height());
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(wrappedLabel(
        "errand", tr("Gapline times both commands in turns on this machine, and compares their results. ") +
                      describePairs(m_plan.repeat)));
    layout->addWidget(tonedLabel("remark", m_plan.remark, Tone::Caution));
    layout->addLayout(form);
    layout->addWidget(m_check, 1);
    layout->addWidget(buttons);
    m_button->setDefault(true);
    setMinimumWidth(100 * fontMetrics().horizontalAdvance('n'));
    resize(minimumWidth(), layout->totalHeightForWidth(minimumWidth()));
    for (const QLineEdit* field : findChildren<QLineEdit*>())
        connect(field, &QLineEdit::textChanged, this, &ProveDialog::check);
    if (check())
        m_button->setFocus();
    else
        m_before.command->setFocus();
}

ProveDialog::Fields ProveDialog::addSide(QFormLayout* form, const QString& side, const ProvedRun& run)
{
    QLabel* heading = wrappedLabel("side", tr("%1: %2").arg(side, toQString(run.name)));
    heading->setContentsMargins(0, fontMetrics().height() / 2, 0, 0);
    embolden(heading);
    form->addRow(heading);
    const auto addField = [&](const QString& label, const std::string& text) {
        auto* field = new QLineEdit(toQString(text));
        field->setObjectName(side.toLower() + label);
        field->setCursorPosition(0);
        form->addRow(label + ':', field);
        return field;
    };
    const MaskedCommand original({run.target.variables, run.target.command});
    Fields fields{addField("Command", joinShellWords(original.shown().words)), addField("Folder", run.target.folder),
                  addField("Environment", typedVariables(original.shown().variables)), original};
    fields.folder->setPlaceholderText(QDir::currentPath());
    fields.environment->setPlaceholderText(tr("NAME=value, with spaces between them"));
    return fields;
}

ProvedRun ProveDialog::readSide(const Fields& fields, ProvedRun run)
{
    const TypedCommand environment = parseTypedCommand(fields.environment->text().toStdString(), true);
    if (!environment.words.empty())
        throw Error("in the environment, \"{}\" is not of the form NAME=value", environment.words[0]);
    TypedCommand typed = parseTypedCommand(fields.command->text().toStdString(), true);
    if (typed.words.empty())
        throw Error("choose a program to run");
    typed.variables.insert(typed.variables.begin(), environment.variables.begin(), environment.variables.end());
    typed = fields.original.restored(std::move(typed));

    const QString folder = typedPath(fields.folder->text());
    if (folder.toStdString() != run.target.folder)
        run.kept.reset();
    run.target = {typed.words, QDir(folder).absolutePath().toStdString(), typed.variables};
    programFor(run.target);
    return run;
}

ProofPlan ProveDialog::checkedPlan() const
{
    ProofPlan plan{readSide(m_before, m_plan.before), readSide(m_after, m_plan.after), m_repeat->options(),
                   m_plan.remark};
    checkProvable(plan.before, plan.after);
    return plan;
}

bool ProveDialog::check()
{
    m_check->clear();
    try {
        checkedPlan();
    } catch (const std::exception& error) {
        m_check->setText(asSentence(toQString(printable(causeOf(error)))));
    }
    m_button->setEnabled(m_check->text().isEmpty());
    return m_button->isEnabled();
}

void ProveDialog::accept()
{
    try {
        m_prove(checkedPlan());
    } catch (const std::exception& error) {
        return m_check->setText(asSentence(toQString(printable(causeOf(error)))));
    }
    QDialog::accept();
}

} // namespace gapline
