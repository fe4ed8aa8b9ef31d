#pragma once

namespace faro::detail {

/// From now on TERM, INT, HUP and PIPE remove every TemporaryPath, and then end the process as they would have. A
/// signal that the process was started to ignore stays ignored.
void clean_up_on_signals();

/// If such a signal has come, never returns: the errors that the clean-up causes are not worth reporting.
void yield_to_signal();

}  // namespace faro::detail
