// What the kernel workbench saves.

#include "app/gui/kernel_workbench.h"
#include "model/base/text.h"
#include "views/style/notice_bar.h"

#include <QFileDialog>
#include <QMainWindow>

namespace gapline {
namespace {

std::function<void(const OutputFile&)> writerOfText(std::string text)
{
    return [text = std::move(text)](const OutputFile& output) {
        output.write([&](std::FILE* stream) { fwrite(text.data(), 1, text.size(), stream); });
    };
}

} // namespace

void KernelWorkbench::saveFile(const QString& title, const QString& ending, OutputFile::Readers readers,
                               const std::function<void(const OutputFile&)>& write,
                               const std::function<void(const QString&)>& saved)
{
    auto* dialog = new QFileDialog(&m_window, title, toQString(m_work.subject()->program.folder));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(toQString(baseName(printable(m_bench.kernel()))) + ending);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    const auto save = [=, this](const QString& path) {
        try {
            OutputFile output(path.toStdString(), true, readers);
            write(output);
            output.keep();
            saved(path);
        } catch (const std::exception& error) {
            showError(QString::fromUtf8(causeOf(error)));
        }
    };
    connect(dialog, &QFileDialog::fileSelected, this, save, Qt::QueuedConnection);
    dialog->open();
}

void KernelWorkbench::saveVersion(const KernelVersion& version, const Then& then)
{
    const KernelSource& source = version.kernel.code.files;
    const auto hasSameHeader = [](const SourcePart& part, const SourcePart& original) {
        return !part.isHeader || part.text == original.text;
    };
    // Only a patch holds the edit of a header.
    const bool hasSameHeaders =
        std::ranges::equal(source.parts, m_bench.original().kernel.code.files.parts, hasSameHeader);
    if (!version.kernel.patch.capturedName.empty() && hasSameHeaders)
        saveSource(source, then);
    else
        savePatch(source, then);
}

void KernelWorkbench::savePatch(const KernelSource& source, const Then& then)
{
    if (!m_work.acceptsSecretsOf(source))
        return;
    KernelPatch patch;
    try {
        patch = m_work.patchOf(source);
    } catch (const Error& error) {
        return showError(QString::fromUtf8(error.what()));
    }
    const auto saved = [=, this](const QString& path) {
        m_bench.noteSaved(source);
        const QString folder = patch.folder.empty() ? QDir::currentPath() : toQString(patch.folder);
        const QString text = tr("Saved %1. It applies in the folder %2.").arg(path, folder);
        emit m_document.status(text);
        if (!patch.capturedName.empty())
            m_view->notice().showText(NoticeBar::Level::Warning,
                                      tr("The patch is against no file of yours, but against the text that the driver "
                                         "got, as %1. Saving the source of the Original gives that text.")
                                          .arg(toQString(patch.capturedName)));
        if (then)
            then();
    };
    saveFile(tr("Save the Patch"), ".patch", OutputFile::Readers::AsUsual, writerOfText(patch.exactDiff), saved);
}

void KernelWorkbench::saveSource(const KernelSource& source, const Then& then)
{
    if (!m_work.acceptsSecretsOf(source))
        return;
    const auto saved = [=, this](const QString& path) {
        // The file has no headers, so it does not hold an edit of one.
        KernelSource written = m_bench.original().kernel.code.files;
        for (size_t i = 0; i < source.parts.size() && !source.parts[i].isHeader; ++i)
            written.parts[i] = source.parts[i];
        m_bench.noteSaved(written);
        emit m_document.status(tr("Saved %1").arg(path));
        if (then)
            then();
    };
    const bool isOriginal = source.hasSameText(m_bench.original().kernel.code.files);
    saveFile(tr("Save the Source"), isOriginal ? ".captured.cl" : ".edited.cl", OutputFile::Readers::AsUsual,
             writerOfText(source.driversText()), saved);
}

void KernelWorkbench::saveCapture()
{
    saveFile(
        tr("Save the Capture"), ".capture", OutputFile::Readers::Owner,
        [capture = m_work.subject()->capturePath()](const OutputFile& output) { output.copyFrom(capture); },
        [this](const QString& path) {
            emit m_document.status(tr("Saved %1. It holds your data and your code.").arg(path));
        });
}

} // namespace gapline
