isoprof_test(outputs_test SOURCES files_test.cc pieces_test.cc USES isoprof_cli)
isoprof_test(bounded_test SOURCES bounded_test.cc ../../support/counted_heap.cc
  USES isoprof_outputs isoprof_store_pieces)
