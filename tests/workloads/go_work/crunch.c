void calledBack(void);

static void count(void) {
  for (volatile int i = 0; i < 1000000; ++i) {
  }
}

// It counts both before and after its call of Go.
void crunch(int calls_back) {
  count();
  if (calls_back) calledBack();
  count();
}
