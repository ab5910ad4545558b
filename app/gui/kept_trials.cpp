#include "app/gui/kept_trials.h"

#include "app/gui/launch_dialog.h"
#include "model/merge/merge.h"
#include "views/style/look.h"

#include <QDir>

namespace gapline {

QString copyPathFor(const TraceSource& trace)
{
    if (canKeepTrials(trace))
        return {};
    const QString path = toQString(trace.name());
    const QFileInfo folder(QFileInfo(path).absolutePath());
    const QString place = folder.isWritable() ? folder.filePath() : QDir::homePath();
    return toQString(nextTracePath(place.toStdString(), stemOfTrace(path).toStdString() + "-tried"));
}

std::string keepTrials(const std::shared_ptr<const TraceSource>& trace, const std::string& copyPath,
                       const std::function<void(FixTrials&)>& change, const Job& job)
{
    FixTrials all = readTrials(*trace).value_or(FixTrials());
    change(all);
    if (copyPath.empty()) {
        saveTrials(*trace, all);
        return trace->name();
    }
    OutputFile copy(copyPath, false);
    mergeSources({trace}, copy.workingPath(), job);
    saveTrials(TraceSource(copy.workingPath()), all);
    copy.keep();
    return copyPath;
}

} // namespace gapline
