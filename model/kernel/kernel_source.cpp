#include "model/kernel/kernel_source.h"

#include "model/base/strings.h"
#include "model/base/text.h"

#include <deque>
#include <map>
#include <utility>

namespace gapline {
namespace {

int64_t countBreaks(std::string_view text)
{
    return std::ranges::count(text, '\n');
}

bool definesKernel(std::string_view line, std::string_view lineBefore, const std::string& name)
{
    const size_t at = line.find(name);
    if (at == std::string_view::npos)
        return false;
    const std::string_view start = trimmed(line.substr(0, at));
    const std::string_view rest = trimmed(line.substr(at + name.size()));
    const bool followsType = (start.empty() ? trimmed(lineBefore) : start).ends_with("void");
    return followsType && (rest.empty() || rest.starts_with('('));
}

/// A place that a compiler names, and the text after it.
struct LogPlace {
    std::string_view file;
    int64_t line = 0;
    std::string_view rest;
};

std::optional<LogPlace> firstPlaceIn(std::string_view text)
{
    for (size_t at = text.find(':'); at != std::string_view::npos; at = text.find(':', at + 1)) {
        const std::string_view tail = text.substr(at + 1);
        const std::optional<int64_t> line = parseInteger(before(tail, ":"));
        const std::string_view column = after(tail, ":");
        if (line && !column.empty() && isDigit(column[0]))
            return LogPlace{text.substr(0, at), *line, after(column, ": ")};
    }
    return std::nullopt;
}

std::optional<PartLine> placeInSource(const LogPlace& place, const KernelSource& source)
{
    for (const SourcePart& part : source.parts) {
        if (part.isHeader && place.file.ends_with('/' + baseName(part.path)))
            return source.find(part.path, place.line);
    }
    // Such a directive gives the lines other numbers, and a header that is not here is the compiler's own.
    if (contains(source.driversText(), "#line") || place.file.ends_with(".h"))
        return std::nullopt;
    return source.findInDriversText(place.line);
}

} // namespace

int64_t countLines(std::string_view text)
{
    const bool hasOpenLine = !text.empty() && !text.ends_with('\n');
    return countBreaks(text) + (hasOpenLine ? 1 : 0);
}

std::string KernelSource::driversText() const
{
    std::string text;
    for (const SourcePart& part : parts) {
        if (!part.isHeader)
            text += part.text;
    }
    return text;
}

bool KernelSource::hasSameText(const KernelSource& other) const
{
    return std::ranges::equal(parts, other.parts, {}, &SourcePart::text, &SourcePart::text);
}

void KernelSource::edit(size_t part, const SourcePart& original, const std::string& shown)
{
    // Lines with two secrets can look alike, so equal ones are given back in their order.
    std::map<std::string_view, std::deque<std::string_view>> exactLines;
    std::string_view exact = original.text;
    for (std::string_view rest = original.shown; !rest.empty(); rest = after(rest, "\n"), exact = after(exact, "\n"))
        exactLines[before(rest, "\n")].push_back(before(exact, "\n"));

    const bool hasReturns = contains(original.text, "\r\n");
    std::string text;
    for (std::string_view rest = shown; !rest.empty(); rest = after(rest, "\n")) {
        const std::string_view line = before(rest, "\n");
        const bool hasBreak = line.size() < rest.size();
        if (const auto known = exactLines.find(line); known != exactLines.end()) {
            text += known->second.front();
            if (known->second.size() > 1)
                known->second.pop_front();
        } else {
            text += line;
            text += hasReturns && hasBreak ? "\r" : "";
        }
        text += hasBreak ? "\n" : "";
    }
    // The next part must start on a line of its own.
    if (original.text.ends_with('\n') && !text.ends_with('\n'))
        text += '\n';
    parts[part].text = std::move(text);
    parts[part].shown = shown;
    renumber();
}

void KernelSource::renumber()
{
    int64_t line = 1;
    for (SourcePart& part : parts) {
        if (part.path.empty())
            part.firstLine = line;
        line += countBreaks(part.text);
    }
}

std::optional<PartLine> KernelSource::find(const std::string& file, int64_t number) const
{
    for (size_t i = 0; i < parts.size(); ++i) {
        const int64_t line = number - parts[i].firstLine;
        if (parts[i].path == file && line >= 0 && line < countLines(parts[i].text))
            return PartLine{i, line};
    }
    return std::nullopt;
}

std::optional<PartLine> KernelSource::findInDriversText(int64_t number) const
{
    std::optional<PartLine> place;
    int64_t line = number - 1;
    for (size_t i = 0; i < parts.size() && !parts[i].isHeader && line >= 0; ++i) {
        const int64_t count = countLines(parts[i].text);
        // An error at the end of the text is one line past it.
        place = {i, std::min(line, std::max<int64_t>(count - 1, 0))};
        line -= count;
    }
    return place;
}

std::optional<PartLine> KernelSource::findKernel(const std::string& name) const
{
    for (size_t i = 0; i < parts.size(); ++i) {
        std::string_view lineBefore;
        int64_t number = 0;
        for (std::string_view rest = parts[i].text; !rest.empty(); rest = after(rest, "\n"), ++number) {
            const std::string_view line = before(rest, "\n");
            if (definesKernel(line, std::exchange(lineBefore, line), name))
                return PartLine{i, number};
        }
    }
    return std::nullopt;
}

std::vector<BuildError> errorsInLog(std::string_view log, const KernelSource& source)
{
    std::vector<BuildError> errors;
    for (; !log.empty(); log = after(log, "\n")) {
        const std::string_view line = before(log, "\n");
        const std::optional<LogPlace> place = firstPlaceIn(line);
        if (!place || !contains(line, "error: "))
            continue;
        const std::string_view message = contains(place->rest, "error: ") ? after(place->rest, "error: ") : place->rest;
        errors.push_back({placeInSource(*place, source), printable(trimmed(message))});
    }
    return errors;
}

} // namespace gapline
