// Finds, from inside a hook, an address in the native frame of Lua's interpreter loop.
//
// isoprof shows a script function inside the native frame that holds its anchor. A VM's own loop
// would give the address of one of its locals. A host cannot reach those, but a hook's lua_Debug
// lies at a fixed distance below them, which is measured once.
#pragma once

#include <lua.hpp>

// For the event of a count, or of a call of a Lua function.
const void* AnchorOf(const lua_Debug& event);
