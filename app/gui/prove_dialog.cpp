#include "app/gui/prove_dialog.h"

#include "app/gui/repeat_fields.h"
#include "app/gui/typed_command.h"
#include "model/base/text.h"
#include "model/secrets/secret_mask.h"
#include "views/panels/card_widgets.h"
#include "views/style/notice_bar.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace gapline {
namespace {

constexpr size_t kMostNamedEdits = 3;

ProvedRun provedRunOf(const RunEntry& entry)
{
    ProvedRun run{.name = entry.name.toStdString(), .code = entry.code, .exitStatus = entry.exitStatus};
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

/// Up to the time of `later`, or else up to now.
std::vector<std::string> editsSince(const RunEntry& run, const KeptFolder* later = nullptr)
{
    if (!run.kept || !run.code.startUnixNs)
        return {};
    return run.kept->editedFiles(later ? later->copy() : run.kept->original(), *run.code.startUnixNs);
}

QString listEdits(std::vector<std::string> edits)
{
    if (const size_t count = edits.size(); count > kMostNamedEdits) {
        edits.resize(kMostNamedEdits);
        edits.push_back(fmt::format("{} more", count - kMostNamedEdits));
    }
    return toQString(printable(formatList(edits)));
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
    const std::vector<std::string> laterEdits = editsSince(shown);
    const bool sharesFolder = baseline->kept && shown.kept && baseline->kept->original() == shown.kept->original();
    const std::vector<std::string> edits = editsSince(*baseline, sharesFolder ? shown.kept.get() : nullptr);
    QStringList remarks;
    if (!edits.empty()) {
        moveToCopy(plan.before, *baseline->kept);
        remarks << ProveDialog::tr(
                       "Changed since the baseline: %1. So OLD runs in the copy of its folder that Gapline made then.")
                       .arg(listEdits(edits));
    }
    if (!laterEdits.empty()) {
        moveToCopy(plan.after, *shown.kept);
        // Two equal runs get one copy, so that they are seen to be equal.
        if (sharesFolder && edits.empty())
            moveToCopy(plan.before, *shown.kept);
        remarks << ProveDialog::tr(
                       "Changed since %1, and so in neither run: %2. To prove that edit, press Again first.")
                       .arg(shown.name, listEdits(laterEdits));
    }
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
    QString title = tr("%1: %2").arg(side, toQString(run.name));
    if (!run.copiedFolder.empty())
        title += tr(", in a copy of its folder");
    QLabel* heading = wrappedLabel("side", title);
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
    const Fields fields{addField("Command", joinShellWords(run.target.command)), addField("Folder", run.target.folder),
                        addField("Environment", typedVariables(run.target.variables))};
    fields.folder->setPlaceholderText(QDir::currentPath());
    fields.environment->setPlaceholderText(tr("NAME=value, with spaces between them"));
    return fields;
}

ProvedRun ProveDialog::readSide(const Fields& fields, ProvedRun run)
{
    const std::string line = fields.command->text().toStdString();
    if (isMasked(line))
        throw Error("a trace stores no passwords, keys or tokens. Type the real value in place of {}", kMasked);
    const TypedCommand environment = parseTypedCommand(fields.environment->text().toStdString(), true);
    if (!environment.words.empty())
        throw Error("in the environment, \"{}\" is not of the form NAME=value", environment.words[0]);
    const TypedCommand typed = parseTypedCommand(line, true);
    if (typed.words.empty())
        throw Error("choose a program to run");
    QString folder = fields.folder->text().trimmed();
    if (folder == "~" || folder.startsWith("~/"))
        folder.replace(0, 1, QDir::homePath());
    if (folder.toStdString() != run.target.folder)
        run.copiedFolder.clear();
    run.target = {typed.words, QDir(folder).absolutePath().toStdString(), environment.variables};
    run.target.variables.insert(run.target.variables.end(), typed.variables.begin(), typed.variables.end());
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
