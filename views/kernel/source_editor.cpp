#include "views/kernel/source_editor.h"

#include "views/style/highlighter.h"
#include "views/style/text_pane.h"

#include <QApplication>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>

namespace gapline {

SourceEditor::SourceEditor()
    : m_margin(new CostMargin(this, [this] { return visibleRows(); })), m_remark(plainLabel("staleRemark"))
{
    setObjectName("kernelEditor");
    setAccessibleName(tr("Kernel source"));
    setFont(fixedFontLike(font()));
    setTabStopDistance(4 * QFontMetricsF(font()).horizontalAdvance(' '));
    setFrameShape(QFrame::NoFrame);
    setLineWrapMode(NoWrap);
    setMinimumSize(1, 1);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    new Highlighter(this, Highlighter::Code);
    m_remark->setParent(this);
    m_remark->setFont(QApplication::font());
    m_remark->setIndent(4);
    m_remark->setForegroundRole(QPalette::PlaceholderText);
    connect(this, &QPlainTextEdit::updateRequest, m_margin, qOverload<>(&QWidget::update));
    connect(this, &QPlainTextEdit::blockCountChanged, this, &SourceEditor::placeMargin);
    connect(this, &QPlainTextEdit::cursorPositionChanged, this, &SourceEditor::tintLines);
}

std::string SourceEditor::text() const
{
    // The plain text would have spaces for no-break spaces.
    return document()
        ->toRawText()
        .replace(QChar::ParagraphSeparator, '\n')
        .replace(QChar::LineSeparator, '\n')
        .toStdString();
}

std::optional<std::string> SourceEditor::takeTyping()
{
    const std::string earlier = std::exchange(m_takenText, text());
    return m_takenText != earlier ? std::optional(m_takenText) : std::nullopt;
}

void SourceEditor::replaceText(const std::string& text)
{
    const int scrolled = verticalScrollBar()->value();
    const int line = textCursor().blockNumber();
    m_costs.clear();
    m_errors.clear();
    setPlainText(toQString(text));
    takeTyping();
    setTextCursor(QTextCursor(document()->findBlockByNumber(std::min(line, blockCount() - 1))));
    verticalScrollBar()->setValue(scrolled);
    placeMargin();
    tintLines();
}

void SourceEditor::setFirstNumber(int64_t number)
{
    if (std::exchange(m_firstNumber, number) != number)
        placeMargin();
}

std::vector<SourceEditor::Anchored> SourceEditor::anchor(const std::vector<Note>& notes) const
{
    std::vector<Anchored> anchored;
    for (const Note& note : notes) {
        if (const QTextBlock block = document()->findBlockByNumber(static_cast<int>(note.line)); block.isValid())
            anchored.push_back({QTextCursor(block), block.text(), note});
    }
    return anchored;
}

const SourceEditor::Note* SourceEditor::noteOn(const std::vector<Anchored>& notes, const QTextBlock& block)
{
    for (const Anchored& each : notes) {
        if (block.contains(each.start.position()) && block.text() == each.text)
            return &each.note;
    }
    return nullptr;
}

void SourceEditor::setCosts(const std::vector<Note>& costs)
{
    m_costs = anchor(costs);
    placeMargin();
}

void SourceEditor::setErrors(const std::vector<Note>& errors)
{
    m_errors = anchor(errors);
    tintLines();
    viewport()->update();
}

void SourceEditor::setStale(bool isStale)
{
    m_margin->setStale(isStale);
    m_remark->setText(isStale && !m_costs.empty() ? tr("These figures are from before the edit.") : QString());
}

void SourceEditor::goTo(int64_t line)
{
    QTextCursor cursor(document()->findBlockByNumber(static_cast<int>(std::min<int64_t>(line, blockCount() - 1))));
    setTextCursor(cursor);
    centerCursor();
}

std::vector<QTextBlock> SourceEditor::visibleBlocks() const
{
    std::vector<QTextBlock> blocks;
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        if (blockBoundingGeometry(block).translated(contentOffset()).top() > viewport()->height())
            break;
        blocks.push_back(block);
    }
    return blocks;
}

std::vector<CostMargin::Row> SourceEditor::visibleRows() const
{
    std::vector<CostMargin::Row> rows;
    for (const QTextBlock& block : visibleBlocks()) {
        const Note* note = noteOn(m_costs, block);
        rows.push_back({qRound(blockBoundingGeometry(block).translated(contentOffset()).top()),
                        m_firstNumber + block.blockNumber(), note ? &note->cost : nullptr,
                        noteOn(m_errors, block) != nullptr, block == textCursor().block()});
    }
    return rows;
}

void SourceEditor::placeMargin()
{
    std::vector<const LineCost*> costs;
    costs.reserve(m_costs.size());
    for (const Anchored& each : m_costs)
        costs.push_back(&each.note.cost);
    m_margin->fitTo(costs, m_firstNumber + blockCount());
    const int left = m_margin->wantedWidth();
    setViewportMargins(left, m_margin->titleHeight(), 0, 0);
    m_margin->setGeometry(0, 0, left, viewport()->geometry().bottom() + 1);
    m_remark->setGeometry(left, 0, viewport()->width(), m_margin->titleHeight());
}

void SourceEditor::tintLines()
{
    QList<QTextEdit::ExtraSelection> tints;
    const auto tint = [&](const QTextBlock& block, Tone tone, double opacity) {
        QTextEdit::ExtraSelection& line = tints.emplace_back(QTextEdit::ExtraSelection{QTextCursor(block)});
        line.format.setBackground(blend(palette().color(QPalette::Base), colourOf(tone), opacity));
        line.format.setProperty(QTextFormat::FullWidthSelection, true);
    };
    tint(textCursor().block(), Tone::Accent, 0.09);
    for (const Anchored& error : m_errors) {
        if (error.start.block().text() == error.text)
            tint(error.start.block(), Tone::Bad, 0.15);
    }
    setExtraSelections(tints);
}

/// The new line gets the indent of the old one.
void SourceEditor::breakLine()
{
    const QString start = textCursor().block().text().left(textCursor().positionInBlock());
    const auto code = std::find_if_not(start.begin(), start.end(), [](QChar c) { return c.isSpace(); });
    insertPlainText('\n' + start.left(code - start.begin()));
    ensureCursorVisible();
}

void SourceEditor::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::InsertParagraphSeparator) || event->matches(QKeySequence::InsertLineSeparator))
        breakLine();
    else
        QPlainTextEdit::keyPressEvent(event);
}

void SourceEditor::paintEvent(QPaintEvent* event)
{
    QPlainTextEdit::paintEvent(event);
    QPainter painter(viewport());
    painter.setFont(QApplication::font());
    painter.setPen(colourOf(Tone::Bad));
    for (const QTextBlock& block : visibleBlocks()) {
        const Note* note = noteOn(m_errors, block);
        if (!note)
            continue;
        QTextCursor end(block);
        end.movePosition(QTextCursor::EndOfBlock);
        QRect room = cursorRect(end).translated(fontMetrics().height(), 0);
        room.setRight(viewport()->width());
        painter.drawText(room, Qt::AlignVCenter,
                         painter.fontMetrics().elidedText(note->error, Qt::ElideRight, room.width()));
    }
}

void SourceEditor::resizeEvent(QResizeEvent* event)
{
    QPlainTextEdit::resizeEvent(event);
    placeMargin();
}

void SourceEditor::changeEvent(QEvent* event)
{
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        tintLines();
}

} // namespace gapline
