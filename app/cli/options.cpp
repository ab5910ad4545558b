#include "app/cli/options.h"

namespace gapline {

CLI::Option* addOwnCode(CLI::App* command, std::vector<std::string>& names)
{
    return command->add_option("--own-code", names, "Treat this Python package or library as your own code; repeatable")
        ->allow_extra_args(false)
        ->type_name("NAME");
}

std::vector<CLI::Option*> addSandboxOptions(CLI::App* command, RepeatOptions& repeat)
{
    const auto isolateNot = [&] { repeat.isolates = false; };
    return {command->add_flag("--allow-side-effects", repeat.allowsSideEffects,
                              "Do not ask before repeating what no sandbox holds back"),
            command->add_flag_callback("--no-isolation", isolateNot, "Run on the real files, without a sandbox")};
}

std::vector<CLI::Option*> addRepeatOptions(CLI::App* command, RepeatOptions& repeat)
{
    std::vector options{
        command
            ->add_option("--runs", repeat.mostPairs,
                         "The most timed pairs of runs; by default 5 or more, to end in about 5 minutes")
            ->check(within(1, 10'000))
            ->type_name("N"),
        command->add_option("--min-runs", repeat.leastPairs, "The fewest timed pairs, even if fewer would decide")
            ->check(within(1, 10'000))
            ->type_name("N"),
        addSeconds(command, "--timeout", repeat.limitNs,
                   "End a run after this long; by default 20 s more than five times the first"),
        command->add_option("--ignore", repeat.ignored, "Leave lines and file names that match out of the results")
            ->type_name("REGEX")};
    std::ranges::copy(addSandboxOptions(command, repeat), std::back_inserter(options));
    return options;
}

} // namespace gapline
