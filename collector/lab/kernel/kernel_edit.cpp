#include "collector/lab/kernel/kernel_edit.h"

#include "collector/lab/kernel/replayer.h"
#include "collector/lab/kernel/time_limit.h"

namespace gapline {

EditOutcome timeEdit(const std::filesystem::path& capture, TuneOptions options, const Job& job)
{
    options.withLines = false;
    try {
        return {.tuning = measureEdit(capture, options, job)};
    } catch (const BuildFailure& failure) {
        EditOutcome outcome{.buildLog = failure.log, .errors = errorsInLog(failure.log, *options.edit)};
        // The log's lines are then those of another text.
        if (failure.source != options.edit->driversText()) {
            for (BuildError& error : outcome.errors)
                error.place.reset();
        }
        return outcome;
    } catch (const ReplayFailure& failure) {
        return {.failure = failure.fact};
    }
}

Tuning measureEdit(const std::filesystem::path& capture, TuneOptions options, const Job& job)
{
    options.withCounters = false;
    options.withSizes = false;
    return tune(capture, options, job);
}

} // namespace gapline
