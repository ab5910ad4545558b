#include "views/style/notice_bar.h"

#include "model/base/text.h"
#include "views/style/expanding_label.h"
#include "views/style/look.h"

#include <QApplication>
#include <QHBoxLayout>
#include <QLabel>
#include <QStyle>
#include <QToolButton>

namespace gapline {

QString asSentence(QString message)
{
    const QString firstWord = message.section(' ', 0, 0);
    if (!message.isEmpty() && std::all_of(firstWord.begin(), firstWord.end(), [](QChar c) { return c.isLetter(); }))
        message[0] = message[0].toUpper();
    return message.isEmpty() || message.endsWith('.') ? message : message + '.';
}

NoticeBar::NoticeBar() : m_icon(new QLabel), m_label(new ExpandingLabel("noticeText"))
{
    auto* close = new QToolButton;
    close->setAutoRaise(true);
    close->setText("×");
    close->setAccessibleName(tr("Close"));
    connect(close, &QToolButton::clicked, this, &QWidget::hide);

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 0, 4, 0);
    layout->addWidget(m_icon);
    layout->addWidget(m_label, 1);
    layout->addWidget(close);
    setAutoFillBackground(true);
    hide();
}

void NoticeBar::showText(Level level, const QString& text)
{
    const bool isError = (m_level = level) == Level::Error;
    QPalette tinted = QApplication::palette();
    tinted.setColor(QPalette::Window,
                    blend(tinted.color(QPalette::Base), colourOf(isError ? Tone::Bad : Tone::Caution), 0.13));
    setPalette(tinted);
    const QIcon icon = style()->standardIcon(isError ? QStyle::SP_MessageBoxCritical : QStyle::SP_MessageBoxWarning);
    m_icon->setPixmap(icon.pixmap(fontMetrics().height() + 2));
    m_label->setText(toQString(printableLines(text.toStdString())));
    m_label->setExpanded(isError);
    setVisible(!text.isEmpty());
}

bool NoticeBar::event(QEvent* event)
{
    // Its tint is a palette of its own, which a new theme would leave as it was.
    if (event->type() == QEvent::ApplicationPaletteChange || event->type() == QEvent::PaletteChange) {
        if (const QColor base = QApplication::palette().color(QPalette::Base); std::exchange(m_base, base) != base)
            showText(m_level, text());
    }
    return QFrame::event(event);
}

QString NoticeBar::text() const
{
    return isHidden() ? QString() : m_label->text();
}

} // namespace gapline
