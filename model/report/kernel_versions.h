#pragma once

// The forms of one kernel that a user chooses among: the original, rewrites, another work-group size, and edits.

#include "model/kernel/tuning.h"
#include "model/store/trials.h"

#include <memory>

namespace gapline {

struct KernelVersion {
    enum class Kind : uint8_t { Original, Edit, Rewrite, Size };
    enum class Merit : uint8_t {
        NotTimed,
        NoGain,
        Faster,
        FasterIf, ///< Under its condition.
        Unchecked,
        Wrong, ///< Or it does not run.
    };

    Kind kind = Kind::Original;
    std::string name; ///< No two of a tuning have the same.
    Merit merit = Merit::NotTimed;
    int64_t ns = 0;        ///< Zero if it has no time that counts.
    double factor = 1;     ///< How many times as fast as the original it is.
    std::string gain;      ///< "1.62×", "no gain".
    std::string check;     ///< "safe", "differs", "does not build".
    std::string verdict;   ///< A sentence.
    std::string condition; ///< What it is only safe if.
    std::vector<std::string> paragraphs;
    std::string hostCode; ///< What the host has to do differently. Empty if nothing.
    std::string buildLog; ///< If it does not build.
    std::vector<BuildError> errors;

    RewrittenKernel kernel; ///< Its source, its patch and its launch.
    WorkSize presentGroup;
    bool canBeTried = false;
    std::shared_ptr<const Tuning> measured; ///< With the lines of this very source. Null until those are known.
    std::optional<FixTrial> trial;

    bool isFaster() const { return merit == Merit::Faster || merit == Merit::FasterIf; }
    /// It is faster, and no trial in the program has shown it to be wrong or slower.
    bool isRecommended() const;
    /// Its name, with a tag of its source. Names recur, so only this pairs a stored patch with its proof.
    std::string title() const;
};

/// All but the original and edits. What is recommended comes first, and what was not offered last.
std::vector<KernelVersion> versionsOf(const Tuning& tuning);
KernelVersion originalVersionOf(const Tuning& tuning);
/// The one that `gapline tune` recommends, if any.
std::optional<KernelVersion> bestVersionOf(const Tuning& tuning);

/// An edit that has not been timed.
KernelVersion versionOfEdit(std::string name, KernelSource source);
/// Replaces all that was known of its time and its output.
void takeOutcome(KernelVersion& edit, const EditOutcome& outcome);

/// An edit is timed later than the original that it is listed with. This puts its time on that scale, if it is not.
void scaleToOriginal(KernelVersion& edit, int64_t originalNs);

/// "In the program, the loop is 1.8 times as fast, with the same results."
std::string describeInProgram(const FixTrial& trial);

/// What a reader must know of where a patch applies. Empty if it simply does.
std::vector<std::string> describePatch(const Tuning& tuning, const KernelPatch& patch);

} // namespace gapline
