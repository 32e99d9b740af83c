isoprof_test(export_test SOURCES chrome_test.cc export_test.cc large_test.cc totals_test.cc units_test.cc
  USES isoprof_export)
