#include "app/gui/repeat_fields.h"

#include "views/style/look.h"

#include <QCheckBox>
#include <QHBoxLayout>
#include <QLineEdit>

namespace gapline {

RepeatFields::RepeatFields(const RepeatOptions& repeat)
    : m_repeat(repeat), m_ignored(new QLineEdit(toQString(repeat.ignored))), m_sandbox(new QCheckBox(tr("Sand&box")))
{
    m_ignored->setObjectName("ignored");
    m_ignored->setPlaceholderText(tr("A regular expression for lines and files that are no results"));
    m_sandbox->setObjectName("sandbox");
    m_sandbox->setChecked(repeat.isolates);
    m_sandbox->setToolTip(tr("Switch it off for a program that fails in the sandbox"));
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(m_ignored, 1);
    row->addWidget(m_sandbox);
    setFocusProxy(m_ignored);
}

RepeatOptions RepeatFields::options() const
{
    RepeatOptions repeat = m_repeat;
    repeat.ignored = m_ignored->text().toStdString();
    repeat.isolates = m_sandbox->isChecked();
    repeat.isFromDialog = true;
    return repeat;
}

QString describePairs(const RepeatOptions& repeat)
{
    if (repeat.leastPairs == 0)
        return RepeatFields::tr("It all takes five minutes at most, unless the program is slow.");
    return RepeatFields::tr("It times %1 new pairs of runs, and their result replaces the earlier one.")
        .arg(repeat.leastPairs);
}

} // namespace gapline
