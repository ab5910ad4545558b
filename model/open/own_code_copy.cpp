#include "model/open/own_code_copy.h"

#include "model/merge/merge.h"
#include "model/store/trace_file.h"

namespace gapline {

OwnCodeCopy copyWithOwnCode(std::shared_ptr<const TraceSource> source, const std::vector<std::string>& names,
                            const Job& job)
{
    if (names.empty())
        return {std::move(source)};
    // Everything that reads the copy then has the same sites: the analysis, SQL, the exports and the plan of a trial.
    OwnCodeCopy copy{TraceSource::temporary(source->name())};
    mergeSources({source}, copy.source->databasePath(), job);
    readingTrace(source->name(), [&] {
        Database database(copy.source->databasePath(), SQLITE_OPEN_READWRITE);
        database.execute("PRAGMA synchronous = OFF; BEGIN");
        std::map<std::string, NameId, std::less<>> ids{{"", NameId::None}};
        forEachRow<NameRow>(database, "", [&](const NameRow& row) { ids.try_emplace(row.text, row.id); });
        const auto nameOf = [&](std::string_view text) {
            if (const auto known = ids.find(text); known != ids.end())
                return known->second;
            database.prepare("INSERT INTO names (text) VALUES (?)").bind(text).step();
            return ids[std::string(text)] = NameId{sqlite3_last_insert_rowid(database.handle())};
        };
        copy.remarks = takeAsOwnCode(database, names, nameOf);
        database.execute("COMMIT");
    });
    return copy;
}

OwnCodeCopy requireOwnCode(std::shared_ptr<const TraceSource> source, const std::vector<std::string>& names,
                           const Job& job)
{
    OwnCodeCopy copy = copyWithOwnCode(std::move(source), names, job);
    if (!copy.remarks.unmatched.empty())
        throw Error("{}", copy.remarks.unmatched.begin()->second);
    return copy;
}

} // namespace gapline
