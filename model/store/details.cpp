#include "model/store/details.h"

#include "model/base/text.h"
#include "model/store/trace_file.h"

namespace gapline {
namespace {

std::string baseName(const std::string& path)
{
    return path.substr(path.rfind('/') + 1);
}

void readCall(const Database& database, CallId call, StoredDetails& details)
{
    Statement frames = database.prepare(R"(
        SELECT m.text, f."offset", n.text, p.text, f.line, f.id = s.site_id FROM calls c
        JOIN stacks s ON s.id = c.stack_id JOIN stack_frames sf ON sf.stack_id = s.id JOIN frames f ON f.id = sf.frame_id
        LEFT JOIN names m ON m.id = f.module_id LEFT JOIN names n ON n.id = f.function_id
        LEFT JOIN names p ON p.id = f.file_id WHERE c.id = ? ORDER BY sf.depth LIMIT 1000)");
    for (frames.bind(call); frames.step();) {
        details.stack.push_back({printable(frames.text(0)), frames.integer(1), printable(frames.text(2)),
                                 printable(frames.text(3)), frames.integer(4), frames.integer(5) != 0});
    }
    if (Statement waits = database.prepare("SELECT count(*) FROM waits WHERE call_id = ?"); waits.bind(call).step())
        details.waitCount = waits.integer(0);
    Statement build = database.prepare(R"(
        SELECT o.text, l.text FROM builds b LEFT JOIN texts o ON o.id = b.options_id
        LEFT JOIN texts l ON l.id = b.log_id WHERE b.call_id = ?)");
    if (build.bind(call).step()) {
        details.buildOptions = printable(build.text(0));
        details.buildLog = validUtf8(build.text(1));
    }
}

void readCommand(const Database& database, CommandId command, StoredDetails& details)
{
    Statement row = database.prepare(R"(
        SELECT c.queued, c.submit, c.start, c."end", c.error,
            g.size_x, g.size_y, g.size_z, g.group_x, g.group_y, g.group_z
        FROM commands c LEFT JOIN geometries g ON g.id = c.geometry_id
        WHERE c.id = ?)");
    if (!row.bind(command).step())
        return;
    for (int i = 0; i < 4; ++i)
        details.raw[static_cast<size_t>(i)] = row.optional(i);
    if (!row.isNull(4))
        details.commandError = static_cast<int32_t>(row.integer(4));
    for (int column = 5; column < 11; ++column) {
        if (!row.isNull(column))
            (column < 8 ? details.size : details.groupSize).push_back(row.integer(column));
    }
}

} // namespace

std::string Frame::shortPlace() const
{
    return file.empty() ? fmt::format("{}+{:#x}", baseName(module), offset)
                        : fmt::format("{}:{}", baseName(file), line);
}

std::string Frame::shortFunction() const
{
    constexpr std::string_view kAnonymous = "(anonymous namespace)::";
    std::string name;
    int depth = 0;
    for (size_t i = 0; i < function.size(); ++i) {
        if (function.compare(i, kAnonymous.size(), kAnonymous) == 0)
            i += kAnonymous.size() - 1;
        else if (function[i] == '(' || function[i] == '<')
            ++depth;
        else if (function[i] == ')' || function[i] == '>')
            --depth;
        else if (depth == 0)
            name += function[i];
    }
    // Brackets that do not pair up are an operator's name.
    return depth != 0 ? function : name.substr(0, name.find(" const"));
}

StoredDetails readDetails(const std::string& path, CallId call, CommandId command)
{
    return readingTrace(path, [&] {
        const Database database = openTrace(path);
        StoredDetails details;
        readCall(database, call, details);
        readCommand(database, command, details);
        return details;
    });
}

} // namespace gapline
