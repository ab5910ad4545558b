#pragma once

#include <string>
#include <vector>

namespace gapline {

/// A process's variables, in their original order.
class Environment {
public:
    Environment() = default;
    /// "NAME=value" each.
    explicit Environment(std::vector<std::string> entries) : m_entries(std::move(entries)) {}
    static Environment inherited();

    /// Empty if it is not set.
    std::string value(const std::string& name) const;
    void set(const std::string& name, const std::string& value);

    /// Adds the tracer behind the user's own preloaded libraries and layers, which stay in force.
    void inject(const std::string& tracer, const std::string& sessionFolder);
    bool preloadsTracer() const;

    const std::vector<std::string>& entries() const { return m_entries; }

private:
    std::vector<std::string> m_entries;
};

} // namespace gapline
