// Sets and removes the handler of the sampling signal. A VM under `isoprof record` holds two copies
// of this code, the preloaded one and libisoprof's, and libisoprof's handler must end up on top.
#pragma once

namespace isoprof {

// Unless it is set. Signals that are not ours go on to the handler that this displaces.
void InstallHandler(int signal);
// For the start of a session. Does nothing after InstallHandlerEarly.
void InstallHandlerOnDemand(int signal);
// For the preloaded library. Its interrupter may first run when libisoprof has set a handler.
void InstallHandlerEarly(int signal);
// Only while none of our signals can be on its way.
void RemoveHandler(int signal);

}  // namespace isoprof
