file(GLOB sources CONFIGURE_DEPENDS *.cc diff/*.cc spans/*.cc)
isoprof_part(profile SOURCES ${sources} USES isoprof_model isoprof_base fmt::fmt)
