#include "model/findings/request_gain.h"

namespace gapline {

void restateForRequests(const Selected& selected, Finding& finding)
{
    const Part* part = selected.location.where;
    if (!part || !part->hasRequests)
        return;
    finding.requestCount = part->rounds;
    if (!finding.savingNs)
        return;
    finding.requestSavingNs = std::exchange(finding.savingNs, selected.runSavingNs);
    finding.explanation += " The fix lowers the latency of requests. The run gets no shorter where the wait for work "
                           "takes up the gain.";
}

} // namespace gapline
