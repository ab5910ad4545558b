#include "collector/record/ingest/program_code.h"

#include "collector/driver/source_printing.h"
#include "collector/wire/clock.h"
#include "model/base/strings.h"

#include <cstring>
#include <vector>

namespace gapline {
namespace {

/// A header of a compilation, or a part of a link.
struct InputProgram {
    wire::ObjectId program{};
    std::string name;
};

std::vector<InputProgram> inputProgramsIn(std::string_view text)
{
    constexpr std::string_view kEndOfName("\0", 1);
    std::vector<InputProgram> inputs;
    while (text.size() > sizeof(wire::ObjectId)) {
        InputProgram& input = inputs.emplace_back();
        memcpy(&input.program, text.data(), sizeof input.program);
        text.remove_prefix(sizeof input.program);
        input.name = before(text, kEndOfName);
        text = after(text, kEndOfName);
    }
    return inputs;
}

} // namespace

void ProgramCode::add(const wire::ObjectRecord& program, std::string source)
{
    m_programs[program.id] = {std::move(source), !(program.flags & wire::ObjectRecord::kPrintsNothing)};
}

void ProgramCode::noteBuild(wire::ObjectId program, const Build& build)
{
    const auto found = m_programs.find(program);
    if (found == m_programs.end())
        return;
    Program& built = found->second;
    const std::vector<InputProgram> inputs = inputProgramsIn(build.inputs);
    if (built.source.empty()) {
        const bool isLink = !inputs.empty() && inputs[0].name.empty();
        if (isLink)
            built.mayPrint = std::ranges::any_of(inputs, [&](const InputProgram& i) { return mayPrint(i.program); });
        return;
    }
    Compilation compilation{built.source, build.options, std::string(build.folder)};
    // The program has run on since, and may have rewritten a header for its next build.
    compilation.unixNs = wire::readClockNs(CLOCK_REALTIME) - (wire::nowNs() - build.endNs);
    for (const InputProgram& input : inputs) {
        if (const auto header = m_programs.find(input.program); header != m_programs.end())
            compilation.headers.try_emplace(input.name, header->second.source);
    }
    built.mayPrint = sourceMayPrint(compilation);
}

bool ProgramCode::mayPrint(wire::ObjectId program) const
{
    const auto found = m_programs.find(program);
    return found == m_programs.end() || found->second.mayPrint;
}

} // namespace gapline
