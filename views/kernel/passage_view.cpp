#include "views/kernel/passage_view.h"

#include "model/base/strings.h"
#include "views/style/text_pane.h"

#include <QEvent>
#include <QTextBlock>

namespace gapline {
namespace {

constexpr int kParagraphGap = 5;
constexpr int kMostDiffRows = 1000;
constexpr size_t kMostDiffRowBytes = 2000;

void addTextBlock(QTextCursor& cursor, const QTextBlockFormat& block, const QTextCharFormat& format,
                  const QString& text)
{
    if (cursor.atStart())
        cursor.setBlockFormat(block);
    else
        cursor.insertBlock(block, format);
    cursor.insertText(text, format);
}

} // namespace

PassageView::PassageView(const char* objectName)
{
    setObjectName(objectName);
    setFrameShape(QFrame::NoFrame);
    setMinimumSize(1, 1);
    document()->setDocumentMargin(8);
    document()->setUndoRedoEnabled(false);
}

void PassageView::append(std::vector<Block>& blocks, const std::vector<Passage>& passages)
{
    constexpr std::array kStyles{Block::Style::Text, Block::Style::Lead, Block::Style::Code};
    for (const Passage& passage : passages)
        blocks.push_back({passage.text, kStyles.at(passage.style)});
}

void PassageView::setBlocks(std::vector<Block> blocks)
{
    if (blocks == m_blocks)
        return;
    m_blocks = std::move(blocks);
    layOut();
}

void PassageView::changeEvent(QEvent* event)
{
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        layOut();
}

void PassageView::layOut()
{
    clear();
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    for (const auto& [text, style, tone] : m_blocks) {
        if (style == Block::Style::Diff) {
            addDiff(cursor, text);
            continue;
        }
        QTextBlockFormat block;
        block.setBottomMargin(kParagraphGap);
        QTextCharFormat format;
        if (style == Block::Style::Code) {
            format.setFont(fixedFontLike(font()));
            block.setBackground(palette().alternateBase());
        }
        format.setFontWeight(style == Block::Style::Lead ? QFont::Bold : QFont::Normal);
        if (tone)
            format.setForeground(colourOf(*tone));
        addTextBlock(cursor, block, format, toQString(text).trimmed().replace('\n', QChar::LineSeparator));
    }
    cursor.endEditBlock();
    moveCursor(QTextCursor::Start);
}

/// Each row has its number in the file before the change. A hunk's own counts tell its rows from the next file's head.
void PassageView::addDiff(QTextCursor& cursor, std::string_view diff) const
{
    QTextCharFormat code;
    code.setFont(fixedFontLike(font()));
    QTextCharFormat muted = code;
    muted.setForeground(colourOf(Tone::Muted));
    QTextCharFormat heading;
    heading.setFontWeight(QFont::Bold);
    const int indent = QFontMetrics(code.font()).horizontalAdvance("0000 + ");
    const QColor base = palette().color(QPalette::Base);

    int64_t number = 0;
    int64_t oldRowsLeft = 0;
    bool isFirstHunk = true;
    for (int rows = 0; !diff.empty() && rows < kMostDiffRows; ++rows, diff = after(diff, "\n")) {
        std::string_view line = before(diff, "\n");
        dropSuffix(line, "\r");
        QTextBlockFormat block;
        if (oldRowsLeft == 0 && line.starts_with("--- a/")) {
            block.setTopMargin(kParagraphGap);
            block.setBottomMargin(2);
            const QString path = toQString(shownCode(before(line.substr(6), "\t")));
            addTextBlock(cursor, block, heading, path.section('/', -1));
            diff = after(diff, "\n");
            isFirstHunk = true;
        } else if (line.starts_with("@@ -")) {
            const std::string_view range = between(line, "-", " ");
            number = parseInteger(before(range, ",")).value_or(0);
            oldRowsLeft = parseInteger(after(range, ",")).value_or(1);
            if (!std::exchange(isFirstHunk, false))
                addTextBlock(cursor, block, muted, "   ⋮");
        } else if (!line.empty() && !line.starts_with('\\')) {
            const char mark = line[0];
            block.setLeftMargin(indent);
            block.setTextIndent(-indent);
            if (mark != ' ')
                block.setBackground(blend(base, colourOf(mark == '+' ? Tone::Good : Tone::Bad), 0.15));
            const QString shownNumber = mark == '+' ? QString() : QString::number(number++);
            oldRowsLeft -= mark == '+' ? 0 : 1;
            addTextBlock(cursor, block, muted, QString("%1 %2 ").arg(shownNumber, 4).arg(mark));
            cursor.insertText(toQString(shownCode(line.substr(1, kMostDiffRowBytes))), code);
        }
    }
    if (!diff.empty())
        addTextBlock(cursor, {}, muted, tr("The saved patch has the rest."));
}

} // namespace gapline
