#include "model/import/import.h"

#include "model/base/text.h"
#include "model/import/atp.h"
#include "model/import/clock_alignment.h"
#include "model/import/json_dialect.h"

#include <filesystem>

namespace gapline {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 20;

/// The most specific come first: most of them write calls that look like the Intercept Layer's.
const JsonFormat* jsonFormatOf(const std::string& name, std::string_view head)
{
    const std::array formats{&kLlamaCppFormat, &kTauFormat, &kUnitraceFormat, &kOnetraceFormat, &kInterceptFormat};
    size_t best = formats.size();
    TextSource sample(name, std::string(head));
    readJsonEvents(sample, [&](const JsonEvent& event) {
        if (event.name == kExportMark)
            throw Error("{} is Gapline's export for Perfetto; open the trace that it was made from", name);
        for (size_t i = 0; i < best; ++i)
            best = formats[i]->recognises(event) ? i : best;
    });
    return best < formats.size() ? formats[best] : nullptr;
}

void importJson(const JsonFormat& format, TextSource& source, ImportTables& tables, const Job& job)
{
    EventStaging staging(tables);
    const std::unique_ptr<JsonDialect> dialect = format.make(staging);
    const JsonDamage damage = readJsonEvents(source, [&](const JsonEvent& event) { dialect->take(event); });
    tables.damagedCount += damage.skippedCount;
    tables.isCutOff |= damage.isCutOff;
    dialect->finish();
    staging.write(job);
    tables.writer.add(MetaRow{"lacks", dialect->lacks()});
}

bool isBinary(std::string_view head)
{
    return head.substr(0, 16).find('\0') != std::string_view::npos || head.starts_with("peshpesh");
}

[[noreturn]] void refuse(const std::string& name, std::string_view head)
{
    const std::string_view text = trimmed(head);
    const char* cause = "it is in no format that Gapline reads: its own, AMD's .atp, or the JSON of the Intercept "
                        "Layer, unitrace, onetrace, TAU or llama.cpp";
    if (text.empty())
        cause = "it is empty";
    else if (head.starts_with("peshpesh"))
        cause = "it is CLTracer's binary format, which Gapline does not read. Record the program with Gapline instead";
    else if (head.starts_with("SQLite format 3"))
        cause = "it is a compressed database; gunzip it first";
    else if (head.starts_with("PK\3\4") || head.starts_with("BZh") ||
             head.starts_with("\xFD"
                              "7zXZ") ||
             head.starts_with("\x28\xB5\x2F\xFD"))
        cause = "it is compressed, and not with gzip; unpack it first";
    else if (isBinary(head))
        cause = "it is binary, or text in an encoding that Gapline does not read. Save text as UTF-8, or as UTF-16 "
                "with a byte-order mark";
    else if (contains(head, "\"ph\"") || text.starts_with('[') || text.starts_with('{'))
        cause = "it is JSON, but has no OpenCL events of the Intercept Layer, unitrace, onetrace, TAU or llama.cpp";
    else if (text.starts_with("op name, kernel name,"))
        cause = "it is llama.cpp's table of durations. Open the cl_trace.json beside it, which has the times";
    throw Error("{} is not a trace: {}", name, cause);
}

ImportResult importInto(const std::string& outputPath, TextSource& source, const Job& job)
{
    // A little more than an event may be, so that one past the limit is refused as that.
    const std::string_view head = source.peek(kHeadBytes + 64).substr(0, kHeadBytes + 64);
    if (isBinary(head))
        refuse(source.name(), head);
    const bool isAtp = looksLikeAtp(head);
    const JsonFormat* json = isAtp ? nullptr : jsonFormatOf(source.name(), head);
    if (!isAtp && !json)
        refuse(source.name(), head);

    TraceWriter writer(outputPath, TraceWriter::AtOnce);
    ImportTables tables(writer, source.name());
    const std::string format = json ? json->name : "AMD's profiler";
    if (json)
        importJson(*json, source, tables, job);
    else
        importAtp(source, tables, job);
    if (tables.callCount == 0 && tables.commandCount == 0)
        throw Error("{} is from {}, but holds no OpenCL call or command with times", source.name(), format);

    tables.isCutOff |= source.isCutOff();
    tables.write();
    writer.add(MetaRow{"imported_from", format});
    writer.finish();
    if (tables.callCount > 0 && tables.commandCount > 0)
        alignClocks(writer, outputPath, tables.isWhole(), job);
    return {format, tables.callCount, tables.commandCount};
}

} // namespace

ImportResult importTrace(const std::string& sourcePath, const std::string& outputPath, const Job& job)
{
    TextSource source(sourcePath, job);
    try {
        return importInto(outputPath, source, job);
    } catch (const SqliteError& error) {
        throw Error("cannot write {}: {}", outputPath, error.what());
    }
}

} // namespace gapline
