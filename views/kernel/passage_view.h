#pragma once

#include "model/report/lines_text.h"
#include "views/style/look.h"

#include <QTextBrowser>

namespace gapline {

/// Paragraphs, code and a coloured diff, none of which is taken for markup.
class PassageView : public QTextBrowser {
public:
    struct Block {
        enum class Style : uint8_t { Text, Lead, Code, Diff };

        std::string text;
        Style style = Style::Text;
        std::optional<Tone> tone;

        bool operator==(const Block&) const = default;
    };

    explicit PassageView(const char* objectName);

    static void append(std::vector<Block>& blocks, const std::vector<Passage>& passages);
    /// It stays where it is scrolled to if they are the same as before.
    void setBlocks(std::vector<Block> blocks);

private:
    void changeEvent(QEvent* event) override;
    void layOut();
    void addDiff(QTextCursor& cursor, std::string_view diff) const;

    std::vector<Block> m_blocks;
};

} // namespace gapline
