#include "model/store/tuned_kernels.h"

#include "model/store/insert_row.h"
#include "model/store/notes.h"
#include "model/store/trace_file.h"

#include <map>

namespace gapline {

std::vector<TunedKernel> readTunedKernels(const TraceSource& source)
{
    const Database database = openTrace(source.databasePath());
    return readingTrace(source.name(), [&] {
        std::map<std::string, std::vector<TunedLineRow>> linesOf;
        forEachRow<TunedLineRow>(database, "", [&](const TunedLineRow& row) { linesOf[row.kernel].push_back(row); });
        std::vector<TunedKernel> kernels;
        forEachRow<TunedKernelRow>(database, "", [&](const TunedKernelRow& row) {
            kernels.push_back({row, std::exchange(linesOf[row.kernel], {})});
        });
        return kernels;
    });
}

void saveTunedKernel(const TraceSource& source, const TunedKernel& tuned)
{
    try {
        Database database = openTraceToAnnotate(source.databasePath());
        for (const std::string_view table : {TunedKernelRow::kTable, TunedLineRow::kTable}) {
            Statement removal = database.prepare(fmt::format("DELETE FROM {} WHERE kernel = ?", table));
            removal.bind(tuned.kernel.kernel);
            removal.step();
        }
        insertRow(database, tuned.kernel);
        for (const TunedLineRow& line : tuned.lines)
            insertRow(database, line);
        database.execute("COMMIT");
    } catch (const SqliteError& error) {
        throw Error("cannot save the tuning in {}: {}", source.name(), error.what());
    }
}

} // namespace gapline
