#include "views/timeline/legend.h"

#include <QPainter>

namespace gapline {
namespace {

constexpr int kLegendMargin = 8;
constexpr int kSwatchWidth = 11;
constexpr int kSwatchGap = 3;
constexpr int kEntryGap = 8;
constexpr size_t kMostKernels = 3; // The Overview and the Kernels tab have them all.

std::vector<Legend::Group> groupsIn(const Timeline& timeline)
{
    const Profile& profile = timeline.profile();
    std::vector<Legend::Group> groups;
    const auto add = [&](Look look, bool isThere, const QString& name = {}) {
        if (isThere)
            groups.back().entries.push_back({name.isEmpty() ? nameOf(look).toLower() : name, look});
    };
    const auto hasRole = [&](CallRole role) {
        return std::any_of(profile.trace.functions.begin(), profile.trace.functions.end(),
                           [&](const Function& f) { return f.role == role; });
    };
    groups.push_back({Legend::tr("Calls")});
    add(Look::Enqueue, hasRole(CallRole::Enqueue));
    add(Look::Wait, !profile.trace.calls.empty());
    add(Look::Build, hasRole(CallRole::Build));
    add(Look::OtherCall, !profile.trace.calls.empty(), Legend::tr("other"));
    add(Look::FailedCall,
        std::any_of(profile.totals.functions.begin(), profile.totals.functions.end(),
                    [](const Total& total) { return total.errorCount > 0; }),
        Legend::tr("failed"));
    add(Look::Tracer, !profile.trace.tracerSpans.empty());

    groups.push_back({Legend::tr("Host code")});
    for (const Look state : {Look::ThreadRunning, Look::ThreadRunnable, Look::ThreadAsleep})
        add(state, !profile.trace.samples.isEmpty());

    groups.push_back({Legend::tr("Waiting")});
    for (const Look stage : {Look::QueuedToSubmit, Look::SubmitToStart})
        add(stage, !profile.work.isEmpty());

    groups.push_back({Legend::tr("Running")});
    for (const Total& total :
         std::span(profile.totals.kernels).first(std::min(profile.totals.kernels.size(), kMostKernels)))
        groups.back().entries.push_back({toQString(total.name.substr(0, 200)), Look::Kernel,
                                         kernelColour(timeline.kernelSlots().slotOf(total.name).value_or(0))});
    add(Look::Transfer, !profile.totals.transfers.empty());
    if (profile.trace.estimatedCount > 0)
        groups.back().entries.push_back({Legend::tr("estimated"), Look::Marker, {}, true});

    groups.push_back({Legend::tr("Gaps")});
    for (const Cause cause : kCauses) {
        const auto hasCause = [&](const DeviceActivity& activity) {
            return 200 * activity.idleByCause[cause] > activity.idleNs;
        };
        add(lookOf(cause), std::any_of(profile.devices.begin(), profile.devices.end(), hasCause), labelOf(cause));
    }
    const auto hasUntimed = [](const DeviceActivity& activity) { return activity.untimedNs > 0; };
    add(Look::Untimed, std::ranges::any_of(profile.devices, hasUntimed));
    std::erase_if(groups, [](const Legend::Group& group) { return group.entries.empty(); });
    return groups;
}

} // namespace

Legend::Legend(Session& session, QWidget* parent) : QWidget(parent)
{
    connect(&session, &Session::timelineChanged, this, [this, &session] {
        m_groups = session.isReady() ? groupsIn(*session.timeline()) : std::vector<Group>();
        resizeEvent(nullptr);
        update();
    });
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.88);
    setFont(small);
    setAccessibleName(tr("Legend"));
}

int Legend::flow(QPainter* painter) const
{
    const QFontMetrics metrics = fontMetrics();
    const int lineHeight = metrics.height() + 2;
    QPoint at(kLegendMargin, 2);
    for (const Group& group : m_groups) {
        for (const Entry& entry : group.entries) {
            const QString lead = &entry == group.entries.data() ? group.lane + ": " : QString();
            const QString name = metrics.elidedText(entry.name, Qt::ElideMiddle, 22 * metrics.averageCharWidth());
            const int leadWidth = metrics.horizontalAdvance(lead);
            const int entryWidth = leadWidth + kSwatchWidth + kSwatchGap + metrics.horizontalAdvance(name);
            if (at.x() > kLegendMargin && at.x() + entryWidth > width() - kLegendMargin)
                at = {kLegendMargin, at.y() + lineHeight};
            if (painter) {
                const QRect line(at, QSize(entryWidth + kEntryGap, lineHeight));
                const QRect swatch(at.x() + leadWidth, at.y() + 2, kSwatchWidth, lineHeight - 4);
                painter->setPen(colourOf(Tone::Muted));
                painter->drawText(line, Qt::AlignVCenter, lead);
                if (entry.colour.isValid())
                    paintSolid(*painter, swatch, entry.colour);
                else
                    paintLook(*painter, swatch, entry.look);
                if (entry.isEstimate)
                    paintEstimateMark(*painter, swatch);
                painter->setPen(palette().color(QPalette::WindowText));
                painter->drawText(line.adjusted(leadWidth + kSwatchWidth + kSwatchGap, 0, 0, 0), Qt::AlignVCenter,
                                  name);
            }
            at.rx() += entryWidth + kEntryGap;
        }
        at.rx() += kEntryGap;
    }
    return at.y() + lineHeight + 1;
}

void Legend::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    flow(&painter);
}

void Legend::resizeEvent(QResizeEvent* /*event*/)
{
    setFixedHeight(flow(nullptr));
}

} // namespace gapline
