#pragma once

#include "model/store/trace_writer.h"

namespace gapline {

/// A record of an .atp file's API section: `RESULT = FUNCTION ( ARGUMENT;ARGUMENT )`. It views the text.
struct AtpCall {
    explicit AtpCall(std::string_view record);

    /// Empty past the last.
    std::string_view operator[](size_t position) const;
    std::string_view fromEnd(size_t position) const;

    /// Unknown for a function that returns a handle and was given nowhere to put its error, if that failed.
    std::optional<int32_t> error() const;

    std::string_view result;
    std::string_view function;
    std::string_view text;
    std::vector<std::string_view> arguments; ///< None if the text cannot be split with certainty.
};

/// Follows the handles in calls that come in order of time, and writes their objects, waits and lifetimes.
class AtpObjects {
public:
    AtpObjects(TraceWriter& writer, ProcessId process) : m_writer(writer), m_process(process) {}

    /// Fills in what the arguments say about the call, and about its command if it has one.
    void take(const AtpCall& call, CallRow& row, CommandRow* command);

    /// The object that now has this handle. One whose creation was not seen is made on the spot.
    ObjectId objectFor(std::string_view handle, const char* kind);

    struct QueueFacts {
        std::optional<bool> outOfOrder;
        std::string deviceHandle;
    };
    QueueFacts factsOf(ObjectId queue) const;

private:
    struct Live {
        ObjectId id{};
        int64_t references = 0; ///< Zero if its creation was not seen, so that they cannot be counted.
    };

    ObjectId knownObject(std::string_view handle) const;
    ObjectId bind(std::string_view handle, int64_t references);
    void create(const AtpCall& call, CallId id);
    void count(const AtpCall& call, CallId id);
    void addWaits(std::string_view list, CallId call);
    void describe(const AtpCall& call, CommandRow& command);

    TraceWriter& m_writer;
    ProcessId m_process;
    IdCounter<ObjectId> m_ids;
    std::unordered_map<uint64_t, Live> m_live;
    std::map<ObjectId, QueueFacts> m_queues;
};

/// "0x1a00" as a number, of any width and case. Nothing for NULL.
std::optional<uint64_t> parseHandle(std::string_view text);

} // namespace gapline
