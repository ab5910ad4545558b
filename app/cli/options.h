#pragma once

// What the files that declare options share. Few include it, since CLI11 is slow to compile.

#include "collector/record/run/run.h"

#include <CLI/CLI.hpp>

namespace gapline {

/// A subcommand, and what runs it once its options are parsed.
using Subcommand = std::pair<CLI::App*, std::function<int()>>;

/// The help does not show its bounds.
template <class Number>
CLI::Validator within(Number least, Number most)
{
    // NaN is neither below nor above any range.
    const auto isNumber = [](const std::string& text) {
        return std::isnan(strtod(text.c_str(), nullptr)) ? text + " is not a number" : std::string();
    };
    return (CLI::Validator(isNumber, "") & CLI::Range(least, most)).description("");
}

template <class Nanoseconds>
CLI::Option* addSeconds(CLI::App* command, const char* name, Nanoseconds& ns, const char* help, double most = 1e8)
{
    const auto set = [&ns](double seconds) { ns = static_cast<int64_t>(seconds * 1e9); };
    return command->add_option_function<double>(name, set, help)->check(within(0.001, most))->type_name("SECONDS");
}

CLI::Option* addOwnCode(CLI::App* command, std::vector<std::string>& names);

/// Those of any command that runs a program more than once.
std::vector<CLI::Option*> addSandboxOptions(CLI::App* command, RepeatOptions& repeat);
/// Those that `try` and `compare --commands` share.
std::vector<CLI::Option*> addRepeatOptions(CLI::App* command, RepeatOptions& repeat);

Subcommand addCompare(CLI::App& app);

} // namespace gapline
