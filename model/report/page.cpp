#include "model/report/page.h"

#include "model/base/display_width.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <sstream>

namespace gapline {
namespace {

constexpr size_t kColumns = 80;
constexpr size_t kMostHtmlRows = 30;

/// A figure stays with the word after it, which is its unit.
std::vector<std::string> wordsOf(const std::string& text)
{
    std::vector<std::string> words;
    std::istringstream stream(text);
    for (std::string word; stream >> word;) {
        const bool followsFigure = !words.empty() && std::isdigit(static_cast<unsigned char>(words.back().back()));
        if (followsFigure)
            words.back() += ' ' + word;
        else
            words.push_back(word);
    }
    return words;
}

std::string escaped(std::string_view text)
{
    std::string result;
    for (const char c : text) {
        if (std::string_view("\\`*_[]<>|#&~@$").find(c) != std::string_view::npos)
            result += '\\';
        result += c;
    }
    return result;
}

} // namespace

std::string escapeHtml(std::string_view text)
{
    constexpr size_t kMostBytes = 4000;
    std::string result;
    for (const char c : printableLines(text.substr(0, kMostBytes))) {
        if (std::string_view("&<>\"'").find(c) != std::string_view::npos)
            result += fmt::format("&#{};", static_cast<int>(c));
        else
            result += c;
    }
    return text.size() > kMostBytes ? result + "…" : result;
}

void Page::htmlParagraph(const std::string& text, std::string_view lead)
{
    if (dropSuffix(lead, ":"))
        m_text += fmt::format("<p class=fact><b>{}</b><span>{}</span></p>\n", escapeHtml(lead), escapeHtml(text));
    else if (lead != "-")
        m_text += fmt::format("<p>{}</p>\n", escapeHtml(text));
    else if (++m_itemCount <= kMostHtmlRows + 1)
        m_text += fmt::format("<p class=item>{}</p>\n", m_itemCount <= kMostHtmlRows ? escapeHtml(text) : "and more");
}

void Page::htmlTable(const std::vector<Row>& rows)
{
    const auto addRow = [&](const Row& row, const char* tag) {
        m_text += "<tr>";
        for (const std::string& cell : row)
            m_text += fmt::format("<{}>{}", tag, escapeHtml(cell));
        m_text += "</tr>\n";
    };
    m_text += "<div class=scroll><table>";
    for (size_t i = 0; i < rows.size(); ++i) {
        // The last row can be a sum or a rest.
        if (i <= kMostHtmlRows || i + 1 == rows.size())
            addRow(rows[i], i == 0 ? "th" : "td");
        else if (i == kMostHtmlRows + 1)
            addRow({fmt::format("{} more", rows.size() - 1 - i)}, "td");
    }
    m_text += "</table></div>\n";
}

void Page::space()
{
    m_itemCount = 0;
    if (!m_text.empty() && !m_text.ends_with("\n\n"))
        m_text += '\n';
}

void Page::heading(const std::string& text)
{
    space();
    if (m_markup == Markup::Markdown)
        m_text += "### " + escaped(text) + "\n\n";
    else if (m_markup == Markup::Html)
        m_text += "<h3>" + escapeHtml(text) + "</h3>\n";
    else
        paragraph(text);
}

void Page::paragraph(const std::string& text, const std::string& lead)
{
    if (m_markup == Markup::Html)
        return htmlParagraph(text, trimmed(lead));
    if (m_markup == Markup::Markdown) {
        m_text += escaped(lead.substr(std::min(lead.find_first_not_of(' '), lead.size())) + text) + "\n\n";
        return;
    }
    std::string line = lead;
    bool isFresh = true;
    for (const std::string& word : wordsOf(text)) {
        if (!isFresh && displayWidth(line) + 1 + displayWidth(word) > kColumns) {
            m_text += line + '\n';
            line = std::string(displayWidth(lead), ' ');
            isFresh = true;
        }
        line += (std::exchange(isFresh, false) ? "" : " ") + word;
    }
    m_text += line + '\n';
}

void Page::verbatim(const std::string& line)
{
    if (m_markup == Markup::Html) {
        m_text += "<pre>" + escapeHtml(line) + "</pre>\n";
        return;
    }
    m_text += (m_markup == Markup::Markdown ? "    " : "") + line + '\n';
}

void Page::table(const std::vector<Row>& rows)
{
    if (m_markup == Markup::Html)
        return htmlTable(rows);
    if (m_markup == Markup::Markdown) {
        space();
        for (const Row& row : rows) {
            for (const std::string& cell : row)
                m_text += "| " + escaped(cell) + ' ';
            m_text += "|\n";
            for (size_t i = 0; &row == rows.data() && i < row.size(); ++i)
                m_text += i == 0 ? "|---" : i + 1 < row.size() ? "|--:" : "|--:|\n";
        }
        return space();
    }
    constexpr size_t kFigureColumns = 10;
    for (const Row& row : rows) {
        std::string figures;
        for (size_t i = 1; i < row.size(); ++i)
            figures += std::string(kFigureColumns - std::min(displayWidth(row[i]), kFigureColumns - 1), ' ') + row[i];
        const std::string name = (&row == rows.data() ? "" : "  ") + row[0];
        const size_t room = kColumns - std::min(displayWidth(figures), kColumns);
        const bool fits = displayWidth(name) <= room;
        m_text.append(name)
            .append(fits ? "" : "\n")
            .append(room - (fits ? displayWidth(name) : 0), ' ')
            .append(figures);
        m_text.erase(m_text.find_last_not_of(' ') + 1);
        m_text += '\n';
    }
}

void Page::columns(const std::vector<Row>& rows)
{
    if (m_markup != Markup::Terminal)
        return table(rows);
    std::vector<size_t> widths(rows[0].size());
    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], displayWidth(row[i]) + 2);
    }
    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i)
            m_text.append(row[i]).append(i + 1 < row.size() ? widths[i] - displayWidth(row[i]) : 0, ' ');
        m_text += '\n';
    }
}

} // namespace gapline
