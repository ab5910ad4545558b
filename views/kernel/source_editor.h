#pragma once

#include "views/kernel/cost_margin.h"

#include <QPlainTextEdit>
#include <QTextBlock>
#include <optional>

class QLabel;

namespace gapline {

/// Edits one file of a kernel. A cost or an error follows its line, and goes when that line is changed.
class SourceEditor : public QPlainTextEdit {
public:
    /// Lines count from 0.
    struct Note {
        int64_t line = 0;
        LineCost cost;
        std::vector<size_t> profileLines; ///< Several, where a line has many statements.
        QString error;
    };

    SourceEditor();

    std::string text() const;
    /// The text, if it has changed since the last call. `textChanged` also follows a mere change of colours.
    std::optional<std::string> takeTyping();
    /// It stays where it is scrolled to.
    void replaceText(const std::string& text);
    void setFirstNumber(int64_t number);

    void setCosts(const std::vector<Note>& costs);
    void setErrors(const std::vector<Note>& errors);
    /// The costs were measured on another text.
    void setStale(bool isStale);
    /// Null if the line of the cursor has none.
    const Note* costAtCursor() const { return noteOn(m_costs, textCursor().block()); }
    const Note* errorAtCursor() const { return noteOn(m_errors, textCursor().block()); }

    void goTo(int64_t line);

private:
    struct Anchored {
        QTextCursor start;
        QString text; ///< Of the line, when the note was made.
        Note note;
    };

    static const Note* noteOn(const std::vector<Anchored>& notes, const QTextBlock& block);
    std::vector<Anchored> anchor(const std::vector<Note>& notes) const;
    std::vector<QTextBlock> visibleBlocks() const;
    std::vector<CostMargin::Row> visibleRows() const;
    void placeMargin();
    void tintLines();
    void breakLine();
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

    CostMargin* m_margin;
    QLabel* m_remark;
    std::vector<Anchored> m_costs;
    std::vector<Anchored> m_errors;
    std::string m_takenText;
    int64_t m_firstNumber = 1;
};

} // namespace gapline
