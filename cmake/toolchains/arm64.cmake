# Linux on arm64. Pointer authentication is on, with a hash that qemu computes fast.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(emulator_options -cpu max,pauth-impdef=on)
include(${CMAKE_CURRENT_LIST_DIR}/linux.cmake)
