#pragma once

#include "model/report/report.h"

namespace gapline {

/// Text that stays text, between tags and in a quoted attribute. A very long one is cut.
std::string escapeHtml(std::string_view text);

/// Lays out plain text for a terminal, as Markdown or as HTML. Nothing that it is given is taken as markup.
class Page {
public:
    using Row = std::vector<std::string>;

    explicit Page(Markup markup) : m_markup(markup) {}

    void heading(const std::string& text);
    /// `lead` stands before the first line, and the others are indented as far.
    void paragraph(const std::string& text, const std::string& lead = {});
    /// The first row is the head. The first column has names, which are never cut, and the others have figures.
    void table(const std::vector<Row>& rows);
    /// A table of words, with each column as wide as it needs.
    void columns(const std::vector<Row>& rows);
    /// Keeps its spaces, and is not wrapped.
    void verbatim(const std::string& line);
    void space();

    const std::string& text() const { return m_text; }

private:
    void htmlParagraph(const std::string& text, std::string_view lead);
    void htmlTable(const std::vector<Row>& rows);

    Markup m_markup;
    size_t m_itemCount = 0; ///< In the present list.
    std::string m_text;
};

} // namespace gapline
