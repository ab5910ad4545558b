#pragma once

#include "model/report/page.h"

#include <fmt/format.h>

namespace gapline {

/// A piece of an HTML file. Markup can only come from a literal or from another piece. Every other string is escaped,
/// so nothing in a trace can become markup.
class Html {
public:
    Html() = default;
    /// Of a page in `Markup::Html`.
    explicit Html(const Page& page) : m_text(page.text()) {}

    /// Each field takes a string, a number or another piece. A field in an attribute must be inside double quotes.
    template <size_t Length, class... Values>
    Html& add(const char (&markup)[Length], const Values&... values)
    {
        m_text += fmt::format(fmt::runtime(markup), fieldOf(values)...);
        return *this;
    }

    bool isEmpty() const { return m_text.empty(); }
    const std::string& text() const { return m_text; }

private:
    static const std::string& fieldOf(const Html& piece) { return piece.m_text; }
    static std::string fieldOf(std::string_view text) { return escapeHtml(text); }
    template <class Number>
    requires std::is_arithmetic_v<Number>
    static Number fieldOf(Number number) { return number; }

    std::string m_text;
};

} // namespace gapline
