#include "model/store/details.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/function_names.h"
#include "model/store/trace_file.h"

namespace gapline {
namespace {

void readCall(const Database& database, CallId call, StoredDetails& details)
{
    Statement frames = database.prepare(R"(
        SELECT m.text, f."offset", n.text, p.text, f.line, f.id = s.site_id, f.kind FROM calls c
        JOIN stacks s ON s.id = c.stack_id JOIN stack_frames sf ON sf.stack_id = s.id JOIN frames f ON f.id = sf.frame_id
        LEFT JOIN names m ON m.id = f.module_id LEFT JOIN names n ON n.id = f.function_id
        LEFT JOIN names p ON p.id = f.file_id WHERE c.id = ? ORDER BY sf.depth LIMIT 1000)");
    for (frames.bind(call); frames.step();) {
        details.stack.push_back({printable(frames.text(0)), frames.integer(1), printable(frames.text(2)),
                                 printable(frames.text(3)), frames.integer(4), frames.integer(5) != 0,
                                 frames.integer(6) == 1 ? FrameKind::Python : FrameKind::Native});
    }
    if (Statement row = database.prepare("SELECT text FROM call_arguments WHERE call_id = ?"); row.bind(call).step())
        details.arguments = printable(row.text(0));
}

void readCommand(const Database& database, CommandId command, StoredDetails& details)
{
    Statement row = database.prepare(
        R"(SELECT queued, submit, start, "end", error, clock_id IS NOT NULL OR valid = 0 FROM commands WHERE id = ?)");
    if (!row.bind(command).step())
        return;
    for (int i = 0; i < 4 && row.integer(5); ++i)
        details.raw[static_cast<size_t>(i)] = row.optional(i);
    if (!row.isNull(4))
        details.commandError = static_cast<int32_t>(row.integer(4));
}

/// Climbs from the kernel, or from what the call acts on or makes, to a program and its last build until then.
void readProgram(const Database& database, CallId call, CommandId command, StoredDetails& details)
{
    Statement row = database.prepare(R"(
        WITH RECURSIVE up(id, depth) AS (
            SELECT coalesce((SELECT source_id FROM commands WHERE id = ?2), (SELECT program_id FROM builds WHERE call_id = ?1),
                            (SELECT object_id FROM calls WHERE id = ?1)), 0
            UNION ALL SELECT parent_id, depth + 1 FROM up JOIN objects USING (id) WHERE depth < 16)
        SELECT (SELECT text FROM texts WHERE id = s.text_id), (SELECT text FROM texts WHERE id = b.options_id),
            (SELECT text FROM texts WHERE id = b.log_id)
        FROM up LEFT JOIN sources s ON s.program_id = up.id LEFT JOIN builds b ON b.program_id = up.id AND b.call_id <= ?1
        WHERE s.program_id IS NOT NULL OR b.call_id IS NOT NULL ORDER BY depth, b.call_id DESC LIMIT 1)");
    if (!row.bind(call, command).step())
        return;
    details.kernelSource = printableLines(row.text(0));
    details.buildOptions = printable(row.text(1));
    details.buildLog = printableLines(row.text(2));
}

} // namespace

std::string Frame::place() const
{
    return file.empty() ? fmt::format("{}+{:#x}", module, offset) : fmt::format("{}:{}", file, line);
}

std::string Frame::key() const
{
    return file.empty() && !buildId.empty() ? fmt::format("{}+{:#x}", buildId, offset) : place();
}

std::string Frame::shortPlace() const
{
    return baseName(place());
}

std::string Frame::shortFunction() const
{
    // Python's own names, such as <module>, are no templates.
    return kind == FrameKind::Python ? function : shortFunctionName(function);
}

StoredDetails readDetails(const std::string& path, CallId call, CommandId command)
{
    return readingTrace(path, [&] {
        const Database database = openTrace(path);
        StoredDetails details;
        readCall(database, call, details);
        readCommand(database, command, details);
        readProgram(database, call, command, details);
        return details;
    });
}

} // namespace gapline
