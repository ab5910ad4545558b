#include "model/base/next_step.h"

#include "model/base/error.h"

namespace gapline {

std::string NextStep::command() const
{
    switch (kind) {
    case Tune:
        return fmt::format("Run \"gapline tune --kernel {0} -- PROGRAM\". To keep a typical launch, run \"gapline "
                           "capture --kernel {0}{1} -o {0}.capture PROGRAM\".",
                           kernel, launch ? fmt::format(" --launch {}", *launch) : "");
    case Try:
        return "Run \"gapline try\".";
    case Prove:
        return "For an interval, use gapline compare --commands OLD NEW.";
    case RecordSamples:
        return "Record with --cpu-sampling auto.";
    case TimeAllCommands:
        return "Record with --device-timing all.";
    case TimeAutomatically:
        return "Record with --device-timing auto.";
    case None:
        break;
    }
    return {};
}

std::string Advice::withCommand() const
{
    return step.kind == NextStep::None ? text : text + ' ' + step.command();
}

} // namespace gapline
