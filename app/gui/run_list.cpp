#include "app/gui/run_list.h"

#include "model/base/text.h"
#include "model/format/schema.h"
#include "views/style/look.h"

#include <QFileInfo>

namespace gapline {
namespace {

QFileInfo fileOfRun(const RunEntry& entry)
{
    return QFileInfo(QFile::decodeName(entry.source->name().c_str()));
}

} // namespace

RunEntry::RunEntry(const Trace& trace)
    : name(toQString(printable(baseName(trace.source->name())))), source(trace.source),
      lengthNs(trace.endNs - trace.startNs), commandLine(trace.commandLine), folder(trace.folder),
      exitStatus(trace.exitStatus), code(codeOf(trace))
{
    if (const QString ending = kTraceExtension; name.endsWith(ending) && name != ending)
        name.chop(ending.size());
    began = code.startUnixNs ? QDateTime::fromMSecsSinceEpoch(*code.startUnixNs / 1'000'000)
                             : fileOfRun(*this).lastModified();
}

void RunList::show(RunEntry entry)
{
    const auto known = std::ranges::find_if(m_entries, [&](const RunEntry& other) {
        return fileOfRun(other).absoluteFilePath() == fileOfRun(entry).absoluteFilePath();
    });
    m_shown = known - m_entries.begin();
    if (known == m_entries.end())
        m_entries.push_back(std::move(entry));
    else if (known->code.startUnixNs == entry.code.startUnixNs)
        known->source = entry.source;
    else
        *known = std::move(entry);
    emit changed();
}

void RunList::showNone()
{
    m_shown.reset();
    emit changed();
}

void RunList::moveShown(std::shared_ptr<const TraceSource> source)
{
    if (m_shown)
        m_entries[*m_shown].source = std::move(source);
    emit changed();
}

void RunList::rename(size_t index, const QString& name)
{
    if (!name.trimmed().isEmpty())
        m_entries[index].name = toQString(printable(name.trimmed().toStdString()));
    emit changed();
}

void RunList::pin(size_t index)
{
    m_baseline = index;
    emit changed();
}

std::shared_ptr<const KeptFolder> RunList::latestKeptFolder() const
{
    const auto found =
        std::find_if(m_entries.rbegin(), m_entries.rend(), [](const RunEntry& entry) { return entry.kept != nullptr; });
    return found != m_entries.rend() ? found->kept : nullptr;
}

} // namespace gapline
