// The toolbar, with its search field.

#include "app/gui/actions.h"
#include "app/gui/run_chooser.h"
#include "views/session/stepper.h"
#include "views/style/icons.h"
#include "views/style/look.h"

#include <QGuiApplication>
#include <QLayout>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenu>
#include <QToolBar>

namespace gapline {
namespace {

constexpr int kSearchDelayMs = 200;
/// Room for "12 of 1,234" and the start of a title.
constexpr int kStepperColumns = 14;

/// Gives as many buttons their texts as the toolbar has room for, so that none goes into its overflow menu.
class ToolBarFitter : public QObject {
public:
    /// The first of `labelled` is the last to lose its text.
    ToolBarFitter(QToolBar* tools, QList<QAction*> labelled)
        : QObject(tools), m_tools(tools), m_labelled(std::move(labelled))
    {
        tools->installEventFilter(this);
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        if (event->type() != QEvent::Resize)
            return false;
        for (QAction* action : std::as_const(m_labelled))
            action->setPriority(QAction::NormalPriority);
        for (qsizetype i = m_labelled.size() - 1; i >= 0 && neededWidth() > m_tools->width(); --i)
            m_labelled[i]->setPriority(QAction::LowPriority);
        return false;
    }

private:
    int neededWidth() const
    {
        int width = kStepperColumns * m_tools->fontMetrics().horizontalAdvance('n');
        for (QAction* action : m_tools->actions()) {
            const QWidget* widget = m_tools->widgetForAction(action);
            const bool isFixed = widget->minimumWidth() == widget->maximumWidth();
            width += (isFixed ? widget->width() : widget->sizeHint().width()) + m_tools->layout()->spacing();
        }
        return width;
    }

    QToolBar* m_tools;
    QList<QAction*> m_labelled;
};

} // namespace

void Actions::createToolBar()
{
    QToolBar* tools = m_window.addToolBar(tr("Toolbar"));
    tools->setObjectName("toolbar");
    tools->setMovable(false);
    tools->toggleViewAction()->setVisible(false);
    tools->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const int side = m_window.fontMetrics().height() + 2;
    tools->setIconSize({side, side});
    // One without a text shows its icon alone.
    const auto add = [&](const char* name, Icon icon, const QString& text = {}) {
        QAction* action = named(name);
        action->setIcon(iconOf(icon));
        action->setIconVisibleInMenu(!action->isCheckable());
        action->setIconText(text);
        action->setPriority(text.isEmpty() ? QAction::LowPriority : QAction::NormalPriority);
        tools->addAction(action);
    };
    add("launch", Icon::Launch, tr("Launch"));
    add("again", Icon::Again, tr("Again"));
    add("pause", Icon::Pause);
    add("stop", Icon::Stop);
    auto* stop = qobject_cast<QToolButton*>(tools->widgetForAction(named("stop")));
    stop->setMenu(new QMenu(stop));
    stop->menu()->addActions({named("stop"), named("leaveRunning")});
    stop->setPopupMode(QToolButton::MenuButtonPopup);
    tools->addSeparator();
    add("tryAll", Icon::Try, tr("Try all"));
    add("compareBefore", Icon::Compare, tr("Compare"));
    add("prove", Icon::Prove, tr("Prove"));
    tools->addSeparator();
    add("open", Icon::Open, tr("Open"));
    add("exportHtml", Icon::Export, tr("Export"));
    QAction* chooser = tools->addWidget(new RunChooser(m_document));
    connect(named("runs"), &QAction::enabledChanged, chooser, &QAction::setEnabled);
    tools->addSeparator();
    add("back", Icon::Back);
    add("forward", Icon::Forward);
    add("all", Icon::WholeRun, tr("Whole run"));
    add("mainPart", Icon::MainPart, tr("Main part"));
    add("round", Icon::OneRound, tr("One round"));
    add("path", Icon::CriticalPath, tr("Critical path"));
    tools->addSeparator();
    createSearch(tools);
    new ToolBarFitter(tools, {named("launch"), named("again"), named("prove"), named("compareBefore"), named("tryAll"),
                              named("exportHtml"), named("round"), named("all"), named("mainPart"), named("path"),
                              named("open")});
}

void Actions::createSearch(QToolBar* tools)
{
    m_search->addAction(iconOf(Icon::Search), QLineEdit::LeadingPosition);
    m_search->setObjectName("search");
    m_search->setPlaceholderText(tr("Name, or file:line"));
    m_search->setToolTip(tr("Search (/)"));
    m_search->setClearButtonEnabled(true);
    m_search->setFixedWidth(21 * m_window.fontMetrics().horizontalAdvance('n'));
    auto* delay = new QTimer(this);
    delay->setSingleShot(true);
    const auto search = [this, delay] {
        delay->stop();
        const std::string text = m_search->text().trimmed().toStdString();
        text.empty() ? m_session.clearEvents() : m_session.findEvents(eventsNamed(text));
    };
    connect(delay, &QTimer::timeout, this, search);
    connect(m_search, &QLineEdit::textChanged, delay, [delay] { delay->start(kSearchDelayMs); });
    connect(m_search, &QLineEdit::returnPressed, this, [this, search] {
        const bool isShown = m_session.events() && toQString(m_session.events()->title) == m_search->text().trimmed();
        isShown ? m_session.step(QGuiApplication::keyboardModifiers() & Qt::ShiftModifier ? -1 : 1) : search();
    });
    tools->addWidget(m_search);
    auto* stepper = new Stepper(m_session, true);
    stepper->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    stepper->setContentsMargins(4, 0, 0, 0);
    tools->addWidget(stepper);
}

} // namespace gapline
