#include "views/kernel/kernel_bench.h"

namespace gapline {
namespace {

bool isEdit(const KernelVersion& version)
{
    return version.kind == KernelVersion::Kind::Edit;
}

} // namespace

void KernelBench::open(const std::string& kernel, const KernelSource& source, const std::optional<DeviceLimits>& limits)
{
    if (std::exchange(m_kernel, kernel) != kernel)
        m_refuted.clear();
    m_limits = limits;
    m_versions = {{.name = "Original"}};
    m_loaded = m_source = m_versions[0].kernel.code.files = source;
    m_inEditor = m_chosen = original().name;
    m_draft.clear();
    m_editCount = 0;
    m_saved.clear();
    emit opened();
    emit changed();
}

void KernelBench::close()
{
    m_versions.clear();
    m_loaded = m_source = {};
    emit opened();
    emit changed();
}

void KernelBench::setTuning(const std::shared_ptr<const Tuning>& tuning)
{
    if (tuning->evidence.limits)
        m_limits = tuning->evidence.limits;
    std::vector<KernelVersion> versions{originalVersionOf(*tuning)};
    versions[0].kernel.code.files = original().kernel.code.files;
    versions[0].measured = tuning;
    std::ranges::copy_if(m_versions, std::back_inserter(versions), isEdit);
    std::ranges::move(versionsOf(*tuning), std::back_inserter(versions));
    // A trial is of one text and one launch. It stays with that, even where the search has since found a better one.
    for (const KernelVersion& earlier : m_versions) {
        if (!earlier.trial || isEdit(earlier))
            continue;
        const auto namesake = std::ranges::find(versions, earlier.name, &KernelVersion::name);
        if (namesake == versions.end())
            versions.push_back(earlier);
        else
            *namesake = earlier;
    }
    const bool wasOriginalChosen = m_chosen == original().name;
    m_versions = std::move(versions);
    followSource();
    if (!find(m_chosen))
        m_chosen = m_inEditor;
    if (wasOriginalChosen && best())
        m_chosen = best()->name;
    emit changed();
}

const KernelVersion* KernelBench::find(const std::string& name) const
{
    const auto found = std::ranges::find(m_versions, name, &KernelVersion::name);
    return found != m_versions.end() ? &*found : nullptr;
}

const KernelVersion* KernelBench::best() const
{
    const auto rankOf = [](const KernelVersion& version) {
        const bool isProved = version.trial && version.trial->outcome == FixTrial::Faster;
        return std::tuple(isProved, !version.kernel.changesRounding, version.factor);
    };
    const KernelVersion* best = nullptr;
    for (const KernelVersion& version : m_versions) {
        // As on the command line, a rewrite that changes the rounding is listed and not recommended.
        if (!version.isRecommended() || (version.kernel.changesRounding && !version.trial))
            continue;
        if (!best || rankOf(version) > rankOf(*best))
            best = &version;
    }
    return best;
}

void KernelBench::showLive(const std::string& name, const FixTrial& soFar)
{
    m_live = {name, soFar};
    emit changed();
}

void KernelBench::endLive()
{
    if (std::exchange(m_live, std::nullopt))
        emit changed();
}

void KernelBench::choose(const std::string& name)
{
    if (std::exchange(m_chosen, name) != name)
        emit changed();
}

bool KernelBench::canLoad(const KernelVersion& version)
{
    return !version.kernel.code.files.parts.empty() && version.hostCode.empty();
}

void KernelBench::load(const std::string& name)
{
    m_draft.clear();
    m_loaded = m_source = find(name)->kernel.code.files;
    m_inEditor = m_chosen = name;
    emit loaded();
    emit changed();
}

void KernelBench::type(size_t part, const std::string& shown)
{
    m_source.edit(part, m_loaded.parts[part], shown);
    followSource();
    m_chosen = m_inEditor;
    emit changed();
}

/// Finds the version that has the editor's text, or makes one.
void KernelBench::followSource()
{
    const auto hasText = [&](const KernelVersion& version) {
        return version.name != m_draft && version.hostCode.empty() && version.kernel.code.files.hasSameText(m_source);
    };
    if (const auto same = std::ranges::find_if(m_versions, hasText); same != m_versions.end()) {
        m_inEditor = same->name;
        if (std::erase_if(m_versions, [&](const KernelVersion& version) { return version.name == m_draft; }) > 0)
            --m_editCount;
        m_draft.clear();
    } else if (m_draft.empty()) {
        addEdit();
    } else {
        std::ranges::find(m_versions, m_draft, &KernelVersion::name)->kernel.code.files = m_source;
    }
}

void KernelBench::addEdit()
{
    m_inEditor = m_draft = "Edit " + std::to_string(++m_editCount);
    m_versions.insert(m_versions.begin() + 1, versionOfEdit(m_draft, m_source));
}

const KernelVersion& KernelBench::holdEdit()
{
    if (!isEdit(inEditor()))
        addEdit();
    m_draft.clear();
    m_chosen = m_inEditor;
    emit changed();
    return inEditor();
}

void KernelBench::update(const std::string& name, const std::function<void(KernelVersion&)>& change)
{
    const auto found = std::ranges::find(m_versions, name, &KernelVersion::name);
    if (found == m_versions.end())
        return;
    change(*found);
    // What a trial has refuted stays so, for another launch and after a trial that could not apply it.
    const auto hasItsText = [&](const KernelVersion& other) {
        return other.kernel.code.source == found->kernel.code.source && other.hostCode == found->hostCode;
    };
    const auto earlier = std::ranges::find_if(m_refuted, hasItsText);
    const bool isTried = found->trial && found->trial->outcome != FixTrial::NotTried;
    if (earlier != m_refuted.end() && !isTried)
        found->trial = earlier->trial;
    else if (earlier == m_refuted.end() && isTried && found->trial->isRefuting())
        m_refuted.push_back(*found);
    emit changed();
}

const KernelVersion* KernelBench::unsavedEdit() const
{
    if (m_versions.size() < 2)
        return nullptr;
    for (const KernelVersion* version : {best(), &m_versions[1]}) {
        const auto isThat = [&](const KernelSource& saved) { return saved.hasSameText(version->kernel.code.files); };
        if (version && isEdit(*version) && std::ranges::none_of(m_saved, isThat))
            return version;
    }
    return nullptr;
}

Tone toneOf(KernelVersion::Merit merit)
{
    constexpr std::array kTones{Tone::Muted, Tone::Muted, Tone::Good, Tone::Good, Tone::Caution, Tone::Bad};
    return kTones.at(static_cast<size_t>(merit));
}

} // namespace gapline
