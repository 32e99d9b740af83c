// The tests know this file's line numbers.
#include <unistd.h>

volatile int sink;

namespace shop {
namespace {
__attribute__((always_inline)) inline void Inner() {
  __asm__ volatile("marker: nop" ::: "memory");  // line 9
}
}  // namespace

struct Cart {
  __attribute__((always_inline)) static void Middle(int value) {
    Inner();  // line 15
    sink = value;
  }
};

__attribute__((noinline)) int Outer(int value) {
  Cart::Middle(value);  // line 21
  return sink + getppid();
}
}  // namespace shop

int main(int argc, char**) { return shop::Outer(argc) + 1; }
