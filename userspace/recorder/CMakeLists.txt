isoprof_part(recorder USES
  isoprof_backends isoprof_runtimes
  isoprof_symbols isoprof_unwind isoprof_compat)
