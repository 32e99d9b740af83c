isoprof_test(recording_test SOURCES recording_test.cc USES isoprof_recording)
