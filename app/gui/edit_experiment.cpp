// Prove: the experiment for the user's own edit.

#include "app/gui/experiments.h"
#include "app/gui/kept_trials.h"
#include "collector/lab/engine/experiment.h"
#include "model/store/own_code.h"
#include "views/style/look.h"
#include "views/style/notice_bar.h"

#include <fmt/ranges.h>

namespace gapline {

void Experiments::chooseProof(const FixTrial* earlier)
{
    const RunList& runs = m_document.runs();
    if (isRunning() || m_document.isFollowing() || !runs.shown())
        return emit failed(tr("A program is still running. Wait for it, or stop it"));
    const RunEntry* baseline = runs.baseline() != runs.shown() ? runs.baseline() : nullptr;
    for (const RunEntry* run : {baseline, runs.shown()}) {
        if (run && run->launch && !run->launch->sshHost.empty())
            return emit failed(tr("Prove runs programs on this machine only, and %1 ran on %2")
                                   .arg(run->name, toQString(run->launch->sshHost)));
    }
    ProofPlan plan = planProof(baseline, *runs.shown());
    // The user may have typed its commands, and may have pinned another run since.
    if (const auto known = earlier ? m_proofs.find(earlier->fix) : m_proofs.end(); known != m_proofs.end())
        plan = known->second;
    if (earlier)
        plan.repeat = withMoreRuns(plan.repeat, *earlier);
    auto* dialog = new ProveDialog(plan, std::bind_front(&Experiments::prove, this), m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
}

void Experiments::prove(const ProofPlan& plan)
{
    const std::shared_ptr<const TraceSource> trace = m_document.session().timeline()->trace().source;
    CommandRequest request{.repeat = plan.repeat};
    useProfileSettings(request.options);
    request.options.ownCode = ownCodeOf(*trace);
    const FixTrial subject{.rule = FixTrial::kEditRule, .fix = describeEdit(plan.before, plan.after)};
    m_proofs.insert_or_assign(subject.fix, plan);
    start(tr("Proving the edit"),
          [=, this, copyPath = copyPathFor(*trace).toStdString()](const LatestJob::Task& task) -> LatestJob::Delivery {
              CommandRequest wanted = request;
              wanted.options = withReports(wanted.options, task);
              CommandProof proof;
              try {
                  // The stages of analysing its two recordings are no measure of its progress.
                  proof = proveEdit(plan.before, plan.after, wanted, Job{task.stop});
              } catch (const ConsentNeeded& question) {
                  ProofPlan allowed = plan;
                  allowed.repeat.allowsSideEffects = true;
                  return [=, this, text = asSentence(toQString(question.what()))] {
                      askConsent(text, [=, this] { prove(allowed); });
                  };
              }
              const std::string path = keepTrials(
                  trace, copyPath, [&](FixTrials& all) { all.addEdit(proof.result); }, task);
              return [=, this, notice = toQString(fmt::format("{}", fmt::join(proof.quotes, " ")))] {
                  emit noticed(notice, false);
                  m_document.openTried(path, {}, trace);
              };
          });
    m_document.session().activity().beginTrials({subject});
    emit proofsBegan();
}

} // namespace gapline
