isoprof_test(report_test SOURCES arguments_test.cc diff_test.cc json_writer_test.cc report_test.cc
  USES isoprof_cli)
