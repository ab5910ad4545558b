#include "views/style/text_pane.h"

#include <QFontDatabase>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>

namespace gapline {
namespace {

constexpr int kMaxLines = 10'000;
constexpr int kMaxLineLength = 2000; // Laying out an endless line would hold up the window.

} // namespace

QFont fixedFontLike(const QFont& font)
{
    QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    fixed.setStyleHint(QFont::TypeWriter);
    fixed.setPointSizeF(font.pointSizeF());
    return fixed;
}

TextPane::TextPane()
{
    setFont(fixedFontLike(font()));
    setReadOnly(true);
    setFrameShape(QFrame::NoFrame);
    setLineWrapMode(NoWrap);
    setMaximumBlockCount(kMaxLines);
}

void TextPane::replaceText(const QString& text)
{
    const int scrolled = verticalScrollBar()->value();
    setPlainText(text);
    verticalScrollBar()->setValue(scrolled);
}

void TextPane::appendBytes(const QByteArray& bytes)
{
    static const QRegularExpression kTerminalCodes("\x1b\\[[0-9;?]*[A-Za-z]");
    QString decoded = m_decoder(bytes);
    QString text;
    int column = document()->lastBlock().length() - 1;
    for (const QChar c : decoded.remove(kTerminalCodes).replace("\r\n", "\n").replace('\r', '\n')) {
        if (c != '\n' && !c.isLowSurrogate() && column >= kMaxLineLength) {
            text += '\n';
            column = 0;
        }
        text += c;
        column = c == '\n' ? 0 : column + 1;
    }

    const bool follows = verticalScrollBar()->value() == verticalScrollBar()->maximum();
    QTextCursor cursor(document());
    cursor.movePosition(QTextCursor::End);
    cursor.insertText(text);
    if (follows)
        verticalScrollBar()->setValue(verticalScrollBar()->maximum());
}

} // namespace gapline
