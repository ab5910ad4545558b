#pragma once

#include "collector/lab/kernel/code/kernel_code.h"
#include "collector/launch/helper.h"
#include "collector/wire/clang_messages.h"

#include <stop_token>

namespace gapline {

/// A launch's code, as far as it can be known.
struct ReadCode {
    std::optional<KernelCode> code;
    std::string gap;         ///< Why there is none, as a clause.
    CapturedProgram program; ///< As from programToBuild.
};

/// Has Clang read versions of one launch's source, with the macros of the driver that would build it.
class CodeReader {
public:
    explicit CodeReader(Environment environment, std::stop_token stop = {})
        : m_environment(std::move(environment)), m_stop(std::move(stop))
    {
    }

    /// Throws only Cancelled.
    ReadCode read(const CapturedLaunch& launch);

private:
    KernelReading readWithDriversMacros(const CapturedLaunch& launch);

    Environment m_environment;
    std::stop_token m_stop;
    std::optional<Helper> m_clang;
    std::vector<DriverMacro> m_macros;
};

/// What to give the driver. If a header on disk is not as the launch has it, the source has its headers expanded.
CapturedProgram programToBuild(const CapturedLaunch& launch, const KernelTree& tree);

/// The build options that still apply to a source after preprocessing.
std::vector<std::string> optionsAfterPreprocessing(std::string_view options);

/// Whether its file is gone, or has another text now.
bool hasChanged(const CapturedHeader& header);

} // namespace gapline
