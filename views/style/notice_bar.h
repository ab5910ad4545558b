#pragma once

#include <QFrame>

class QLabel;

namespace gapline {

class ExpandingLabel;

/// A library's message with a capital and a full stop, unless it starts with a file's name.
QString asSentence(QString message);

/// A strip for an error or a trace's warnings, which stays until it is closed and blocks nothing.
class NoticeBar : public QFrame {
    Q_OBJECT

public:
    enum class Level : uint8_t { Warning, Error };

    NoticeBar();

    /// An empty text hides it.
    void showText(Level level, const QString& text);

    /// Empty while it is hidden.
    QString text() const;

private:
    bool event(QEvent* event) override;

    Level m_level = Level::Warning;
    QColor m_base;
    QLabel* m_icon;
    ExpandingLabel* m_label;
};

} // namespace gapline
