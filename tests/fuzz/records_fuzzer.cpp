// A libFuzzer target for each parser by itself. With no database behind them, it runs many more inputs.

#include "collector/remote/protocol.h"
#include "model/base/text.h"
#include "model/import/atp_arguments.h"
#include "model/import/atp_timestamps.h"
#include "model/import/event_names.h"
#include "model/import/json_events.h"

using namespace gapline;

namespace {

void parseJson(const std::string& text)
{
    TextSource source("input", text);
    readJsonEvents(source, [](const JsonEvent& event) {
        parseMicroseconds(event.time);
        parseCommandName(event.name);
    });
}

void parseAtp(const std::string& text)
{
    TextSource source("input", text);
    readAtpRecords(source, AtpSection::Header, [](const AtpRecord& record) {
        if (record.section == AtpSection::Timestamps)
            parseTimestamp(record.words);
        else if (record.section == AtpSection::Arguments)
            AtpCall(textOf(record.words)).error();
    });
}

void parseFrames(const std::string& text)
{
    std::string rest = text;
    while (const std::optional<remote::Frame> frame = wire::takeMessage<remote::Frame>(rest)) {
        if (frame->kind == remote::Kind::Request)
            wire::decode<RecordOptions>(frame->body);
        else
            wire::decode<RecordResult>(frame->body);
    }
}

void parseShellWords(const std::string& text)
{
    const std::vector<std::string> words = splitShellWords(text);
    if (splitShellWords(joinShellWords(words)) != words)
        abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    const std::string text(reinterpret_cast<const char*>(data), size);
    for (const auto parse : {parseJson, parseAtp, parseFrames, parseShellWords}) {
        try {
            parse(text);
        } catch (const Error&) {
            continue;
        }
    }
    return 0;
}
