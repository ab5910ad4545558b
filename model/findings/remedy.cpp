#include "model/findings/remedy.h"

#include "model/base/strings.h"

namespace gapline {

std::string Remedy::safetyText() const
{
    return kind == ChangeKind::None ? "" : safety.text();
}

std::string Remedy::sentenceAndSafety() const
{
    return kind == ChangeKind::None ? sentenceAndCommand() : Advice{sentence + ' ' + safety.text(), step}.withCommand();
}

std::vector<CodeLine> Remedy::exampleFor(const Site& site) const
{
    const bool isPyOpenCl =
        site.library.starts_with("_cl.") || site.shortPlace.starts_with("_cl.") || contains(site.library, "pyopencl");
    std::string_view rest = isPyOpenCl && !pythonExample.empty() ? pythonExample : example;
    std::vector<CodeLine> lines;
    while (!(rest = after(rest, "\n")).empty())
        lines.push_back({static_cast<CodeLine::Change>(rest[0]), after(before(rest, "\n").substr(1), " ")});
    return lines;
}

} // namespace gapline
