#pragma once

#include "model/import/event_names.h"
#include "model/import/import_tables.h"
#include "model/import/json_events.h"

namespace gapline {

/// Collects the calls and commands of a JSON trace, which come in no order, then sorts, links and writes them.
/// It keeps 32 bytes for a call and 72 for a command.
class EventStaging {
public:
    static constexpr int64_t kNoLink = -1;

    struct Times {
        int64_t startNs = 0;
        int64_t endNs = 0;
    };

    explicit EventStaging(ImportTables& importTables) : tables(importTables) {}

    /// Of a complete event. If it has none that make sense, it is counted as damaged.
    std::optional<Times> timesOf(const JsonEvent& event);
    /// The thread that the event's pid and tid name.
    Index threadOf(const JsonEvent& event);
    /// The id that an enqueue shares with its command, or kNoLink.
    static int64_t linkIn(std::string_view text);

    void addCall(Index thread, std::string_view function, Times times, int64_t link = kNoLink, bool blocks = false);
    /// Gives a link to the enqueue that starts at this time, whether that has come yet or not.
    void linkCallAt(Index thread, int64_t startNs, int64_t link);
    void addPhase(Index thread, std::string_view name, Times times);
    void addTracerWork(Index thread, std::string_view name, Times times);

    void addCommand(Index queue, std::string_view name, Times times, int64_t link = kNoLink);
    /// It needs a START or an END. Commands that start at the same time go by `order`.
    void addStampedCommand(Index queue, std::string_view name, const Stamps& ns, int64_t order);
    /// A whole command, or one stage of one.
    void addCommandEvent(Index queue, const JsonEvent& event);
    /// Moves each command to `newQueue[queue]`, or drops it if that is kNoIndex.
    void moveCommands(const std::vector<Index>& newQueue);

    void write(const Job& job);

    ImportTables& tables;

private:
    struct Function {
        NameId name{};
        NameId commandType{}; ///< None unless it enqueues.
        bool canBlock = false;
    };
    struct StagedCall {
        Times times;
        int64_t link = kNoLink;
        Index thread = 0;
        uint16_t function = 0;
        bool blocks = false;
        bool hasCommand = false;
    };
    struct Kind {
        NameId type{};
        NameId name{};
        std::optional<int64_t> bytes;
        GeometryId geometry{};
    };
    struct StagedCommand {
        Stamps ns{kNoTime, kNoTime, kNoTime, kNoTime};
        int64_t orderNs = 0; ///< Its first time, and later that of its call.
        int64_t link = kNoLink;
        Index queue = 0;
        Index kind = 0;
        Index call = kNoIndex;
        Index ordinal = 0;
        uint8_t stages = 0;
    };
    struct StagedSpan {
        Times times;
        Index thread = 0;
        NameId name{};
        bool isPhase = false;
    };

    StagedCommand& newCommand(Index queue, std::string_view name, int64_t firstNs, int64_t link);
    void dropImplausible();
    ProcessId processOf(const StagedCommand& command) const { return tables.queues[command.queue].process; }
    ProcessId processOf(const StagedCall& call) const { return tables.threads[call.thread].process; }
    void linkById();
    /// Whether the nth of these commands, which are as many, is certain to be the nth call's.
    bool haveOneOrder(std::span<const Index> calls, std::span<const Index> commands) const;
    void linkByOrder();
    void writeCommands(const Job& job);

    std::deque<StagedCall> m_calls;
    std::deque<StagedCommand> m_commands;
    std::deque<StagedSpan> m_spans;
    std::vector<Function> m_functions;
    StringMap<uint16_t> m_functionIndices;
    std::deque<Kind> m_kinds;
    StringMap<Index> m_kindIndices;
    StringMap<Index> m_partialCommands;
    std::vector<std::tuple<Index, int64_t, int64_t>> m_linksByTime;
    bool m_tellsBlocking = false;
};

} // namespace gapline
