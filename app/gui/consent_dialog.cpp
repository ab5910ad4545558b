#include "app/gui/consent_dialog.h"

#include <QMessageBox>
#include <QPushButton>

namespace gapline {

void askConsent(QWidget* window, const QString& question, const std::function<void()>& goOn)
{
    auto* box = new QMessageBox(QMessageBox::Warning, QObject::tr("Allow Side Effects?"), question, QMessageBox::Cancel,
                                window);
    box->setInformativeText(QObject::tr("Go on only if repeating that does no harm. Nothing has been measured yet."));
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    QPushButton* allow = box->addButton(QObject::tr("&Run It Anyway"), QMessageBox::AcceptRole);
    allow->setObjectName("allow");
    box->setDefaultButton(QMessageBox::Cancel);
    QObject::connect(allow, &QPushButton::clicked, window, goOn);
    box->open();
}

} // namespace gapline
