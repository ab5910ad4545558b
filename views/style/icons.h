#pragma once

#include <QIcon>

namespace gapline {

enum class Icon : uint8_t {
    Launch,
    Again,
    Pause,
    Stop,
    Open,
    Compare,
    Prove,
    Pin,
    Back,
    Forward,
    WholeRun,
    MainPart,
    OneRound,
    CriticalPath,
    Search,
    Timeline,
    Source,
    Edit,
    Try,
    Tune,
    Export,
    Previous,
    Next,
};

/// It is drawn when it is needed, so it is sharp at any size and follows the theme.
QIcon iconOf(Icon icon);

} // namespace gapline
