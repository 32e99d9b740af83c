isoprof_test(buffer_test SOURCES buffer_test.cc ../../support/counted_heap.cc USES isoprof_store_memory)
