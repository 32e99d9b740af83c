// One unit with many functions, as REPEAT says. shop::Outer42 inlines the member Cart::Inner42,
// which has no mangled name and calls Imported42 through the PLT.
// clang-format off
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
                      TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define THOUSAND(X, n) HUNDRED(X, n##0) HUNDRED(X, n##1) HUNDRED(X, n##2) HUNDRED(X, n##3) \
                       HUNDRED(X, n##4) HUNDRED(X, n##5) HUNDRED(X, n##6) HUNDRED(X, n##7) \
                       HUNDRED(X, n##8) HUNDRED(X, n##9)

#define IMPORTED(n) extern "C" __attribute__((visibility("default"))) void Imported##n();
#define INNER(n) __attribute__((always_inline)) static void Inner##n() { Imported##n(); }
#define OUTER(n) void Outer##n() { Cart::Inner##n(); }

REPEAT(IMPORTED, 1)
namespace shop {
namespace {
struct Cart {
  REPEAT(INNER, 1)
};
}  // namespace
REPEAT(OUTER, 1)
}  // namespace shop
