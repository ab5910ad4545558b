#include "model/store/notes.h"

#include "model/base/text.h"
#include "model/store/trace_file.h"

#include <filesystem>
#include <unistd.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

template <class Change>
std::vector<Note> changeNotes(const TraceSource& source, Change change)
{
    if (const std::string reason = whyReadOnly(source); !reason.empty())
        throw Error("{}", reason);
    try {
        Database database = openTraceToAnnotate(source.databasePath());
        change(database);
        database.execute("COMMIT");
        return readNotes(database);
    } catch (const SqliteError& error) {
        throw Error("cannot save the note in {}: {}", source.name(), error.what());
    }
}

} // namespace

std::string whyReadOnly(const TraceSource& source)
{
    if (source.isTemporary())
        return "This is another tool's file, several traces, an unfinished one, or one opened with --own-code. To keep "
               "notes, save it as a Gapline trace first.";
    std::error_code ignored;
    const fs::path path = fs::absolute(source.databasePath());
    // The journal of a change is made beside the file. And root may write anything, but should not.
    const bool isWritable =
        access(path.c_str(), W_OK) == 0 && access(path.parent_path().c_str(), W_OK) == 0 &&
        (fs::status(path, ignored).permissions() &
         (fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write)) != fs::perms::none;
    return isWritable ? "" : "This trace or its folder is read-only. To keep notes, save a copy of it first.";
}

std::vector<Note> readNotes(const Database& database)
{
    std::vector<Note> notes;
    for (Statement row = database.prepare(
             "SELECT id, start_ns, end_ns, substr(text, 1, 2000) FROM notes ORDER BY start_ns LIMIT 10000");
         row.step();)
        notes.push_back({row.integer(0),
                         TimeRange{row.integer(1), row.integer(2)}.within({-(int64_t{1} << 61), int64_t{1} << 61}),
                         printable(row.text(3))});
    std::erase_if(notes, [](const Note& note) { return note.range.startNs > int64_t{1} << 61; });
    return notes;
}

std::vector<Note> saveNote(const TraceSource& source, const Note& note)
{
    return changeNotes(source, [&](Database& database) {
        database.prepare("INSERT OR REPLACE INTO notes VALUES (nullif(?, 0), ?, ?, ?)")
            .bind(note.id, note.range.startNs, note.range.endNs, note.text)
            .step();
    });
}

std::vector<Note> removeNote(const TraceSource& source, int64_t id)
{
    return changeNotes(source,
                       [&](Database& database) { database.prepare("DELETE FROM notes WHERE id = ?").bind(id).step(); });
}

} // namespace gapline
