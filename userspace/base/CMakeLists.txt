isoprof_part(base USES Threads::Threads)
