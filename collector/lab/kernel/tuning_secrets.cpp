#include "collector/lab/kernel/tuning_secrets.h"

namespace gapline {

SecretMask secretsOf(const CapturedLaunch& launch)
{
    SecretMask secrets = SecretMask::ofEnvironment();
    secrets.commandLine(launch.program.options);
    return secrets;
}

void maskSecrets(const SecretMask& secrets, LineProfile& profile)
{
    const auto maskSymptom = [&](Symptom& symptom) {
        symptom.subject = secrets.source(symptom.subject);
        for (std::string& name : symptom.otherArrays)
            name = secrets.source(name);
        for (std::string& code : symptom.fix)
            code = secrets.source(code);
    };
    profile.gap = secrets.buildLog(profile.gap);
    for (KernelLine& line : profile.lines)
        line.text = secrets.source(line.text);
    for (KernelProblem& problem : profile.problems)
        maskSymptom(problem.symptom);
    for (ClearedSuspect& suspect : profile.cleared) {
        maskSymptom(suspect.symptom);
        suspect.failure = secrets.buildLog(suspect.failure);
    }
}

void maskSecrets(const SecretMask& secrets, RewriteResults& rewrites)
{
    const auto maskKernel = [&](RewrittenKernel& kernel) {
        for (RewriteNote& note : kernel.notes)
            note.summary = secrets.source(note.summary);
        kernel.trial.problem = secrets.buildLog(kernel.trial.problem);
        kernel.patch.diff = secrets.source(kernel.patch.diff);
        if (kernel.host.options)
            kernel.host.options = SecretMask(secrets).commandLine(*kernel.host.options);
    };
    for (RewrittenKernel& kernel : rewrites.alone)
        maskKernel(kernel);
    for (std::optional<RewrittenKernel>* kernel : {&rewrites.kernelOnly, &rewrites.withHost}) {
        if (*kernel)
            maskKernel(**kernel);
    }
    for (RewriteResults::Refusal& refusal : rewrites.refused)
        refusal.reason = secrets.buildLog(refusal.reason);
}

} // namespace gapline
