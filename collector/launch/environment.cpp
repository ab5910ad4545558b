#include "collector/launch/environment.h"

#include "collector/wire/segment.h"
#include "model/base/strings.h"

#include <algorithm>
#include <unistd.h>

namespace gapline {
namespace {

/// Under another recorder the list already holds a tracer, and two would record each call twice.
std::string withTracerLast(const std::string& list, const char* separators, const std::string& tracer)
{
    std::string result;
    for (size_t begin = 0; begin < list.size();) {
        const size_t end = std::min(list.find_first_of(separators, begin), list.size());
        const std::string item = list.substr(begin, end - begin);
        if (!item.empty() && !item.ends_with(GAPLINE_TRACER_NAME))
            result += item + ':';
        begin = end + 1;
    }
    return result + tracer;
}

} // namespace

Environment Environment::inherited()
{
    Environment environment;
    for (char** entry = environ; entry && *entry; ++entry)
        environment.m_entries.emplace_back(*entry);
    return environment;
}

std::string Environment::value(const std::string& name) const
{
    for (const std::string& entry : m_entries) {
        if (entry.starts_with(name + '='))
            return entry.substr(name.size() + 1);
    }
    return {};
}

void Environment::set(const std::string& name, const std::string& value)
{
    std::erase_if(m_entries, [&](const std::string& entry) { return entry.starts_with(name + '='); });
    m_entries.push_back(name + '=' + value);
}

void Environment::inject(const std::string& tracer, const std::string& sessionFolder)
{
    set(wire::kSessionVariable, sessionFolder);
    set("LD_PRELOAD", withTracerLast(value("LD_PRELOAD"), ": ", tracer));
    set("OPENCL_LAYERS", withTracerLast(value("OPENCL_LAYERS"), ":", tracer));
    // A program built with ASan would refuse to start behind a preloaded library.
    const std::string asan = value("ASAN_OPTIONS");
    set("ASAN_OPTIONS", asan + (asan.empty() ? "" : ":") + "verify_asan_link_order=0");
}

bool Environment::preloadsTracer() const
{
    return contains(value("LD_PRELOAD"), GAPLINE_TRACER_NAME);
}

} // namespace gapline
