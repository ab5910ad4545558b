#include "views/panels/flame_panel.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "views/panels/bottom_up_view.h"
#include "views/panels/code_colours.h"
#include "views/panels/flame_view.h"
#include "views/panels/table_panels.h"
#include "views/style/look.h"

#include <QComboBox>
#include <QEvent>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QScrollArea>
#include <QStackedWidget>
#include <QToolButton>

namespace gapline {
namespace {

std::vector<std::string> titlesOf(const Timeline& timeline, const std::vector<CallNode>& nodes)
{
    constexpr size_t kMostCharacters = 300;
    std::vector<std::string> titles;
    for (const CallNode& node : nodes) {
        std::string title(node.level.name.substr(0, kMostCharacters));
        const std::string& place = timeline.trace().sites[node.level.site].shortPlace;
        if (node.parent == kNoIndex) {
            const std::optional<size_t> lane = timeline.laneOf(LaneKind::HostCode, node.thread);
            std::string_view thread = lane ? std::string_view(timeline.lanes()[*lane].fullTitle) : "thread";
            dropSuffix(thread, " host code");
            title = thread;
        } else if (node.level.kind == HostLevel::Own && !place.empty() && place != title) {
            title.append(CallTree::kBeforePlace).append(place);
        }
        titles.push_back(std::move(title));
    }
    return titles;
}

/// Each colour with its name and its share. No text of the trace is in it.
QString markupOfKinds(const CallTree& tree, const SampledTimes& times)
{
    QStringList kinds;
    for (const auto& [kind, ns] : tree.selfByKind()) {
        kinds << QString("<span style='color:%1'>■</span>&nbsp;%2&nbsp;%3")
                     .arg(colourOf(kind).name(), nameOf(kind),
                          toQString(times.formatShare(ns, tree.totalNs(kNoIndex))).toHtmlEscaped());
    }
    return kinds.join(" &nbsp; ");
}

} // namespace

FlamePanel::FlamePanel(Session& session)
    : LazyPanel(session), m_weight(new QComboBox), m_search(new QLineEdit), m_caption(plainLabel("flameCaption")),
      m_kinds(plainLabel("flameKinds")), m_source(new QToolButton), m_pages(new QStackedWidget), m_view(new FlameView),
      m_table(new BottomUpView)
{
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(m_view);
    m_pages->addWidget(scroller);
    m_pages->addWidget(m_table);
    m_kinds->setTextFormat(Qt::RichText);
    m_kinds->setContentsMargins(6, 1, 6, 2);
    m_kinds->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    stackIn(this, {makeControls(), m_pages, m_kinds}, m_pages);
    setFocusProxy(m_view);

    connect(&session, &Session::timelineChanged, this, [this](bool isAnotherTrace) {
        m_job.cancel();
        if (isAnotherTrace || !isVisible())
            showTree(nullptr, std::make_shared<CallTree>());
        invalidate();
    });
    connect(&session, &Session::rangeChanged, this, &LazyPanel::invalidate);
    connect(&session, &Session::selectionChanged, this, [this] {
        if (selectedGap() != m_gap)
            invalidate();
    });
    connect(m_weight, &QComboBox::currentIndexChanged, this, &LazyPanel::invalidate);
    connect(m_search, &QLineEdit::textChanged, this, &FlamePanel::search);
    const auto offerSource = [this] { m_source->setEnabled(frameWithSource() != nullptr); };
    connect(m_view, &FlameView::chosenChanged, this, offerSource);
    connect(m_table->selectionModel(), &QItemSelectionModel::currentChanged, this, offerSource);
    connect(m_pages, &QStackedWidget::currentChanged, this, offerSource);
    connect(m_view, &FlameView::activated, m_source, &QToolButton::click);
    connect(m_table, &QTreeView::activated, m_source, &QToolButton::click);
    connect(m_source, &QToolButton::clicked, this, &FlamePanel::showSource);
}

QWidget* FlamePanel::makeControls()
{
    auto* controls = new QWidget;
    auto* row = new QHBoxLayout(controls);
    row->setContentsMargins(4, 3, 4, 3);
    const auto addChoice = [&](const char* name, const QString& text, QWidget* focused) {
        auto* button = new QToolButton;
        button->setObjectName(name);
        button->setText(text);
        button->setCheckable(true);
        button->setAutoExclusive(true);
        button->setAutoRaise(true);
        button->setChecked(row->count() == 0);
        connect(button, &QToolButton::clicked, this, [this, focused, page = row->count()] {
            m_pages->setCurrentIndex(page);
            setFocusProxy(focused);
            focused->setFocus();
        });
        row->addWidget(button);
    };
    addChoice("showFlames", tr("Top-down"), m_view);
    addChoice("showBottomUp", tr("Bottom-up"), m_table);
    m_weight->setObjectName("flameWeight");
    m_weight->setAccessibleName(tr("Time"));
    m_weight->addItems({tr("All time"), tr("Device-idle time")});
    m_search->setObjectName("flameSearch");
    m_search->setAccessibleName(tr("Find functions"));
    m_search->setPlaceholderText(tr("Function, file or library"));
    m_search->setClearButtonEnabled(true);
    m_search->setMaximumWidth(30 * fontMetrics().averageCharWidth());
    m_caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_source->setObjectName("flameSource");
    m_source->setText(tr("Source"));
    m_source->setToolTip(tr("Show the chosen function's lines, with their times. A double click does the same."));
    m_source->setEnabled(false);
    row->addWidget(m_weight);
    row->addWidget(m_search, 1);
    row->addWidget(m_caption, 2);
    row->addWidget(m_source);
    return controls;
}

void FlamePanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        invalidate();
}

std::optional<TimeRange> FlamePanel::selectedGap() const
{
    const std::optional<Item>& item = m_session.selection();
    if (m_session.range() || !item || item->kind != Item::Gap)
        return std::nullopt;
    return m_session.timeline()->profile().extentOf(*item);
}

void FlamePanel::refresh()
{
    if (!m_session.isReady())
        return m_caption->clear();
    m_gap = selectedGap();
    const auto work =
        [this, timeline = m_session.timeline(), isIdleOnly = m_weight->currentIndex() == 1,
         range = m_session.range().value_or(m_gap.value_or(TimeRange()))](const Job& job) -> LatestJob::Delivery {
        const std::vector<CallNode> nodes = buildCallTree(timeline->profile(), range, job);
        const auto tree =
            std::make_shared<const CallTree>(timeline->trace(), nodes, titlesOf(*timeline, nodes), isIdleOnly);
        return [this, timeline, tree] { showTree(timeline, tree); };
    };
    m_job.start(tr("Summing samples"), work, [this](const QString& message) { m_caption->setText(message); });
}

void FlamePanel::showTree(std::shared_ptr<const Timeline> timeline, std::shared_ptr<const CallTree> tree)
{
    m_times = timeline ? SampledTimes(timeline->trace()) : SampledTimes();
    // The views let go of the old tree while its timeline is still there.
    m_table->functions().setTree(std::make_shared<CallTree>(), {}, m_times);
    m_view->setTree(tree, m_times);
    m_tree = std::move(tree);
    m_shown = std::move(timeline);
    m_kinds->setText(markupOfKinds(*m_tree, m_times));
    search();
}

void FlamePanel::search()
{
    const std::string text = m_search->text().trimmed().toStdString();
    const std::vector<bool> matches = text.empty() ? std::vector<bool>() : m_tree->find(text);
    m_view->setMatches(matches);
    m_table->functions().setTree(m_tree, matches, m_times);
    m_source->setEnabled(frameWithSource() != nullptr);
    const int64_t wholeNs = m_tree->totalNs(kNoIndex);
    const int64_t matchedNs = m_tree->timeUnder(matches);
    if (text.empty() || wholeNs == 0)
        m_caption->setText(hint());
    else if (matchedNs == 0)
        m_caption->setText(tr("No function matches."));
    else
        m_caption->setText(tr("Matches take %1 of %2 (%3)")
                               .arg(toQString(m_times.format(matchedNs)), toQString(m_times.format(wholeNs)),
                                    toQString(m_times.formatShare(matchedNs, wholeNs))));
}

QString FlamePanel::hint() const
{
    if (!m_shown)
        return {};
    if (m_shown->trace().samples.isEmpty())
        return tr("This trace has no samples. Launch the program from here to get them.");
    const QString scope =
        m_gap ? tr(" in the selected gap of %1").arg(toQString(formatDuration(m_gap->lengthNs()))) : scopeOf(m_session);
    const int64_t wholeNs = m_tree->totalNs(kNoIndex);
    if (wholeNs > 0)
        return tr("%1 sampled%2").arg(toQString(m_times.format(wholeNs)), scope.isEmpty() ? tr(" in the run") : scope);
    if (m_tree->isIdleOnly())
        return tr("No sample%1 fell while a device waited for its thread.").arg(scope);
    return tr("There are no samples%1.").arg(scope);
}

CallTree::Row::Path FlamePanel::chosen() const
{
    if (m_pages->currentWidget() == m_table)
        return m_table->chosen();
    return {m_view->chosenIndex(), m_view->chosenIndex()};
}

const SampledFrame* FlamePanel::frameWithSource() const
{
    const CallTree::Row::Path path = chosen();
    for (Index node = path.caller; node != kNoIndex; node = m_tree->node(node).parent) {
        const SampledFrame* frame = m_tree->frameOf({path.function, node});
        if (!frame || frame->file.empty())
            continue;
        // A compiled library's file is seldom on this machine, and the user's line that calls it says more.
        if (m_tree->kindOf(node) == CodeKind::Own || (node == path.caller && frame->kind == FrameKind::Python))
            return frame;
    }
    return nullptr;
}

void FlamePanel::showSource()
{
    // A running program's trace may have been loaded again since.
    const SampledFrame* frame = frameWithSource();
    if (!frame || m_shown != m_session.timeline())
        return;
    const std::string place = m_tree->siteOf(*frame).place;
    const CallNode& function = m_tree->node(chosen().function);
    m_session.select(Item{Item::Samples, function.sample, function.thread});
    emit m_session.frameAsked(place);
    emit m_session.sourceAsked();
}

} // namespace gapline
