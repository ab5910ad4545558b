#include "views/panels/code_excerpt.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/kernel/kernel_source.h"
#include "views/style/look.h"

#include <QTextBlock>

namespace gapline {
namespace {

constexpr int64_t kLinesAround = 400;
constexpr size_t kMaxLineBytes = 400;

} // namespace

CodeExcerpt excerptOf(std::string_view text, int64_t line)
{
    const int64_t first = std::max<int64_t>(1, line - kLinesAround);
    std::string excerpt;
    for (int64_t number = 1; !text.empty() && number < first + 2 * kLinesAround; ++number, text = after(text, "\n")) {
        if (number >= first)
            excerpt += fmt::format("{:>4}  {}\n", number, before(before(text, "\n"), "\r").substr(0, kMaxLineBytes));
    }
    return {toQString(printableLines(excerpt)) + (text.empty() ? "" : "      …"), static_cast<int>(line - first)};
}

CodeExcerpt excerptOfKernel(const std::string& source, const std::string& name)
{
    const KernelSource whole{{{.text = source}}};
    const std::optional<PartLine> place = name.empty() ? std::nullopt : whole.findKernel(name);
    return excerptOf(source, place ? place->line + 1 : 0);
}

void showExcerpt(TextPane* pane, const CodeExcerpt& excerpt)
{
    pane->setPlainText(excerpt.first);
    const QTextBlock block = pane->document()->findBlockByNumber(excerpt.second);
    QTextEdit::ExtraSelection line{QTextCursor(block)};
    line.format.setBackground(blend(pane->palette().color(QPalette::Base), colourOf(Look::Build), 0.3));
    line.format.setProperty(QTextFormat::FullWidthSelection, true);
    pane->setExtraSelections(block.isValid() ? QList{line} : QList<QTextEdit::ExtraSelection>());
    if (block.isValid())
        pane->setTextCursor(line.cursor);
    pane->centerCursor();
}

} // namespace gapline
