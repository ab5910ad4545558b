#include "collector/lab/kernel/replayer.h"

#include "collector/lab/kernel/tuning_secrets.h"
#include "model/base/text.h"

namespace gapline {

Replayer::Replayer(ReplaySetup setup, Environment environment, int64_t buildPatienceNs, std::stop_token stop)
    : m_setup(std::move(setup)), m_environment(std::move(environment)), m_buildPatienceNs(buildPatienceNs),
      m_stop(std::move(stop))
{
    // NVIDIA's log has the registers only if the compiler really runs.
    Environment uncached = m_environment;
    uncached.set("CUDA_CACHE_DISABLE", "1");
    m_kernel = start(uncached);
}

ReplayedKernel Replayer::start(const Environment& environment)
{
    m_isTainted = false;
    try {
        return m_helper.emplace(environment, m_stop).ask(m_setup, m_buildPatienceNs);
    } catch (const HelperError& error) {
        // A compiler's messages quote the build options, which a capture has in full.
        const SecretMask secrets = secretsOf(m_setup.launch);
        const char* subject = error.cause() == HelperError::Cause::Refused ? "" : "the build ";
        throw BuildFailure(m_setup, subject + printableLines(secrets.buildLog(error.what())));
    }
}

void Replayer::dropIfTainted()
{
    if (m_isTainted)
        m_helper.reset();
}

ReplayResult Replayer::run(const ReplayRequest& request, int64_t patienceNs)
{
    if (!m_helper)
        start(m_environment);
    try {
        return m_helper->ask(request, patienceNs);
    } catch (const HelperError& error) {
        // After a fault, a GPU's context refuses all work.
        m_helper.reset();
        // The fault may be that of an earlier launch.
        if (m_isTainted && error.cause() != HelperError::Cause::TimedOut)
            return run(request, patienceNs);
        if (error.cause() == HelperError::Cause::Refused)
            throw HelperError(error.cause(), fmt::format("failed: {}", error.what()));
        throw;
    }
}

} // namespace gapline
