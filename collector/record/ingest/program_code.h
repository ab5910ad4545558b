#pragma once

#include "collector/wire/records.h"

#include <string>
#include <unordered_map>

namespace gapline {

/// Follows one process's programs from their code through builds and links, to tell whether their kernels may print.
/// It holds a source only in memory, and until its program is released.
class ProgramCode {
public:
    /// What the tracer sent with a build, a compilation or a link. wire::TextKind says what each text holds.
    struct Build {
        std::string options;
        std::string_view folder;
        std::string_view inputs;
        int64_t endNs = 0;
    };

    void add(const wire::ObjectRecord& program, std::string source);
    void noteBuild(wire::ObjectId program, const Build& build);
    void free(wire::ObjectId program) { m_programs.erase(program); }

    /// In doubt, the answer is yes.
    bool mayPrint(wire::ObjectId program) const;

private:
    struct Program {
        std::string source;
        bool mayPrint = true;
    };

    std::unordered_map<wire::ObjectId, Program> m_programs;
};

} // namespace gapline
