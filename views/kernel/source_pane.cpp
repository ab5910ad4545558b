#include "views/kernel/source_pane.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "views/kernel/action_button.h"
#include "views/kernel/passage_view.h"
#include "views/kernel/source_editor.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QScopedValueRollback>
#include <QStackedWidget>

namespace gapline {
namespace {

bool isOnlyBound(const LineProfile& profile, size_t line)
{
    for (const KernelProblem& problem : profile.problems) {
        if (std::ranges::count(problem.lines, line) > 0)
            return givesOnlyBound(problem.symptom.removal);
    }
    return false;
}

/// Where a line has several statements, the one with the largest saving and then the most runs stands for it.
LineCost costOfLines(const Tuning& tuning, const std::vector<size_t>& indices)
{
    const LineProfile& profile = tuning.lines;
    const size_t index = std::ranges::max(indices, {}, [&](size_t each) {
        const KernelLine& line = profile.lines[each];
        return std::tuple(line.savedShare.value_or(0), line.problems.size(), line.executions);
    });
    const KernelLine& line = profile.lines[index];
    LineCost cost{.runs = toQString(shortCount(line.executions)), .share = line.savedShare.value_or(0)};
    if (cost.share > 0) {
        const int64_t ns = nsOfShare(tuning, cost.share);
        cost.saving = toQString(fmt::format("{}{} {}", isOnlyBound(profile, index) ? "≤ " : "", formatDuration(ns),
                                            formatShare(ns, tuning.baseline.ns)));
    }
    if (!line.problems.empty())
        cost.problem = keyOf(line.problems[0]);
    if (line.problems.size() > 1)
        cost.problem += QString(" +%1").arg(line.problems.size() - 1);
    return cost;
}

QString nameOfPart(const SourcePart& part, size_t partCount)
{
    if (!part.path.empty())
        return toQString(printable(baseName(part.path)));
    if (partCount == 1)
        return SourcePane::tr("The program's own text");
    return SourcePane::tr("The program's own text, from line %1").arg(part.firstLine);
}

} // namespace

SourcePane::SourcePane(KernelBench& bench, QAction* timeEdit, PassageView* explanation)
    : m_bench(bench), m_explanation(explanation), m_files(new QComboBox), m_version(plainLabel("editorVersion")),
      m_stack(new QStackedWidget)
{
    m_files->setObjectName("sourceFiles");
    m_files->setAccessibleName(tr("File"));
    m_files->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_version->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QLabel* none = wrappedLabel("noSource", tr("The program gave the driver no source for this kernel."));
    none->setAlignment(Qt::AlignCenter);
    m_stack->addWidget(none);

    auto* head = new QWidget;
    auto* row = new QHBoxLayout(head);
    row->setContentsMargins(6, 3, 6, 3);
    row->addWidget(m_files, 3);
    row->addWidget(m_version, 2);
    row->addWidget(buttonFor(timeEdit));
    stackIn(this, {head, m_stack}, m_stack);

    connect(&bench, &KernelBench::opened, this, &SourcePane::openFiles);
    connect(&bench, &KernelBench::loaded, this, &SourcePane::loadFiles);
    connect(&bench, &KernelBench::changed, this, &SourcePane::refresh);
    connect(m_files, &QComboBox::activated, this, [this](int index) { showPart(m_files->itemData(index).toUInt()); });
}

SourceEditor* SourcePane::editorOf(size_t part)
{
    SourceEditor*& editor = m_editors[part];
    if (editor)
        return editor;
    editor = new SourceEditor;
    editor->replaceText(m_bench.source().parts[part].shown);
    editor->setFirstNumber(m_bench.source().parts[part].firstLine);
    m_stack->addWidget(editor);
    connect(editor, &QPlainTextEdit::textChanged, this, [this, part] {
        if (const std::optional<std::string> text = m_editors[part]->takeTyping(); text && !m_isLoading)
            m_bench.type(part, *text);
    });
    connect(editor, &QPlainTextEdit::cursorPositionChanged, this, &SourcePane::explain);
    return editor;
}

void SourcePane::openFiles()
{
    setFocusProxy(nullptr);
    qDeleteAll(std::exchange(m_editors, std::vector<SourceEditor*>(m_bench.source().parts.size())));
    m_marked.reset();
    m_hasShownCosts = false;
    m_files->clear();
    const std::vector<SourcePart>& parts = m_bench.source().parts;
    for (size_t i = 0; i < parts.size(); ++i) {
        if (!trimmed(parts[i].text).empty())
            m_files->addItem({}, static_cast<uint>(i));
    }
    m_files->setEnabled(!parts.empty());
    if (!parts.empty())
        goTo(m_bench.source().findKernel(m_bench.kernel()).value_or(PartLine()));
}

void SourcePane::loadFiles()
{
    const QScopedValueRollback loading(m_isLoading, true);
    std::optional<PartLine> firstChange;
    for (size_t i = 0; i < m_editors.size(); ++i) {
        const std::string& shown = m_bench.source().parts[i].shown;
        const std::string earlier =
            m_editors[i] ? m_editors[i]->text() : m_bench.original().kernel.code.files.parts[i].shown;
        if (earlier == shown)
            continue;
        editorOf(i)->replaceText(shown);
        if (!firstChange)
            firstChange = {i, std::count(shown.begin(), std::ranges::mismatch(shown, earlier).in1, '\n')};
    }
    m_marked.reset();
    markCosts();
    if (firstChange)
        goTo(*firstChange);
    setFocus();
}

void SourcePane::refresh()
{
    if (!m_bench.isOpen())
        return;
    const KernelVersion& version = m_bench.inEditor();
    m_version->setText(toQString(version.name));
    const bool wasStale = std::exchange(m_isStale, !version.measured);
    if (version.measured && (version.measured != m_marked || wasStale)) {
        m_marked = version.measured;
        markCosts();
        if (!std::exchange(m_hasShownCosts, true) && version.kind == KernelVersion::Kind::Original)
            goToCostliest();
    }
    // While the user fixes one error, the others stay.
    const bool isBeingTyped =
        version.kind == KernelVersion::Kind::Edit && version.merit == KernelVersion::Merit::NotTimed;
    if (isBeingTyped)
        m_markedLog.clear();
    else if (std::exchange(m_markedLog, version.name + version.buildLog) != m_markedLog)
        markErrors();
    for (size_t i = 0; i < m_editors.size(); ++i) {
        if (m_editors[i]) {
            m_editors[i]->setStale(m_isStale);
            m_editors[i]->setFirstNumber(m_bench.source().parts[i].firstLine);
        }
    }
    nameFiles();
    explain();
}

void SourcePane::nameFiles()
{
    const KernelSource& source = m_bench.source();
    std::vector<int> costCounts(source.parts.size());
    if (const std::shared_ptr<const Tuning>& measured = m_bench.inEditor().measured) {
        for (const KernelLine& line : measured->lines.lines) {
            const std::optional<PartLine> place =
                line.savedShare > 0 ? source.find(line.file, line.number) : std::nullopt;
            if (place)
                ++costCounts[place->part];
        }
    }
    for (int item = 0; item < m_files->count(); ++item) {
        const size_t i = m_files->itemData(item).toUInt();
        QString name = nameOfPart(source.parts[i], source.parts.size());
        if (source.parts[i].text != m_bench.original().kernel.code.files.parts[i].text)
            name += tr("  ·  edited");
        if (costCounts[i] > 0)
            name += "  ·  " + toQString(formatCount(costCounts[i], "costly line"));
        m_files->setItemText(item, name);
        m_files->setItemData(item, plainTooltip(toQString(printable(source.parts[i].path))), Qt::ToolTipRole);
    }
}

void SourcePane::showPart(size_t part)
{
    const bool hadFocus = hasFocus() || m_files->hasFocus();
    m_files->setCurrentIndex(m_files->findData(static_cast<uint>(part)));
    m_stack->setCurrentWidget(editorOf(part));
    setFocusProxy(editorOf(part));
    if (hadFocus)
        setFocus();
    explain();
}

void SourcePane::goTo(const PartLine& place)
{
    showPart(place.part);
    editorOf(place.part)->goTo(place.line);
}

/// Without a measured cost, the kernel's own heaviest line says more than that of a helper.
void SourcePane::goToCostliest()
{
    for (const KernelLine* line : m_marked->lines.ranked()) {
        const std::optional<PartLine> place = m_bench.source().find(line->file, line->number);
        if (place && (line->savedShare > 0 || line->isInKernel))
            return goTo(*place);
    }
}

void SourcePane::markCosts()
{
    std::vector<std::map<int64_t, std::vector<size_t>>> linesOfPart(m_editors.size());
    for (size_t i = 0; m_marked && i < m_marked->lines.lines.size(); ++i) {
        const KernelLine& line = m_marked->lines.lines[i];
        if (const std::optional<PartLine> place = m_bench.source().find(line.file, line.number); place && line.hasCode)
            linesOfPart[place->part][place->line].push_back(i);
    }
    for (size_t part = 0; part < m_editors.size(); ++part) {
        std::vector<SourceEditor::Note> notes;
        for (const auto& [line, indices] : linesOfPart[part])
            notes.push_back({line, costOfLines(*m_marked, indices), indices});
        if (m_editors[part] || !notes.empty())
            editorOf(part)->setCosts(notes);
    }
}

void SourcePane::markErrors()
{
    const std::vector<BuildError>& errors = m_bench.inEditor().errors;
    for (size_t part = 0; part < m_editors.size(); ++part) {
        std::vector<SourceEditor::Note> notes;
        for (const auto& [place, message] : errors) {
            if (!place || place->part != part)
                continue;
            if (const auto known = std::ranges::find(notes, place->line, &SourceEditor::Note::line);
                known != notes.end())
                known->error += ". " + toQString(message);
            else
                notes.push_back({.line = place->line, .error = toQString(message)});
        }
        if (m_editors[part] || !notes.empty())
            editorOf(part)->setErrors(notes);
    }
    const auto first = std::ranges::find_if(errors, [](const BuildError& error) { return error.place.has_value(); });
    if (first != errors.end())
        goTo(*first->place);
}

void SourcePane::explain()
{
    using Style = PassageView::Block::Style;
    if (!m_bench.isOpen())
        return;
    const auto* editor = dynamic_cast<const SourceEditor*>(m_stack->currentWidget());
    const SourceEditor::Note* error = editor ? editor->errorAtCursor() : nullptr;
    const SourceEditor::Note* note = editor && m_marked ? editor->costAtCursor() : nullptr;
    std::vector<PassageView::Block> blocks;
    if (error)
        blocks.push_back({"Error: " + error->error.toStdString(), Style::Lead, Tone::Bad});
    if (m_isStale || !m_marked) {
        const bool isOriginal = m_bench.inEditor().kind == KernelVersion::Kind::Original;
        blocks.push_back({isOriginal
                              ? "The lines have not been measured yet."
                              : "The lines of this text are measured once it has been timed, with the right output.",
                          Style::Text, Tone::Muted});
    } else if (!note) {
        const std::string& gap = m_marked->lines.gap;
        blocks.push_back(
            {gap.empty() ? "Nothing was counted on this line." : printable("The lines were not measured: " + gap + '.'),
             Style::Text, Tone::Muted});
    } else {
        const LineProfile& profile = m_marked->lines;
        for (const size_t line : note->profileLines) {
            std::vector<Passage> passages = describeProblemsAt(*m_marked, line);
            // The line itself is in view.
            if (passages.size() > 1 && passages[1].style == Passage::Code)
                passages.erase(passages.begin() + 1);
            PassageView::append(blocks, passages);
        }
        for (const size_t line : note->profileLines) {
            const std::string place = note->profileLines.size() > 1 ? shownCode(trimmed(profile.lines[line].text))
                                                                    : placeOf(profile.lines[line]);
            blocks.push_back({fmt::format("{}: {}", place, describeCounts(profile, profile.lines[line]))});
            for (const ClearedSuspect& suspect : profile.cleared) {
                if (std::ranges::count(suspect.lines, line) > 0)
                    blocks.push_back({describeSuspect(profile, suspect), Style::Text, Tone::Muted});
            }
        }
    }
    m_explanation->setBlocks(std::move(blocks));
}

} // namespace gapline
