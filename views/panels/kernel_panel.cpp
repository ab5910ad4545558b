#include "views/panels/kernel_panel.h"

#include "model/analysis/launch_facts.h"
#include "model/base/text.h"
#include "views/panels/code_excerpt.h"
#include "views/style/highlighter.h"
#include "views/style/icons.h"
#include "views/style/look.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QScrollArea>
#include <QSplitter>
#include <QToolButton>

namespace gapline {
namespace {

constexpr size_t kMostKernels = 500;

QString factsInHtml(const Trace& trace, Index launch, int64_t runNs)
{
    const LaunchFacts facts = factsOf(trace, launch);
    std::vector<KernelFact> rows = describeFacts(facts.resources, facts.occupancy);
    if (const Index geometry = trace.commands[launch].geometry; geometry != kNoIndex)
        rows.insert(rows.begin(), {"Work size", describeGeometry(trace.geometries[geometry])});
    rows.push_back({"Arguments", facts.argumentBytes > 0 ? formatBytes(facts.argumentBytes) : "unknown"});
    const QString muted = colourOf(Tone::Muted).name();
    QString html = "<table>";
    for (const auto& [name, value] : rows)
        html += QString("<tr><td style='color:%1'><nobr>%2&nbsp;&nbsp;</nobr></td><td>%3</td></tr>")
                    .arg(muted, toQString(name), toQString(value.value_or("unknown")).toHtmlEscaped());
    return html + "</table><p>" + toQString(judgeAgainstDevice(trace, launch, runNs)).toHtmlEscaped() + "</p>";
}

} // namespace

Index selectedLaunchOf(const Session& session)
{
    const std::optional<Item>& item = session.selection();
    if (!item || item->kind > Item::Command || !session.isReady())
        return kNoIndex;
    const Trace& trace = session.timeline()->trace();
    const Index command = item->kind == Item::Call ? trace.calls[item->index].command() : item->index;
    return command != kNoIndex && trace.commands[command].does(effect::Launch) ? command : kNoIndex;
}

KernelPanel::KernelPanel(Session& session)
    : LazyPanel(session), m_kernels(new QComboBox), m_tune(new QToolButton), m_facts(wrappedLabel("facts")),
      m_code(new TextPane)
{
    m_kernels->setObjectName("kernelChoice");
    m_kernels->setAccessibleName(tr("Kernel"));
    m_kernels->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_tune->setObjectName("tuneKernel");
    m_tune->setText(tr("Tune…"));
    m_tune->setToolTip(tr("Open this launch in the workbench: each line's cost, rewrites, and your own edits"));
    m_tune->setIcon(iconOf(Icon::Tune));
    m_tune->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_facts->setTextFormat(Qt::RichText);
    m_facts->setAlignment(Qt::AlignTop);
    m_facts->setContentsMargins(6, 2, 6, 2);
    m_code->setObjectName("kernelCode");
    m_code->setPlaceholderText(tr("The trace has no source for this kernel."));
    new Highlighter(m_code, Highlighter::Code);

    auto* head = new QWidget;
    auto* row = new QHBoxLayout(head);
    row->setContentsMargins(4, 3, 4, 3);
    row->addWidget(m_kernels, 1);
    row->addWidget(m_tune);
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setWidgetResizable(true);
    scroll->setWidget(m_facts);
    auto* halves = new QSplitter;
    halves->addWidget(stackIn(new QWidget, {head, scroll}, scroll));
    halves->addWidget(m_code);
    halves->setSizes({2000, 2600});
    stackIn(this, {halves}, halves);
    setFocusProxy(m_kernels);

    connect(&session, &Session::timelineChanged, this, &KernelPanel::listKernels);
    connect(&session, &Session::selectionChanged, this, &KernelPanel::followSelection);
    connect(m_kernels, &QComboBox::currentIndexChanged, this, &LazyPanel::invalidate);
    connect(m_tune, &QToolButton::clicked, this, [this] { emit m_session.tuneAsked(launch()); });
}

void KernelPanel::listKernels()
{
    {
        const QSignalBlocker quiet(m_kernels);
        const QString chosen = m_kernels->currentText();
        m_kernels->clear();
        const Totals* totals = m_session.isReady() ? &m_session.timeline()->profile().totals : nullptr;
        for (size_t i = 0; totals && i < std::min(totals->kernels.size(), kMostKernels); ++i)
            m_kernels->addItem(toQString(totals->kernels[i].name));
        m_kernels->setCurrentText(chosen);
    }
    invalidate();
}

void KernelPanel::followSelection()
{
    const Index selected = selectedLaunchOf(m_session);
    if (selected == kNoIndex)
        return;
    const Trace& trace = m_session.timeline()->trace();
    m_kernels->setCurrentText(toQString(trace.names[trace.commands[selected].name]));
    invalidate();
}

Index KernelPanel::launch() const
{
    if (!m_session.isReady() || m_kernels->currentIndex() < 0)
        return kNoIndex;
    const Profile& profile = m_session.timeline()->profile();
    const Total& total = profile.totals.kernels[static_cast<size_t>(m_kernels->currentIndex())];
    if (const Index selected = selectedLaunchOf(m_session);
        selected != kNoIndex && profile.trace.commands[selected].name == total.key)
        return selected;
    return typicalLaunchOf(profile.trace, total);
}

void KernelPanel::refresh()
{
    const Index shown = launch();
    m_reading.cancel();
    m_code->clear();
    m_tune->setEnabled(shown != kNoIndex && m_session.timeline()->trace().commands[shown].does(effect::Launch));
    if (shown == kNoIndex)
        return m_facts->setText(tr("The trace has no kernel."));
    const Command& command = m_session.timeline()->trace().commands[shown];
    m_facts->setText(factsInHtml(m_session.timeline()->trace(), shown, command.hasRun() ? command.runNs() : 0));
    const auto read = [this, shown, timeline = m_session.timeline()](const Job&) -> LatestJob::Delivery {
        const Trace& trace = timeline->trace();
        const StoredDetails stored = readDetails(trace.source->databasePath(), CallId::None, trace.commandIds[shown]);
        return [this, excerpt = excerptOfKernel(stored.kernelSource, trace.names[trace.commands[shown].name])] {
            showExcerpt(m_code, excerpt);
        };
    };
    m_reading.start({}, read, [this](const QString& message) { m_code->setPlainText(message); });
}

} // namespace gapline
