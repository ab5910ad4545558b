#include "views/kernel/launch_chooser.h"

#include "model/analysis/launch_facts.h"
#include "model/base/text.h"
#include "views/panels/kernel_panel.h"
#include "views/style/look.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QSpinBox>

namespace gapline {
namespace {

constexpr int kMostListedKernels = 500;

} // namespace

LaunchChooser::LaunchChooser(Session& session)
    : m_session(session), m_kernels(new QComboBox), m_number(new QSpinBox), m_facts(plainLabel("launchFacts"))
{
    m_kernels->setObjectName("benchKernel");
    m_kernels->setAccessibleName(tr("Kernel"));
    m_kernels->setToolTip(tr("Each kernel with its share of all kernels' time"));
    m_kernels->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_number->setObjectName("benchLaunch");
    m_number->setAccessibleName(tr("Launch"));
    m_number->setPrefix(tr("launch "));
    m_facts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(m_kernels, 4);
    row->addWidget(m_number);
    row->addWidget(m_facts, 5);

    connect(m_kernels, &QComboBox::activated, this, &LaunchChooser::listLaunches);
    connect(m_number, &QSpinBox::valueChanged, this, &LaunchChooser::describe);
    // The list of launches is long, so it is made only when somebody chooses.
    connect(&session, &Session::timelineChanged, this, [this] {
        const Index earlier = launch();
        m_launches.clear();
        if (isVisible())
            choose(earlier);
    });
}

Index LaunchChooser::launch() const
{
    return m_launches.empty() ? kNoIndex : m_launches[static_cast<size_t>(m_number->value() - 1)];
}

void LaunchChooser::choose(Index launch)
{
    listKernels();
    const Trace* trace = m_session.isReady() ? &m_session.timeline()->trace() : nullptr;
    if (launch == kNoIndex)
        launch = selectedLaunchOf(m_session);
    if (trace && launch < trace->commands.size())
        m_kernels->setCurrentIndex(std::max(0, m_kernels->findData(trace->commands[launch].name)));
    listLaunches();
    if (const auto found = std::ranges::find(m_launches, launch); found != m_launches.end())
        m_number->setValue(static_cast<int>(found - m_launches.begin()) + 1);
}

void LaunchChooser::listKernels()
{
    m_kernels->clear();
    if (!m_session.isReady())
        return;
    const Profile& profile = m_session.timeline()->profile();
    int64_t allNs = 0;
    for (const Total& total : profile.totals.kernels)
        allNs += total.estimatedNs();
    for (const Total& total : profile.totals.kernels) {
        if (!profile.trace.commands[total.example].does(effect::Launch) || m_kernels->count() == kMostListedKernels)
            continue;
        const std::string share = total.estimatedNs() > 0 ? formatShare(total.estimatedNs(), allNs) : "untimed";
        m_kernels->addItem(toQString(fmt::format("{}   {}", share, total.name)), total.key);
    }
}

void LaunchChooser::listLaunches()
{
    m_launches.clear();
    if (m_kernels->count() > 0) {
        const Profile& profile = m_session.timeline()->profile();
        const Index name = m_kernels->currentData().toUInt();
        for (Index i = 0; i < profile.trace.commands.size(); ++i) {
            if (profile.trace.commands[i].name == name && profile.trace.commands[i].does(effect::Launch))
                m_launches.push_back(i);
        }
        m_typical = typicalLaunchOf(profile.trace, *std::ranges::find(profile.totals.kernels, name, &Total::key));
    }
    {
        const QSignalBlocker quiet(m_number);
        m_number->setRange(1, std::max(1, static_cast<int>(m_launches.size())));
        m_number->setSuffix(tr(" of %1").arg(m_launches.size()));
        m_number->setValue(static_cast<int>(std::ranges::find(m_launches, m_typical) - m_launches.begin()) + 1);
    }
    setEnabled(!m_launches.empty());
    describe();
}

void LaunchChooser::describe()
{
    QStringList facts;
    if (const Index index = launch(); index != kNoIndex) {
        const Trace& trace = m_session.timeline()->trace();
        const Command& command = trace.commands[index];
        if (index == m_typical)
            facts << tr("typical");
        if (command.hasRun())
            facts << tr("%1 in the trace").arg(toQString(formatDuration(command.runNs())));
        if (command.geometry != kNoIndex)
            facts << toQString(describeGeometry(trace.geometries[command.geometry]));
    }
    m_facts->setText(facts.join("  ·  "));
    emit chosen();
}

} // namespace gapline
