#pragma once

#include "model/import/event_staging.h"

namespace gapline {

/// What one tracer means by its Chrome JSON events.
class JsonDialect {
public:
    explicit JsonDialect(EventStaging& staging) : m_staging(staging), m_tables(staging.tables) {}
    JsonDialect(const JsonDialect&) = delete;
    JsonDialect& operator=(const JsonDialect&) = delete;
    virtual ~JsonDialect() = default;

    virtual void take(const JsonEvent& event) = 0;
    /// After the last event, when all metadata is known.
    virtual void finish() {}
    /// For the row of that name in `meta`.
    virtual const char* lacks() const { return "objects wait_lists"; }

protected:
    EventStaging& m_staging;
    ImportTables& m_tables;
};

struct JsonFormat {
    const char* name;
    /// Whether only this tracer writes such an event.
    bool (*recognises)(const JsonEvent&);
    std::unique_ptr<JsonDialect> (*make)(EventStaging&);
};

template <class Dialect>
constexpr JsonFormat jsonFormat(const char* name)
{
    return {name, Dialect::recognises,
            [](EventStaging& staging) -> std::unique_ptr<JsonDialect> { return std::make_unique<Dialect>(staging); }};
}

extern const JsonFormat kLlamaCppFormat;
extern const JsonFormat kTauFormat;
extern const JsonFormat kUnitraceFormat;
extern const JsonFormat kOnetraceFormat;
extern const JsonFormat kInterceptFormat;

} // namespace gapline
