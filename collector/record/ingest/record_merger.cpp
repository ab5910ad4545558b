#include "collector/record/ingest/record_merger.h"

#include "collector/wire/functions.h"

#include <queue>
#include <utility>

namespace gapline {
namespace {

/// Other records define things or belong to the next call, and are best taken at once.
int64_t orderOf(const RecordView& record, int64_t latestNs)
{
    int64_t ns = 0;
    if (record.header.type == wire::RecordType::Call)
        ns = record.as<wire::CallRecord>().endNs;
    else if (record.header.type == wire::RecordType::PackedArgument)
        ns = record.as<wire::PackedArgumentRecord>().call().endNs;
    else if (record.header.type == wire::RecordType::Stamps)
        ns = record.as<wire::StampsRecord>().doneByNs;
    else if (record.header.type == wire::RecordType::Entered)
        ns = record.as<wire::EnteredRecord>().startNs;
    else if (record.header.type == wire::RecordType::Stack || record.header.type == wire::RecordType::PythonStack)
        ns = record.as<wire::StackRecord>().timeNs;
    else if (record.header.type == wire::RecordType::Phase)
        ns = record.as<wire::PhaseRecord>().timeNs;
    // A time from the future must not hold its stream up.
    return ns <= latestNs ? ns : 0;
}

template <class Record>
RecordView viewOf(const Record& record, uint16_t code = 0)
{
    return {{sizeof(wire::RecordHeader) + sizeof record, Record::kType, code}, bytesOf(&record)};
}

void deliverUnpacked(uint32_t stream, const RecordView& record, const RecordMerger::Sink& sink)
{
    if (record.header.type != wire::RecordType::PackedArgument)
        return sink(stream, record);
    const auto packed = record.as<wire::PackedArgumentRecord>();
    if (packed.canBeMemory)
        sink(stream, viewOf(wire::KernelArgumentRecord{wire::ObjectId{packed.memory}, 0}));
    sink(stream, viewOf(packed.call(), static_cast<uint16_t>(wire::Function::clSetKernelArg)));
}

} // namespace

void RecordMerger::append(Batch::Piece piece)
{
    Stream& stream = m_streams[piece.stream];
    if (stream.bytes.empty())
        stream.bytes = std::move(piece.bytes);
    else
        stream.bytes += piece.bytes;
}

std::optional<RecordView> RecordMerger::peek(const Stream& stream)
{
    constexpr size_t kMaxBodyBytes = 256;
    const std::string_view rest = std::string_view(stream.bytes).substr(stream.offset);
    if (rest.size() < sizeof(wire::RecordHeader))
        return std::nullopt;
    const auto header = valueIn<wire::RecordHeader>(rest);
    if (header.size < sizeof header || header.size > wire::kMaxTailBytes + kMaxBodyBytes)
        throw CorruptRecord();
    if (rest.size() < wire::paddedSize(header.size))
        return std::nullopt;
    return RecordView{header, rest.substr(sizeof header, header.size - sizeof header)};
}

void RecordMerger::deliver(const Batch& batch, bool all, const Sink& sink)
{
    using Turn = std::pair<int64_t, uint32_t>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    for (const auto& [id, stream] : m_streams)
        turns.emplace(0, id);

    const int64_t limitNs = all ? INT64_MAX : batch.beginNs;
    while (!turns.empty()) {
        const uint32_t id = turns.top().second;
        turns.pop();
        Stream& stream = m_streams[id];
        while (const std::optional<RecordView> record = peek(stream)) {
            const int64_t ns = orderOf(*record, batch.endNs);
            if (ns > limitNs)
                break;
            if (!turns.empty() && ns > turns.top().first) {
                turns.emplace(ns, id);
                break;
            }
            deliverUnpacked(id, *record, sink);
            stream.offset += wire::paddedSize(record->header.size);
        }
    }
    for (auto& [id, stream] : m_streams)
        stream.bytes.erase(0, std::exchange(stream.offset, 0));
    std::erase_if(m_streams, [](const auto& entry) { return entry.second.bytes.empty(); });
}

} // namespace gapline
