// Freestanding, so that it links for any system. The tests know this file's line numbers.
volatile int sink;

extern "C" __attribute__((noinline)) void leaf() { sink = 1; }

namespace shop {
__attribute__((noinline)) static int Hidden(int value) {
  leaf();
  return sink + value;
}

__attribute__((noinline)) int Outer(int value) {  // line 12
  sink = Hidden(value);
#ifdef WITH_MARKER
  __asm__ volatile(".globl marker\nmarker: nop" ::: "memory");  // line 15
#endif
  return sink;
}
}  // namespace shop

extern "C" int start() { return shop::Outer(sink) + 1; }
