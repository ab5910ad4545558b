#pragma once

#include "views/session/session.h"

#include <QScrollArea>

namespace gapline {

/// What has been measured of the trace's program, each with its runs as dots: the proofs of edits, the latest first,
/// and then the trials of fixes. Those that are being timed come before all.
class ProofPanel : public QScrollArea {
    Q_OBJECT

public:
    explicit ProofPanel(Session& session);

protected:
    void changeEvent(QEvent* event) override;

private:
    void rebuild();

    Session& m_session;
};

} // namespace gapline
