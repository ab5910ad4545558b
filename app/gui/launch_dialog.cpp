#include "app/gui/launch_dialog.h"

#include "app/gui/repeat_fields.h"
#include "collector/record/sampling/rates.h"
#include "model/base/text.h"
#include "model/format/schema.h"
#include "model/secrets/secret_mask.h"
#include "model/store/output_file.h"
#include "views/panels/card_widgets.h"
#include "views/style/look.h"
#include "views/style/notice_bar.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>

namespace gapline {
namespace {

template <class Field>
Field* makeField(const char* name, const QString& hint)
{
    auto* field = new Field;
    field->setObjectName(name);
    field->setPlaceholderText(hint);
    return field;
}

QDoubleSpinBox* makeSeconds(const char* name, const QString& prefix, const QString& none)
{
    auto* box = new QDoubleSpinBox;
    box->setObjectName(name);
    box->setAccessibleName(name);
    box->setRange(0, 1e6);
    box->setDecimals(1);
    box->setPrefix(prefix);
    box->setSuffix(" s");
    box->setSpecialValueText(none);
    return box;
}

/// The two fields that can hold secrets.
struct LaunchTexts {
    QString command;
    QString environment;

    bool operator==(const LaunchTexts&) const = default;
};

/// The last launch. The settings get it masked, and only a property of the window has it as it was typed.
struct LastLaunch {
    LaunchTexts typed;
    LaunchTexts masked;
};

constexpr const char* kLastLaunchProperty = "lastLaunch";

/// It keeps the spelling, so that `~` and `$NAME` are expanded anew at the next launch.
LaunchTexts withMasks(const LaunchTexts& typed)
{
    static const QRegularExpression kIndent(R"(^\s+)");
    SecretMask secrets = SecretMask::ofEnvironment();
    const auto mask = [&] {
        QStringList lines = typed.environment.split('\n').replaceInStrings(kIndent, {});
        for (QString& line : lines)
            line = toQString(splitShellWords(secrets.command({line.toStdString()})).at(0));
        return LaunchTexts{toQString(secrets.commandLine(typed.command.toStdString())), lines.join('\n')};
    };
    // Any variable or argument can show that an earlier one is a secret too.
    mask();
    return mask();
}

/// With any masks left in. Throws Error.
TypedCommand parseLaunch(const LaunchTexts& texts, bool isLocal)
{
    TypedCommand typed = parseTypedCommand(texts.command.toStdString(), isLocal);
    if (typed.words.empty())
        throw Error("choose a program to run");
    static const QRegularExpression kAssignment(R"(^\s*([^\s=]+)=(.*)$)");
    std::vector<std::pair<std::string, std::string>> variables;
    for (const QString& line : texts.environment.split('\n')) {
        const QRegularExpressionMatch match = kAssignment.match(line);
        if (match.hasMatch())
            variables.emplace_back(match.captured(1).toStdString(), match.captured(2).toStdString());
        else if (!line.trimmed().isEmpty())
            throw Error("in the environment, \"{}\" is not of the form NAME=value", line.toStdString());
    }
    typed.variables.insert(typed.variables.begin(), variables.begin(), variables.end());
    return typed;
}

} // namespace

QString stemOfTrace(const QString& tracePath)
{
    static const QRegularExpression kEnding(R"((\.\d+)?\.gapline$)");
    return QFileInfo(tracePath).fileName().remove(kEnding);
}

std::string describeCommand(const std::vector<std::string>& words)
{
    return printable(SecretMask::ofEnvironment().command(words));
}

LaunchDialog::LaunchDialog(Launch launch, QWidget* parent)
    : QDialog(parent), m_launch(std::move(launch)),
      m_command(makeField<QLineEdit>("command", tr("As in a shell: OMP_NUM_THREADS=4 ./solver --size 1024"))),
      m_check(wrappedLabel("check")), m_folder(makeField<QLineEdit>("folder", QDir::currentPath())),
      m_environment(
          makeField<QPlainTextEdit>("environment", tr("NAME=value, one on each line, added to Gapline's own"))),
      m_trace(makeField<QLineEdit>("trace", {})),
      m_host(makeField<QLineEdit>("host", tr("This machine, or [USER@]HOST for ssh"))),
      m_remoteProgram(makeField<QLineEdit>("remoteProgram", tr("Gapline's path there, if not in PATH"))),
      m_timing(new QComboBox), m_sampling(new QCheckBox(tr("Sample &host code"))),
      m_delay(makeSeconds("delay", tr("after "), tr("from the start"))),
      m_duration(makeSeconds("duration", tr("for "), tr("to the end"))), m_paused(new QCheckBox(tr("Start pa&used"))),
      m_problem(new NoticeBar)
{
    setWindowTitle(tr("Launch a Program"));
    m_environment->setTabChangesFocus(true);
    m_environment->setFixedHeight(4 * fontMetrics().height());

    QFormLayout* form = m_form = new QFormLayout;
    addPathRow(form, tr("&Command:"), m_command, [this] {
        const QString path = QFileDialog::getOpenFileName(this, tr("Program"), workingFolder());
        return path.isEmpty() ? path : toQString(joinShellWords({path.toStdString()}));
    });
    m_check->setAlignment(Qt::AlignTop);
    m_check->setFixedHeight(2 * fontMetrics().height());
    form->addRow(QString(), m_check);
    addPathRow(form, tr("&Folder:"), m_folder,
               [this] { return QFileDialog::getExistingDirectory(this, tr("Folder"), workingFolder()); });
    form->addRow(tr("&Environment:"), m_environment);
    addPathRow(form, tr("&Trace file:"), m_trace, [this] {
        QString path =
            QFileDialog::getSaveFileName(this, tr("Trace File"), typedPath(m_trace->text()),
                                         tr("Gapline traces (*.gapline)"), nullptr, QFileDialog::DontConfirmOverwrite);
        m_isTraceChosen |= !path.isEmpty();
        return path;
    });

    addCostRows(form);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* launchButton = buttons->addButton(tr("&Launch"), QDialogButtonBox::AcceptRole);
    launchButton->setObjectName("launchButton");

    connect(buttons, &QDialogButtonBox::accepted, this, &LaunchDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &LaunchDialog::reject);

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(form);
    layout->addWidget(m_problem);
    layout->addStretch();
    layout->addWidget(buttons);
    launchButton->setDefault(true); // It only takes once the button is in the dialog.
    setMinimumWidth(90 * fontMetrics().horizontalAdvance('n'));

    restore();
    check();
    connect(m_command, &QLineEdit::textChanged, this, &LaunchDialog::renumberTrace);
    for (const QLineEdit* field : {m_command, m_folder, m_host})
        connect(field, &QLineEdit::textChanged, this, &LaunchDialog::check);
    connect(m_environment, &QPlainTextEdit::textChanged, this, &LaunchDialog::check);
    connect(m_trace, &QLineEdit::textEdited, this, [this](const QString& text) { m_isTraceChosen = !text.isEmpty(); });
    m_command->setFocus();
    m_command->selectAll();
}

void LaunchDialog::openFor(const Errand& errand, const Launch& launch, QWidget* window)
{
    auto* dialog = new LaunchDialog(launch, window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->prepare(errand);
    dialog->open();
}

void LaunchDialog::prepare(const Errand& errand)
{
    m_isForErrand = true;
    setWindowTitle(errand.title);
    findChild<QPushButton*>("launchButton")->setText(errand.button);
    QLabel* explanation = wrappedLabel("errand", errand.explanation);
    explanation->setContentsMargins(0, 0, 0, fontMetrics().height() / 2);
    m_form->insertRow(0, explanation);

    fillIn(errand);
    if (errand.repeat)
        m_form->addRow(tr("&Ignore:"), m_repeat = new RepeatFields(*errand.repeat));
    if (!errand.canBeRemote)
        m_host->clear();
    m_isTraceChosen = !errand.copyPath.isEmpty();
    m_trace->setText(errand.copyPath);
    for (int row = 0; row < m_form->rowCount(); ++row) {
        const QLayoutItem* label = m_form->itemAt(row, QFormLayout::LabelRole);
        const auto* name = label ? qobject_cast<QLabel*>(label->widget()) : nullptr;
        const QWidget* field = name ? name->buddy() : nullptr;
        if (field == m_timing || field == m_delay || (field == m_host && !errand.canBeRemote) ||
            (field == m_trace && !m_isTraceChosen))
            m_form->setRowVisible(row, false);
    }
    m_command->deselect();
}

/// That of an earlier window, if it is of the errand's program. It may have masks, for the user to replace.
std::optional<RecordOptions> LaunchDialog::lastLaunchFor(const Errand& errand) const
{
    try {
        RecordOptions last;
        last.sshHost = m_host->text().trimmed().toStdString();
        last.folder = (last.sshHost.empty() ? workingFolder() : m_folder->text().trimmed()).toStdString();
        last.remoteProgram = m_remoteProgram->text().toStdString();
        TypedCommand typed = parseLaunch({m_command->text(), m_environment->toPlainText()}, last.sshHost.empty());
        last.command = std::move(typed.words);
        last.variables = std::move(typed.variables);
        if (splitShellWords(describeCommand(last.command)) != splitShellWords(errand.commandLine))
            return std::nullopt;
        return last;
    } catch (const Error&) {
        return std::nullopt;
    }
}

void LaunchDialog::fillIn(const Errand& errand)
{
    const std::optional<RecordOptions> launch = errand.launch ? errand.launch : lastLaunchFor(errand);
    if (!launch) {
        m_command->setText(toQString(errand.commandLine));
        m_folder->setText(toQString(errand.folder));
        m_environment->clear();
        m_host->clear();
        return;
    }
    m_earlier = MaskedCommand({launch->variables, launch->command});
    QStringList variables;
    for (const auto& [name, value] : m_earlier.shown().variables)
        variables << toQString(fmt::format("{}={}", name, value));
    m_command->setText(toQString(joinShellWords(m_earlier.shown().words)));
    m_folder->setText(toQString(launch->folder));
    m_environment->setPlainText(variables.join('\n'));
    m_host->setText(toQString(launch->sshHost));
    m_remoteProgram->setText(toQString(launch->remoteProgram));
}

void LaunchDialog::addPathRow(QFormLayout* form, const QString& label, QLineEdit* field,
                              std::function<QString()> browse)
{
    auto* button = new QPushButton(tr("Browse…"));
    button->setAutoDefault(false);
    connect(button, &QPushButton::clicked, this, [field, browse = std::move(browse)] {
        if (const QString path = browse(); !path.isEmpty())
            field->setText(path);
    });
    auto* row = new QHBoxLayout;
    row->addWidget(field);
    row->addWidget(button);
    auto* name = new QLabel(label);
    name->setBuddy(field);
    form->addRow(name, row);
}

void LaunchDialog::addCostRows(QFormLayout* form)
{
    const auto addRow = [form](const QString& label, std::initializer_list<QWidget*> fields) {
        auto* row = new QHBoxLayout;
        for (QWidget* field : fields)
            row->addWidget(field, 1);
        auto* name = new QLabel(label);
        name->setBuddy(*fields.begin());
        form->addRow(name, row);
    };
    m_timing->setObjectName("timing");
    m_timing->addItem(tr("Automatic: estimate some short commands, so that a GPU is not slowed"),
                      wire::Settings::kAutoTiming);
    m_timing->addItem(tr("Every command"), 1U);
    for (const uint oneIn : {4U, 16U, 64U, 256U})
        m_timing->addItem(tr("About one command in %1").arg(oneIn), oneIn);
    m_timing->addItem(tr("None: record the host alone"), 0U);
    m_sampling->setObjectName("sampling");
    m_paused->setObjectName("paused");
    addRow(tr("Run &on:"), {m_host, m_remoteProgram});
    addRow(tr("&Device timing:"), {m_timing, m_sampling});
    addRow(tr("&Record:"), {m_delay, m_duration, m_paused});
    m_remoteProgram->setEnabled(false);
    connect(m_paused, &QCheckBox::toggled, m_delay, &QWidget::setDisabled);
    connect(m_host, &QLineEdit::textChanged, this, [this](const QString& host) {
        m_remoteProgram->setEnabled(!host.trimmed().isEmpty());
        m_folder->setPlaceholderText(host.trimmed().isEmpty() ? QDir::currentPath() : tr("The home folder there"));
    });
}

void LaunchDialog::restore()
{
    const QSettings settings;
    m_host->setText(settings.value("launch/host").toString());
    m_remoteProgram->setText(settings.value("launch/remoteProgram").toString());
    m_timing->setCurrentIndex(
        std::max(0, m_timing->findData(settings.value("launch/deviceTiming", wire::Settings::kAutoTiming).toUInt())));
    m_sampling->setChecked(settings.value("launch/sampling", true).toBool());
    m_delay->setValue(settings.value("launch/delay").toDouble());
    m_duration->setValue(settings.value("launch/duration").toDouble());
    m_paused->setChecked(settings.value("launch/paused").toBool());
    LaunchTexts texts{settings.value("launch/command").toString(), settings.value("launch/environment").toString()};
    // Another window may have launched something since.
    if (const auto last = parentWidget()->property(kLastLaunchProperty).value<LastLaunch>(); last.masked == texts)
        texts = last.typed;
    m_command->setText(texts.command);
    m_folder->setText(settings.value("launch/folder").toString());
    m_environment->setPlainText(texts.environment);
    m_traceFolder = settings.value("launch/traceFolder").toString();
    m_traceStem = settings.value("launch/traceStem").toString();
    if (m_traceFolder.isEmpty() || !QFileInfo(m_traceFolder).isWritable())
        m_traceFolder = QFileInfo(QDir::currentPath()).isWritable() ? QDir::currentPath() : QDir::homePath();
    renumberTrace();
}

void LaunchDialog::remember() const
{
    const LaunchTexts typed{m_command->text(), m_environment->toPlainText()};
    // The window keeps the launch that the masks stand for.
    if (isMasked((typed.command + typed.environment).toStdString()))
        return;
    const LaunchTexts masked = withMasks(typed);
    parentWidget()->setProperty(kLastLaunchProperty, QVariant::fromValue(LastLaunch{typed, masked}));
    QSettings settings;
    settings.setValue("launch/folder", m_folder->text());
    // Masking can miss a secret. Qt keeps a file's mode when it writes it again.
    settings.sync();
    QFile::setPermissions(settings.fileName(), QFile::ReadOwner | QFile::WriteOwner);
    settings.setValue("launch/command", masked.command);
    settings.setValue("launch/environment", masked.environment);
    settings.setValue("launch/host", m_host->text());
    settings.setValue("launch/remoteProgram", m_remoteProgram->text());
    if (m_isForErrand)
        return;
    const QString stem = stemOfTrace(typedPath(m_trace->text()));
    settings.setValue("launch/deviceTiming", m_timing->currentData());
    settings.setValue("launch/sampling", m_sampling->isChecked());
    settings.setValue("launch/delay", m_delay->value());
    settings.setValue("launch/duration", m_duration->value());
    settings.setValue("launch/paused", m_paused->isChecked());
    settings.setValue("launch/traceFolder", QFileInfo(QDir(m_traceFolder), typedPath(m_trace->text())).absolutePath());
    settings.setValue("launch/traceStem", stem == programName() ? QString() : stem);
}

void LaunchDialog::renumberTrace()
{
    if (m_isTraceChosen)
        return;
    const QString stem = m_traceStem.isEmpty() ? programName() : m_traceStem;
    m_trace->setText(QString::fromStdString(
        nextTracePath(m_traceFolder.toStdString(), stem.isEmpty() ? "trace" : stem.toStdString())));
}

QString LaunchDialog::workingFolder() const
{
    return QDir(typedPath(m_folder->text())).absolutePath();
}

QString LaunchDialog::programName() const
{
    try {
        return toQString(baseName(target().command[0]));
    } catch (const Error&) {
        return {};
    }
}

RecordOptions LaunchDialog::target() const
{
    RecordOptions options;
    options.sshHost = m_host->text().trimmed().toStdString();
    options.folder = (options.sshHost.empty() ? workingFolder() : m_folder->text().trimmed()).toStdString();
    TypedCommand typed =
        m_earlier.restored(parseLaunch({m_command->text(), m_environment->toPlainText()}, options.sshHost.empty()));
    options.command = std::move(typed.words);
    options.variables = std::move(typed.variables);
    return options;
}

void LaunchDialog::check()
{
    Tone tone = Tone::Muted;
    std::string text = "Type or paste a command line.";
    try {
        if (!m_command->text().trimmed().isEmpty()) {
            const RecordOptions options = target();
            std::string searchPath = qgetenv("PATH").toStdString();
            std::string names;
            for (const auto& [name, value] : options.variables) {
                searchPath = name == "PATH" ? value : searchPath;
                names += (names.empty() ? ", with " : ", ") + name;
            }
            const bool isLocal = options.sshHost.empty();
            if (isLocal && !QFileInfo(workingFolder()).isDir())
                throw Error("cannot run in {}: there is no such folder", options.folder.string());
            tone = isLocal ? Tone::Good : Tone::Muted;
            text = fmt::format(
                "Runs {}{}{}.",
                isLocal ? findProgram(options.command[0], searchPath, options.folder).lexically_normal().string()
                        : options.command[0] + " on " + options.sshHost,
                names, names.empty() ? "" : " set");
        }
    } catch (const Error& error) {
        tone = Tone::Bad;
        text = error.what();
    }
    setTone(m_check, tone);
    m_check->setText(asSentence(toQString(printable(text))));
    m_problem->hide();
}

RecordOptions LaunchDialog::options() const
{
    RecordOptions options = target();
    options.remoteProgram = m_remoteProgram->text().trimmed().toStdString();
    options.settings.timeOneIn = m_timing->currentData().toUInt();
    options.samplingHz = m_sampling->isChecked() ? kUsualSamplingHz : 0;
    options.capture = {m_paused->isChecked(), qRound64(m_delay->value() * 1e9), qRound64(m_duration->value() * 1e9)};

    if (m_repeat)
        options.trial = TrialRequest{.repeat = m_repeat->options()};

    QString trace = QDir(m_traceFolder).absoluteFilePath(typedPath(m_trace->text()));
    if (!trace.endsWith(kTraceExtension))
        trace += kTraceExtension;
    options.output = trace.toStdString();
    if (QFileInfo::exists(trace))
        throw Error("{} already exists; choose another name", options.output.string());
    return options;
}

void LaunchDialog::accept()
{
    renumberTrace();
    try {
        m_launch(options());
    } catch (const std::exception& error) {
        m_problem->showText(NoticeBar::Level::Error, asSentence(QString::fromUtf8(causeOf(error))));
        return;
    }
    remember();
    QDialog::accept();
}

} // namespace gapline
