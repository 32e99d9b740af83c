// Sets and removes the handler of the sampling signal. A VM under `isoprof record` holds two copies
// of this code, the preloaded one and libisoprof's, and libisoprof's handler must end up on top.
#pragma once

namespace isoprof {

// Does nothing if the handler is set. It passes other signals on to the one that it displaces.
void InstallHandler(int signal);
// For the start of a session. Does nothing after InstallHandlerEarly.
void InstallHandlerOnDemand(int signal);
// For the preloaded library, whose interrupter may first run after libisoprof has set its handler.
void InstallHandlerEarly(int signal);
// Puts the displaced handler back, if ours is on top. None of our signals may be on its way.
void RemoveHandler(int signal);

}  // namespace isoprof
