// The File menu, with the dialogs that choose what to open and where to save.

#include "app/gui/actions.h"
#include "app/gui/editor.h"
#include "app/gui/png_file.h"
#include "model/export/export.h"
#include "model/html/html_report.h"
#include "model/open/open.h"
#include "model/report/report.h"
#include "views/style/look.h"
#include "views/timeline/timeline_view.h"

#include <QFileDialog>
#include <QMainWindow>
#include <QMenuBar>

namespace gapline {

void Actions::createFileMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(tr("&File"));
    addCommand(menu, "open", tr("&Open…"), {QKeySequence::Open}, [this] {
        chooseFiles(tr("Open a Trace, or Several Ranks"), true,
                    [this](const QStringList& paths) { m_document.open(paths); });
    });
    m_recentMenu = menu->addMenu(tr("Open &Recent"));
    menu->addSeparator();
    addCommand(
        menu, "compare", tr("&Compare with an Earlier Trace…"), {tr("Ctrl+Shift+D")},
        [this] {
            chooseFiles(tr("The Earlier Trace"), false,
                        [this](const QStringList& paths) { m_document.compareWith(paths[0]); });
        },
        true);
    addCommand(
        menu, "compareBefore", tr("Compare with the &Baseline"), {tr("Ctrl+D")},
        [this] {
            if (!m_document.compareWithBaseline())
                named("compare")->trigger();
        },
        true);
    menu->addSeparator();
    addCommand(
        menu, "saveTrace", tr("&Save as a Gapline Trace…"), {tr("Ctrl+Shift+S")},
        [this] {
            saveAs(tr("Saving the trace"), "gapline",
                   [](const Timeline& timeline, const OutputFile& output, const Job& job) {
                       mergeTraces({timeline.trace().source->databasePath()}, output.workingPath(), job);
                   });
        },
        true);
    addCommand(
        menu, "exportHtml", tr("Export as &HTML…"), {tr("Ctrl+Shift+H")},
        [this] {
            saveAs(tr("Exporting as HTML"), "html",
                   [](const Timeline& timeline, const OutputFile& output, const Job& job) {
                       output.write([&](std::FILE* out) { fputs(htmlReport(timeline, nullptr, job).c_str(), out); });
                   });
        },
        true);
    addCommand(
        menu, "saveReport", tr("Save the Report as &Markdown…"), {},
        [this] {
            saveAs(tr("Saving the report"), "md", [](const Timeline& timeline, const OutputFile& output, const Job&) {
                output.write([&](std::FILE* out) {
                    fputs(textReport(timeline.profile(), Markup::Markdown, true).c_str(), out);
                });
            });
        },
        true);
    addCommand(
        menu, "saveView", tr("Save the &View as PNG…"), {}, [this] { saveView(); }, true);
    addCommand(
        menu, "export", tr("&Export for Perfetto…"), {},
        [this] {
            saveAs(tr("Exporting"), "json", [](const Timeline& timeline, const OutputFile& output, const Job& job) {
                output.write([&](std::FILE* out) { exportPerfetto(timeline, out, job); });
            });
        },
        true);
    menu->addSeparator();
    addCommand(menu, "chooseEditor", tr("Choose the E&ditor…"), {}, [this] { chooseEditor(&m_window); });
    addCommand(menu, "quit", tr("&Quit"), {tr("Ctrl+Q")}, [this] { m_window.close(); });
}

void Actions::chooseFiles(const QString& title, bool areSeveral, const std::function<void(const QStringList&)>& take)
{
    const QString folder = m_session.timeline() ? QFileInfo(m_document.path()).path() : QString();
    auto* dialog =
        new QFileDialog(&m_window, title, folder, tr("Traces (*.gapline *.atp *.json *.gz *.txt);;All files (*)"));
    dialog->setFileMode(areSeveral ? QFileDialog::ExistingFiles : QFileDialog::ExistingFile);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QFileDialog::filesSelected, this, take);
    dialog->open();
}

void Actions::saveAs(const QString& title, const QString& extension, const TraceDocument::Save& save)
{
    const QFileInfo trace(m_document.path());
    auto* dialog = new QFileDialog(&m_window, title, trace.path(), "*." + extension);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(extension);
    dialog->selectFile(trace.completeBaseName() + (trace.suffix() == extension ? "-copy." : ".") + extension);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QFileDialog::fileSelected, this, [=, this](const QString& path) {
        if (QFileInfo(path) == trace)
            emit refused(tr("That is the trace itself; choose another name"));
        else
            m_document.save(title, path, extension == "gapline", save);
    });
    dialog->open();
}

void Actions::saveView()
{
    saveAs(tr("Saving the view"), "png",
           [picture = m_panels.view->parentWidget()->grab().toImage()](const Timeline&, const OutputFile& output,
                                                                       const Job&) { writePng(picture, output); });
}

QList<QAction*> Actions::recent() const
{
    return m_recentMenu->actions();
}

void Actions::updateRecent()
{
    for (QAction* action : recent()) {
        m_recentMenu->removeAction(action);
        action->deleteLater();
    }
    for (const QString& path : TraceDocument::recent())
        m_recentMenu->addAction(QString(path).replace('&', "&&"), this, [this, path] { m_document.open({path}); })
            ->setData(path);
    emit recentChanged();
}

} // namespace gapline
