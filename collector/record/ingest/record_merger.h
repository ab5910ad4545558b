#pragma once

#include "collector/record/intake/batch.h"
#include "collector/wire/bytes.h"
#include "collector/wire/records.h"

#include <cstring>
#include <functional>
#include <map>

namespace gapline {

/// A process wrote over its own records.
class CorruptRecord : public std::exception {};

/// One whole record, valid during the call that it is passed to.
struct RecordView {
    wire::RecordHeader header;
    std::string_view payload;

    template <class Record>
    Record as() const
    {
        if (payload.size() < sizeof(Record))
            throw CorruptRecord();
        return valueIn<Record>(payload);
    }

    template <class Record>
    std::string_view tail() const
    {
        return payload.substr(std::min(sizeof(Record), payload.size()));
    }

    template <class Record, class Item>
    std::vector<Item> tailItems() const
    {
        std::vector<Item> items(tail<Record>().size() / sizeof(Item));
        if (!items.empty())
            memcpy(items.data(), tail<Record>().data(), items.size() * sizeof(Item));
        return items;
    }

    /// The header's code, as an enum that ends in Count.
    template <class Code>
    Code code() const
    {
        if (header.code >= static_cast<uint16_t>(Code::Count))
            throw CorruptRecord();
        return static_cast<Code>(header.code);
    }
};

/// Joins one process's pieces into records, and merges its threads so that a cause comes before its effect: an
/// object's creation before its use on another thread, and a command before its stamps.
class RecordMerger {
public:
    using Sink = std::function<void(uint32_t stream, const RecordView&)>;

    void append(Batch::Piece piece);

    /// Delivers the records up to the batch's beginning, since no earlier one can still turn up; or all, if the
    /// process has ended. Throws CorruptRecord.
    void deliver(const Batch& batch, bool all, const Sink& sink);

private:
    struct Stream {
        std::string bytes;
        size_t offset = 0;
    };

    static std::optional<RecordView> peek(const Stream& stream);

    std::map<uint32_t, Stream> m_streams; ///< Only those with bytes left.
};

} // namespace gapline
