#pragma once

#include <QPlainTextEdit>
#include <QStringDecoder>

namespace gapline {

/// The desktop's fixed font, as large as this one.
QFont fixedFontLike(const QFont& font);

/// Read-only text in a fixed font: the report, or the latest lines of a program's output.
class TextPane : public QPlainTextEdit {
public:
    TextPane();

    /// Replaces the text, and stays where it was scrolled to.
    void replaceText(const QString& text);

    /// Adds a piece of a byte stream, and follows it unless the reader has scrolled up.
    void appendBytes(const QByteArray& bytes);

private:
    QStringDecoder m_decoder{QStringDecoder::Utf8};
};

} // namespace gapline
