// The capabilities of the calling thread.
#pragma once

namespace isoprof {

// Takes a CAP_* number.
bool HasCapability(unsigned capability);

}  // namespace isoprof
