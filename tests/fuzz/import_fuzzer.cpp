// A libFuzzer target for the importers. FUZZ_ATP chooses the .atp parsers, and otherwise it is the JSON ones; the input
// that the other would take is passed over. Whatever imports must also load and be analysed.

#include "model/import/atp.h"
#include "model/import/import.h"
#include "model/report/report.h"
#include "model/store/trace_loader.h"
#include "model/timeline/timeline.h"
#include "tests/fuzz/mutation.h"

#include <fstream>

using namespace gapline;

namespace {

/// Changes the number that follows a place, which may be a time.
void mutateNumber(std::string& text, fuzz::Random& random)
{
    constexpr const char* kDigits = "0123456789";
    const size_t digit = text.find_first_of(kDigits, random() % text.size());
    if (digit == std::string::npos)
        return;
    const size_t begin = text.find_last_not_of(kDigits, digit) + 1;
    const size_t length = text.find_first_not_of(kDigits, digit) - begin;
    const uint64_t number = parseInteger<uint64_t>(text.substr(begin, length)).value_or(0);
    text.replace(begin, length, std::to_string(fuzz::mutatedNumber(number, random)));
}

/// Removes, moves or repeats a line, which is a record.
void mutateLine(std::string& text, fuzz::Random& random)
{
    const auto startOfLine = [&] { return text.rfind('\n', random() % (text.size() + 1)) + 1; };
    const size_t begin = startOfLine();
    const std::string line = text.substr(begin, text.find('\n', begin) + 1 - begin);
    const auto kind = random() % 3;
    if (kind != 0)
        text.erase(begin, line.size());
    if (kind != 1)
        text.insert(startOfLine(), line);
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t mostBytes, unsigned seed)
{
    fuzz::Random random(seed);
    const auto kind = random() % 4;
    if (size == 0 || kind == 0)
        return LLVMFuzzerMutate(data, size, mostBytes);
    std::string text(reinterpret_cast<const char*>(data), size);
    if (kind == 1)
        mutateLine(text, random);
    else
        mutateNumber(text, random);
    return fuzz::handBack(text, data, size, mostBytes);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    if (looksLikeAtp(bytes) != FUZZ_ATP)
        return 0;
    static const auto source = TraceSource::temporary("input");
    static const auto trace = TraceSource::temporary("trace");
    std::ofstream(source->databasePath(), std::ios::binary) << bytes;
    std::ofstream(trace->databasePath()).close();
    try {
        importTrace(source->databasePath(), trace->databasePath());
    } catch (const Error& error) {
        // An import loads what it wrote, and that is never to be refused.
        if (contains(error.what(), trace->databasePath()))
            abort();
        return 0;
    }
    const Timeline timeline(loadTrace(trace));
    textReport(timeline.profile());
    for (const DeviceActivity& activity : timeline.profile().devices) {
        if (activity.idleByCause.totalNs() != activity.idleNs)
            abort();
    }
    return 0;
}
