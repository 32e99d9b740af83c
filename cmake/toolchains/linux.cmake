# Linux on the CPU in CMAKE_SYSTEM_PROCESSOR, with Debian's cross compiler and qemu-user.
# ISOPROF_SYSROOT holds that CPU's libraries; scripts/sysroot makes it.
set(CMAKE_SYSTEM_NAME Linux)
set(triple ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_C_COMPILER ${triple}-gcc)
set(CMAKE_CXX_COMPILER ${triple}-g++)

set(ISOPROF_SYSROOT ${CMAKE_BINARY_DIR}/sysroot CACHE PATH "The target's unpacked packages")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ISOPROF_SYSROOT)
set(CMAKE_FIND_ROOT_PATH ${ISOPROF_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${ISOPROF_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${ISOPROF_SYSROOT}/usr/lib/${triple}/pkgconfig)

# The sysroot's libraries may need a newer C library than the compiler's, and run on the sysroot's.
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--allow-shlib-undefined)
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-${CMAKE_SYSTEM_PROCESSOR} ${emulator_options} -L ${ISOPROF_SYSROOT})
